#include "api/cli/workflow_client.h"

#include "api/cli/display.h"

#define POLL_INTERVAL_US (250 * G_TIME_SPAN_MILLISECOND)

/* Counting a large workflow's jobs takes the database a while. */
#define POLL_INTERVAL_PER_JOB_US 20

json_t *client_call_job_or_workflow(Client *client, const char *method, const char *id,
                                    GError **error)
{
    g_autofree char *job_path = client_id_path("job", id, "", error);
    if (!job_path) {
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    json_t *reply = client_call(client, &(ClientRequest){method, .path = job_path}, &cause);
    if (g_error_matches(cause, SUNWARD_ERROR, ERROR_INPUT)) {
        g_autofree char *path = client_id_path("workflow", id, "", NULL);
        reply = client_call(client, &(ClientRequest){method, .path = path}, NULL);
    }
    if (!reply) {
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return reply;
}

bool is_workflow(const json_t *reply)
{
    return json_object_get(reply, "job_count") != NULL;
}

char *job_label(const json_t *job)
{
    return json_is_integer(json_object_get(job, "array_index"))
               ? g_strdup_printf("%s[%s]", has_text(job, "name") ? text_at(job, "name") : "",
                                 number_at(job, "array_index").text)
               : g_strdup(text_at(job, "name"));
}

char *workflow_progress(const json_t *workflow)
{
    GString *text = g_string_new(NULL);
    const char *state;
    json_t *count;
    json_object_foreach (json_object_get(workflow, "counts"), state, count) {
        if (json_integer_value(count) > 0) {
            g_string_append_printf(text, "%s%" JSON_INTEGER_FORMAT " %s", text->len ? ", " : "",
                                   json_integer_value(count), state);
        }
    }
    return g_string_free(text, FALSE);
}

void display_workflow(const json_t *workflow)
{
    g_autofree char *progress = workflow_progress(workflow);
    display_line(g_str_equal(text_at(workflow, "kind"), "array") ? "Array" : "Workflow", "%s",
                 number_at(workflow, "id").text);
    display_if_given("Name", workflow, "name");
    display_if_given("Project", workflow, "project");
    display_line("State", "%s", text_at(workflow, "state"));
    display_line("Jobs", "%s; sunward jobs --workflow %s lists them", progress,
                 number_at(workflow, "id").text);
    display_line("Submitted", "%s", text_at(workflow, "submitted"));
    display_if_given("Deadline", workflow, "deadline");
    display_line("Longest chain", "%s s", number_at(workflow, "critical_path_s").text);
}

static bool conclude(const CliCall *call, const json_t *workflow, GError **error)
{
    if (call->json) {
        cli_print_json(workflow);
    }
    Shown id = number_at(workflow, "id");
    const char *state = text_at(workflow, "state");
    return g_str_equal(state, "succeeded") ||
           fail(error, ERROR_FAILED, "%s %s %s; sunward jobs --workflow %s --state %s shows where",
                text_at(workflow, "kind"), id.text, state, id.text, state);
}

bool workflow_follow(const CliCall *call, Client *client, const char *id, GError **error)
{
    g_autofree char *path = client_id_path("workflow", id, "", error);
    g_autofree char *told = NULL;
    while (path) {
        json_auto_t *workflow = client_call(client, &(ClientRequest){.path = path}, error);
        if (!workflow) {
            break;
        }
        g_autofree char *progress = workflow_progress(workflow);
        if (g_strcmp0(progress, told) != 0) {
            g_message("%s %s: %s", text_at(workflow, "kind"), id, progress);
            g_free(told);
            told = g_steal_pointer(&progress);
        }
        if (has_ended(workflow)) {
            return conclude(call, workflow, error);
        }
        client_be_patient(client);
        g_usleep(POLL_INTERVAL_US + POLL_INTERVAL_PER_JOB_US *
                                        json_integer_value(json_object_get(workflow, "job_count")));
    }
    return false;
}
