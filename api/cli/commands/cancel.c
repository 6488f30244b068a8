#include <stdio.h>

#include "api/cli/display.h"
#include "api/cli/workflow_client.h"

static void display_result(const json_t *job)
{
    Shown id = number_at(job, "id");
    if (is_workflow(job)) {
        g_autofree char *progress = workflow_progress(job);
        printf("The %s %s %s: %s.\n", text_at(job, "kind"), id.text,
               has_ended(job) ? "has ended" : "is being stopped", progress);
    } else if (!has_ended(job)) {
        printf("Job %s is being stopped.\n", id.text);
    } else if (g_str_equal(text_at(job, "state"), "cancelled")) {
        printf("Job %s is cancelled.\n", id.text);
    } else {
        printf("Job %s had already %s.\n", id.text, text_at(job, "state"));
    }
}

static bool run(const CliCall *call, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    return client &&
           display_reply(call,
                         client_call_job_or_workflow(client, "DELETE", call->arguments[0], error),
                         display_result);
}

const CliCommand cancel_command = {
    .name = "cancel",
    .usage = "JOB | WORKFLOW",
    .summary = "Cancel a job or a whole workflow or array, and remove its VMs",
    .example = "sunward cancel 1",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
