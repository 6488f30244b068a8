#include "api/cli/client.h"
#include "api/cli/display.h"

static bool run(const CliCall *call, GError **error)
{
    g_autofree char *path = client_id_path("job", call->arguments[0], "/explanation", error);
    return path && display_reply(call, client_call_once(&(ClientRequest){.path = path}, error),
                                 display_explanation);
}

const CliCommand explain_command = {
    .name = "explain",
    .usage = "JOB",
    .summary = "Say why a job got its site, time and frequency",
    .example = "sunward explain 1",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
