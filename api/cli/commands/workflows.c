#include "api/cli/display.h"
#include "api/cli/listing.h"
#include "api/cli/workflow_client.h"

static void add_workflow(Table *table, const json_t *workflow)
{
    g_autofree char *progress = workflow_progress(workflow);
    table_add(table, "%s", number_at(workflow, "id").text);
    table_add(table, "%s", text_at(workflow, "name"));
    table_add(table, "%s", text_at(workflow, "kind"));
    table_add(table, "%s", text_at(workflow, "state"));
    table_add(table, "%s", text_at(workflow, "submitted"));
    table_add(table, "%s", text_at(workflow, "deadline"));
    table_add(table, "%s", progress);
}

static void display_workflows(const json_t *list)
{
    const char *const headings[] = {">ID",       "NAME",     "KIND", "STATE",
                                    "SUBMITTED", "DEADLINE", "JOBS", NULL};
    display_rows(list, "workflows", headings, add_workflow);
}

static Listing listing = {"workflow", display_workflows, display_workflow,
                          .limit = LISTING_DEFAULT};
static gboolean follow;

static const GOptionEntry options[] = {
    {"follow", 'f', 0, G_OPTION_ARG_NONE, &follow,
     "Report on it until it ends; fail unless it succeeds", NULL},
    LIMIT_OPTIONS(listing),
    G_OPTION_ENTRY_NULL,
};

static bool run(const CliCall *call, GError **error)
{
    if (!follow) {
        return listing_run(call, &listing, NULL, error);
    }
    if (!call->arguments[0]) {
        return fail(error, ERROR_INPUT, "--follow needs the id of a workflow or an array");
    }
    g_autoptr(Client) client = client_new(error);
    return client && workflow_follow(call, client, call->arguments[0], error);
}

const CliCommand workflows_command = {
    .name = "workflows",
    .usage = "[WORKFLOW]",
    .summary = "List workflows and arrays, newest first, or show or follow one",
    .example = "sunward workflows --follow 7",
    .options = options,
    .max_arguments = 1,
    .run = run,
};
