#include <stdio.h>

#include "api/cli/client.h"
#include "api/cli/display.h"

static void display_result(const json_t *job)
{
    Shown id = number_at(job, "id");
    if (!has_ended(job)) {
        printf("Job %s is being stopped.\n", id.text);
    } else if (g_str_equal(text_at(job, "state"), "cancelled")) {
        printf("Job %s is cancelled.\n", id.text);
    } else {
        printf("Job %s had already %s.\n", id.text, text_at(job, "state"));
    }
}

static bool run(const CliCall *call, GError **error)
{
    g_autofree char *path = client_id_path("job", call->arguments[0], "", error);
    ClientRequest request = {.method = "DELETE", .path = path};
    return path && display_reply(call, client_call_once(&request, error), display_result);
}

const CliCommand cancel_command = {
    .name = "cancel",
    .usage = "JOB",
    .summary = "Cancel a job, and remove its VMs if it runs",
    .example = "sunward cancel 1",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
