#include <stdio.h>

#include "api/cli/display.h"
#include "api/cli/job_files.h"

static char *project;
static char *unwanted;

static const GOptionEntry options[] = {
    {"project", 0, 0, G_OPTION_ARG_STRING, &project, "Whose uploads", "NAME"},
    {"delete", 0, 0, G_OPTION_ARG_STRING, &unwanted, "Delete this one", "NAME"},
    G_OPTION_ENTRY_NULL,
};

static void add_file(Table *table, const json_t *file)
{
    g_autofree char *size = g_format_size(json_integer_value(json_object_get(file, "size_bytes")));
    table_add(table, "%s", text_at(file, "name"));
    table_add(table, "%s", text_at(file, "project"));
    table_add(table, "%s", size);
    table_add(table, "%s", text_at(file, "expires"));
}

static void display_files(const json_t *list)
{
    const char *kind = json_object_get(list, "outputs") ? "outputs" : "uploads";
    const char *const headings[] = {"NAME", "PROJECT", ">SIZE", "EXPIRES", NULL};
    display_rows(list, kind, headings, add_file);
}

static void display_deletion(const json_t *file)
{
    g_autofree char *shown = cli_printable(text_at(file, "name"));
    printf("%s is deleted.\n", shown);
}

static bool run(const CliCall *call, GError **error)
{
    const char *job = call->arguments[0];
    if (unwanted) {
        g_autofree char *path =
            job ? output_path(job, unwanted, error) : upload_path(unwanted, project);
        ClientRequest request = {.method = "DELETE", .path = path};
        return path && display_reply(call, client_call_once(&request, error), display_deletion);
    }
    json_auto_t *filters = json_pack("{ss*}", "project", project);
    return display_reply(
        call, job ? outputs_list(job, error) : client_list("uploads", filters, G_MAXSIZE, error),
        display_files);
}

const CliCommand files_command = {
    .name = "files",
    .usage = "[JOB]",
    .summary = "List or delete uploads, or the outputs that a job returned",
    .example = "sunward files",
    .options = options,
    .max_arguments = 1,
    .run = run,
};
