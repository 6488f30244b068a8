#include "api/cli/client.h"
#include "api/cli/display_vms.h"
#include "api/cli/typed.h"

static char *reason;

static const GOptionEntry options[] = {
    {"reason", 0, 0, G_OPTION_ARG_STRING, &reason, "For whoever finds it paused", "TEXT"},
    G_OPTION_ENTRY_NULL,
};

static bool run(const CliCall *call, GError **error)
{
    json_auto_t *patch = json_pack("{sb}", "paused", true);
    ClientRequest request = {"PATCH", "/v1/balancer", .body = patch};
    return typed_set(patch, "pause_reason", &options[0], typed_text, error) &&
           display_reply(call, client_call_once(&request, error), display_balancer);
}

const CliCommand pause_command = {
    .name = "pause",
    .usage = "",
    .summary = "Start no more moves, and put no more hosts to sleep",
    .example = "sunward pause --reason 'storage upgrade'",
    .options = options,
    .run = run,
};
