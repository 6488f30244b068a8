#include "api/cli/client.h"
#include "api/cli/display_vms.h"

static gboolean rejects;

static const GOptionEntry options[] = {
    {"reject", 0, 0, G_OPTION_ARG_NONE, &rejects, "Drop the moves that have not started", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool run(const CliCall *call, GError **error)
{
    g_autofree char *path =
        client_id_path("plan", call->arguments[0], rejects ? "/reject" : "/approve", error);
    ClientRequest request = {.method = "POST", .path = path};
    return path && display_reply(call, client_call_once(&request, error), display_plan);
}

const CliCommand approve_command = {
    .name = "approve",
    .usage = "PLAN",
    .summary = "Let a pending plan's moves start, or reject it",
    .example = "sunward approve 1",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
