#include <stdio.h>

#include "api/cli/display.h"
#include "api/cli/job_files.h"

static char *name;
static char *project;

static const GOptionEntry options[] = {
    {"as", 0, 0, G_OPTION_ARG_STRING, &name, "Its name there (default the file's own)", "NAME"},
    {"project", 0, 0, G_OPTION_ARG_STRING, &project, "Whose it is", "NAME"},
    G_OPTION_ENTRY_NULL,
};

static void display_upload(const json_t *upload)
{
    g_autofree char *shown = cli_printable(text_at(upload, "name"));
    printf("upload:%s is kept until %s.\n", shown, text_at(upload, "expires"));
}

static bool run(const CliCall *call, GError **error)
{
    const char *local = call->arguments[0];
    g_autofree char *base = g_path_get_basename(local);
    g_autoptr(Client) client = client_new(error);
    return client &&
           display_reply(call, upload_file(client, local, name ? name : base, project, error),
                         display_upload);
}

const CliCommand upload_command = {
    .name = "upload",
    .usage = "FILE",
    .summary = "Upload a file, for jobs to read with --input upload:NAME",
    .example = "sunward upload reference.fa",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
