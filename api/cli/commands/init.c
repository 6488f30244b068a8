#include <gio/gio.h>

#include "api/cli/cli.h"

#define DEFAULT_PATH "fleet.yaml"

GResource *cli_get_resource(void);

static bool run(const CliCall *call, GError **error)
{
    const char *path = call->arguments[0] ? call->arguments[0] : DEFAULT_PATH;
    g_autoptr(GBytes) starter =
        g_resource_lookup_data(cli_get_resource(), "/starter.yaml", 0, NULL);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GError) cause = NULL;
    /* Unlike a replacement, this fails if the file exists. */
    g_autoptr(GOutputStream) stream = G_OUTPUT_STREAM(g_file_create(file, 0, NULL, &cause));
    if (!stream) {
        return fail(error, ERROR_INPUT, "%s", cause->message);
    }
    if (!g_output_stream_write_all(stream, g_bytes_get_data(starter, NULL),
                                   g_bytes_get_size(starter), NULL, NULL, error) ||
        !g_output_stream_close(stream, NULL, error)) {
        return false;
    }
    g_autofree char *shown = g_filename_display_name(path);
    if (call->json) {
        json_auto_t *json = json_pack("{ss}", "file", shown);
        cli_print_json(json);
    } else {
        g_autofree char *quoted = g_shell_quote(shown);
        g_print("Wrote %s. Edit it, or try it as it is:\n"
                "  sunward serve --config %s --state sunward-state\n",
                shown, quoted);
    }
    return true;
}

const CliCommand init_command = {
    .name = "init",
    .usage = "[FILE]",
    .summary = "Write a commented configuration to start from, by default " DEFAULT_PATH,
    .example = "sunward init fleet.yaml",
    .max_arguments = 1,
    .run = run,
};
