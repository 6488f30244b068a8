#include "api/cli/display.h"
#include "api/cli/listing.h"
#include "api/cli/typed.h"
#include "api/cli/workflow_client.h"

static void add_job(Table *table, const json_t *job)
{
    const json_t *figures = json_object_get(job, "figures");
    table_add(table, "%s", number_at(job, "id").text);
    g_autofree char *label = job_label(job);
    table_add(table, "%s", label);
    table_add(table, "%s%s", text_at(job, "state"), flag_at(job, "late") ? ", late" : "");
    table_add(table, "%s", text_at(job, "site"));
    table_add(table, "%s", text_at(job, "start"));
    table_add(table, "%s", text_at(job, "end"));
    table_add(table, "%s", carbon_at(figures, "carbon_kg").text);
    bool accounted = json_is_object(figures);
    table_add(table, "%s%s%s", number_at(figures, "profit").text, accounted ? " " : "",
              accounted ? text_at(job, "currency") : "");
    table_add(table, "%s", labels_of(figures).text);
}

static void display_jobs(const json_t *list)
{
    const char *const headings[] = {">ID", "NAME",    "STATE",   "SITE",    "START",
                                    "END", ">CARBON", ">PROFIT", "FIGURES", NULL};
    display_rows(list, "jobs", headings, add_job);
}

static Listing listing = {"job", display_jobs, display_job, .limit = LISTING_DEFAULT};

static char *workflow;

static const GOptionEntry options[] = {
    {"workflow", 0, 0, G_OPTION_ARG_STRING, &workflow, "Only those of a workflow or array", "ID"},
    LISTING_OPTIONS(listing, "queued, planned, running, suspended, succeeded, failed or cancelled"),
    G_OPTION_ENTRY_NULL,
};

static bool run(const CliCall *call, GError **error)
{
    json_auto_t *filters = json_object();
    return typed_set(filters, "workflow", &options[0], typed_text, error) &&
           listing_run(call, &listing, filters, error);
}

const CliCommand jobs_command = {
    .name = "jobs",
    .usage = "[JOB]",
    .summary = "List jobs, newest first, or show one in detail",
    .example = "sunward jobs --state planned,running",
    .options = options,
    .max_arguments = 1,
    .run = run,
};
