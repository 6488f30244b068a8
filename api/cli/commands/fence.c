#include "api/cli/client.h"
#include "api/cli/display.h"

static void display_host(const json_t *host)
{
    display_line("Host", "%s, fenced", text_at(host, "name"));
    display_line("To settle", "%zu migration(s)",
                 json_array_size(json_object_get(host, "migrations")));
}

static bool run(const CliCall *call, GError **error)
{
    g_autofree char *path = client_name_path("host", call->arguments[0]);
    json_auto_t *patch = json_pack("{sb}", "fenced", true);
    json_t *host = client_call_once(&(ClientRequest){"PATCH", path, .body = patch}, error);
    return display_reply(call, host, display_host);
}

const CliCommand fence_command = {
    .name = "fence",
    .usage = "HOST",
    .summary = "Declare that a silent host is switched off, so that its VMs and moves are settled",
    .example = "sunward fence north-1",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
