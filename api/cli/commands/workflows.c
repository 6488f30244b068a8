#include "api/cli/display.h"
#include "api/cli/listing.h"
#include "api/cli/table.h"
#include "api/cli/workflow_client.h"

static void display_workflows(const json_t *list)
{
    g_autoptr(Table) table = table_new(
        (const char *[]){">ID", "NAME", "KIND", "STATE", "SUBMITTED", "DEADLINE", "JOBS", NULL});
    size_t index;
    json_t *workflow;
    json_array_foreach (json_object_get(list, "workflows"), index, workflow) {
        g_autofree char *progress = workflow_progress(workflow);
        table_add(table, "%s", number_at(workflow, "id").text);
        table_add(table, "%s", text_at(workflow, "name"));
        table_add(table, "%s", text_at(workflow, "kind"));
        table_add(table, "%s", text_at(workflow, "state"));
        table_add(table, "%s", text_at(workflow, "submitted"));
        table_add(table, "%s", text_at(workflow, "deadline"));
        table_add(table, "%s", progress);
    }
    table_print(table);
}

static Listing listing = {"workflow", display_workflows, display_workflow,
                          .limit = LISTING_DEFAULT};
static gboolean follow;

static const GOptionEntry options[] = {
    {"follow", 'f', 0, G_OPTION_ARG_NONE, &follow,
     "Report on it until it ends; fail unless it succeeds", NULL},
    {"limit", 0, 0, G_OPTION_ARG_INT, &listing.limit,
     "So many of the newest (default " G_STRINGIFY(LISTING_DEFAULT) ")", "N"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &listing.all, "No limit", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool run(const CliCall *call, GError **error)
{
    if (!follow) {
        json_auto_t *filters = json_object();
        return listing_run(call, &listing, filters, error);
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
