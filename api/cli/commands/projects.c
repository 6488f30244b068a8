#include "api/cli/client.h"
#include "api/cli/display.h"

/* As "used/limit", or alone where there is no limit. */
static void add_use(Table *table, Shown used, const json_t *limits, const char *key)
{
    bool is_limited = json_is_number(json_object_get(limits, key));
    table_add(table, "%s%s%s", used.text, is_limited ? "/" : "",
              is_limited ? number_at(limits, key).text : "");
}

static void add_project(Table *table, const json_t *project)
{
    table_add(table, "%s", text_at(project, "name"));
    table_add(table, "%s", number_at(project, "priority").text);
    table_add(table, "%s", number_at(project, "share").text);
    table_add(table, "%s", number_at(project, "waiting_jobs").text);
    add_use(table, number_at(project, "running_jobs"), project, "max_jobs");
    add_use(table, number_at(project, "running_cores"), project, "max_cores");
    for (const char *const *key =
             (const char *[]){"core_hours", "carbon_kg", "cost", "billed", NULL};
         *key; key++) {
        add_use(table, number_at(json_object_get(project, "used"), *key),
                json_object_get(project, "budget"), *key);
    }
    table_add(table, "%s", text_at(project, "period_end"));
}

static void display_projects(const json_t *reply)
{
    const char *const headings[] = {"PROJECT",  ">PRIORITY", ">SHARE",      ">WAITING",
                                    ">RUNNING", ">CORES",    ">CORE-HOURS", ">KG CO2",
                                    ">COST",    ">BILLED",   "PERIOD ENDS", NULL};
    display_rows(reply, "projects", headings, add_project);
}

static bool run(const CliCall *call, GError **error)
{
    g_autofree char *path = client_name_path("project", call->arguments[0]);
    return display_reply(call, client_call_once(&(ClientRequest){.path = path}, error),
                         display_projects);
}

const CliCommand projects_command = {
    .name = "projects",
    .usage = "[PROJECT]",
    .summary = "Show each project's use against its quotas and budgets",
    .example = "sunward projects",
    .max_arguments = 1,
    .run = run,
};
