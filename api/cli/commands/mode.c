#include "api/cli/client.h"
#include "api/cli/display_vms.h"
#include "api/cli/typed.h"

static bool run(const CliCall *call, GError **error)
{
    const char *mode = call->arguments[0];
    json_auto_t *patch = mode ? json_pack("{so}", "mode", typed_text(mode, error)) : NULL;
    ClientRequest request = {mode ? "PATCH" : NULL, "/v1/balancer", .body = patch};
    return (!mode || patch) &&
           display_reply(call, client_call_once(&request, error), display_balancer);
}

const CliCommand mode_command = {
    .name = "mode",
    .usage = "[observe|approve|auto]",
    .summary = "Show or set whether the balancer only recommends, asks first, or acts alone",
    .example = "sunward mode approve",
    .max_arguments = 1,
    .run = run,
};
