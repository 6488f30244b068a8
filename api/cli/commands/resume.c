#include "api/cli/client.h"
#include "api/cli/display_vms.h"

static bool run(const CliCall *call, GError **error)
{
    json_auto_t *patch = json_pack("{sb}", "paused", false);
    ClientRequest request = {"PATCH", "/v1/balancer", .body = patch};
    return display_reply(call, client_call_once(&request, error), display_balancer);
}

const CliCommand resume_command = {
    .name = "resume",
    .usage = "",
    .summary = "End a pause",
    .example = "sunward resume",
    .run = run,
};
