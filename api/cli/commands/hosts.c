#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/table.h"

static const char *state_of(const json_t *host)
{
    if (flag_at(host, "fenced")) {
        return "fenced";
    }
    if (!g_str_equal(text_at(host, "power"), "on")) {
        return text_at(host, "power");
    }
    return flag_at(host, "up") ? "up" : "down";
}

static void display_hosts(const json_t *list)
{
    g_autoptr(Table) table =
        table_new((const char *[]){"HOST", "SITE", "STATE", ">VMS", ">JOB CORES", "MESSAGE", NULL});
    size_t index;
    json_t *host;
    json_array_foreach (json_object_get(list, "hosts"), index, host) {
        table_add(table, "%s", text_at(host, "name"));
        table_add(table, "%s", text_at(host, "site"));
        table_add(table, "%s%s", state_of(host), flag_at(host, "drained") ? ", drained" : "");
        table_add(table, "%zu", json_array_size(json_object_get(host, "vms")));
        table_add(table, "%s/%s", number_at(host, "busy_cores").text,
                  number_at(host, "cores").text);
        table_add(table, "%s",
                  text_at(host, has_text(host, "power_error") ? "power_error" : "message"));
    }
    table_print(table);
}

static bool run(const CliCall *call, GError **error)
{
    return display_reply(call, client_list("hosts", NULL, G_MAXSIZE, error), display_hosts);
}

const CliCommand hosts_command = {
    .name = "hosts",
    .usage = "",
    .summary = "List the hosts, with their state and what they hold",
    .example = "sunward hosts",
    .run = run,
};
