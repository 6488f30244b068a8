#include <errno.h>
#include <stdio.h>

#include "api/cli/display.h"
#include "api/cli/job_files.h"
#include "models/job_data.h"

#define DIRECTORY_MODE 0777

static char *directory = ".";
static char *project;
static gboolean uploads;
static gboolean replaces;

static const GOptionEntry options[] = {
    {"to", 0, 0, G_OPTION_ARG_FILENAME, &directory, "Where to put them (default here)", "DIR"},
    {"force", 0, 0, G_OPTION_ARG_NONE, &replaces, "Replace files that are there", NULL},
    {"uploads", 0, 0, G_OPTION_ARG_NONE, &uploads, "The arguments are names of uploads", NULL},
    {"project", 0, 0, G_OPTION_ARG_STRING, &project, "Whose uploads", "NAME"},
    G_OPTION_ENTRY_NULL,
};

/* NULL-terminated. */
static char **names_of_outputs(const char *job, GError **error)
{
    json_auto_t *list = outputs_list(job, error);
    const json_t *outputs = json_object_get(list, "outputs");
    if (!list) {
        return NULL;
    }
    if (json_array_size(outputs) == 0) {
        fail(error, ERROR_FAILED, "job %s has returned no output; see sunward jobs %s", job, job);
        return NULL;
    }
    char **names = g_new0(char *, json_array_size(outputs) + 1);
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        names[i] = g_strdup(text_at(json_array_get(outputs, i), "name"));
    }
    return names;
}

static bool check_target(const char *name, GError **error)
{
    if (!relative_path_is_valid(name)) {
        return fail(error, ERROR_INPUT, "\"%s\" cannot be the name of a file", name);
    }
    g_autofree char *target = g_build_filename(directory, name, NULL);
    return replaces || !g_file_test(target, G_FILE_TEST_EXISTS) ||
           fail(error, ERROR_INPUT, "%s exists; give --force to replace it, or --to", target);
}

/* `job` is NULL for an upload. Adds where the file went to `written`. */
static bool fetch(Client *client, const char *job, const char *name, json_t *written,
                  GError **error)
{
    g_autofree char *path = job ? output_path(job, name, error) : upload_path(name, project);
    g_autoptr(GString) content =
        path ? client_fetch(client, &(ClientRequest){.path = path}, error) : NULL;
    if (!content) {
        return false;
    }
    g_autofree char *target = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(target);
    if (g_mkdir_with_parents(parent, DIRECTORY_MODE) != 0) {
        return fail(error, ERROR_FAILED, "%s: %s", parent, g_strerror(errno));
    }
    json_array_append_new(written, json_string(target));
    return g_file_set_contents(target, content->str, (gssize)content->len, error);
}

static void display_written(const json_t *written)
{
    for (size_t i = 0; i < json_array_size(written); i++) {
        g_autofree char *shown = cli_printable(json_string_value(json_array_get(written, i)));
        puts(shown);
    }
}

static bool run(const CliCall *call, GError **error)
{
    const char *job = uploads ? NULL : call->arguments[0];
    char **given = uploads ? call->arguments : call->arguments + 1;
    g_auto(GStrv) names = *given ? g_strdupv(given) : names_of_outputs(job, error);
    g_autoptr(Client) client = names ? client_new(error) : NULL;
    if (!client) {
        return false;
    }
    for (char **name = names; *name; name++) {
        if (!check_target(*name, error)) {
            return false;
        }
    }
    json_auto_t *written = json_array();
    for (char **name = names; *name; name++) {
        if (!fetch(client, job, *name, written, error)) {
            return false;
        }
    }
    return display_reply(call, g_steal_pointer(&written), display_written);
}

const CliCommand download_command = {
    .name = "download",
    .usage = "JOB [NAME...]",
    .summary = "Save the outputs that a job returned",
    .example = "sunward download --to results 1",
    .options = options,
    .min_arguments = 1,
    .max_arguments = INT_MAX,
    .run = run,
};
