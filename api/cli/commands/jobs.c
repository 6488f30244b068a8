#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/table.h"

#define LIMIT_DEFAULT 50
#define PAGE_LIMIT 1000

static char *states;
static int limit = LIMIT_DEFAULT;
static gboolean all;

static const GOptionEntry options[] = {
    {"state", 0, 0, G_OPTION_ARG_STRING, &states,
     "Only those queued, planned, running, succeeded, failed or cancelled", "A,B"},
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit,
     "So many of the newest (default " G_STRINGIFY(LIMIT_DEFAULT) ")", "N"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &all, "No limit", NULL},
    G_OPTION_ENTRY_NULL,
};

static void display_jobs(const json_t *list)
{
    g_autoptr(Table) table = table_new((const char *[]){
        ">ID", "NAME", "STATE", "SITE", "START", "END", ">CARBON", ">PROFIT", "FIGURES", NULL});
    size_t index;
    json_t *job;
    json_array_foreach (json_object_get(list, "jobs"), index, job) {
        const json_t *figures = json_object_get(job, "figures");
        table_add(table, "%s", number_at(job, "id").text);
        table_add(table, "%s", text_at(job, "name"));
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
    table_print(table);
    if (json_is_string(json_object_get(list, "next_cursor"))) {
        g_message("there are older jobs; --all lists them");
    }
}

static char *page_path(size_t wanted, const char *cursor)
{
    GString *path = g_string_new(NULL);
    g_string_printf(path, "/v1/jobs?limit=%zu&cursor=", MIN(wanted, PAGE_LIMIT));
    g_string_append_uri_escaped(path, cursor, NULL, FALSE);
    if (states) {
        g_string_append_uri_escaped(g_string_append(path, "&state="), states, NULL, FALSE);
    }
    return g_string_free(path, FALSE);
}

/* As one page, however many it took. */
static json_t *fetch_jobs(Client *client, size_t wanted, GError **error)
{
    json_t *jobs = json_array();
    json_auto_t *list = json_pack("{so ss}", "jobs", jobs, "next_cursor", "");
    while (json_array_size(jobs) < wanted && json_is_string(json_object_get(list, "next_cursor"))) {
        g_autofree char *path =
            page_path(wanted - json_array_size(jobs), text_at(list, "next_cursor"));
        json_auto_t *page = client_call(client, &(ClientRequest){.path = path}, error);
        if (!page) {
            return NULL;
        }
        json_t *cursor = json_object_get(page, "next_cursor");
        json_array_extend(jobs, json_object_get(page, "jobs"));
        json_object_set(list, "next_cursor", cursor ? cursor : json_null());
    }
    return g_steal_pointer(&list);
}

static bool run(const CliCall *call, GError **error)
{
    if (call->arguments[0]) {
        g_autofree char *path = client_job_path(call->arguments[0], "", error);
        return path && display_reply(call, client_call_once(&(ClientRequest){.path = path}, error),
                                     display_job);
    }
    if (limit < 1) {
        return fail(error, ERROR_INPUT, "--limit: must be at least 1, not %d", limit);
    }
    g_autoptr(Client) client = client_new(error);
    return client && display_reply(call, fetch_jobs(client, all ? G_MAXSIZE : (size_t)limit, error),
                                   display_jobs);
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
