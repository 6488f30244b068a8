#include <stdio.h>

#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/table.h"

static gboolean waits = TRUE;
static gboolean undoes;

static const GOptionEntry options[] = {
    {"no-wait", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &waits,
     "Return once the host is marked", NULL},
    {"undo", 0, 0, G_OPTION_ARG_NONE, &undoes, "Let the host take VMs and jobs again", NULL},
    G_OPTION_ENTRY_NULL,
};

static size_t count_of(const json_t *host, const char *key)
{
    return json_array_size(json_object_get(host, key));
}

static size_t count_leaving(const json_t *host)
{
    json_auto_t *staying = json_object();
    size_t index;
    json_t *vm;
    json_array_foreach (json_object_get(host, "staying"), index, vm) {
        json_object_set(staying, text_at(vm, "vm"), vm);
    }
    size_t count = 0;
    json_array_foreach (json_object_get(host, "vms"), index, vm) {
        count += !json_object_get(staying, json_string_value(vm));
    }
    return count;
}

/* Nothing suggests that its domains will soon be known. */
static bool is_lost(const json_t *host)
{
    const char *power = text_at(host, "power");
    return g_str_equal(power, "on") ? !flag_at(host, "up") : g_str_equal(power, "wake_failed");
}

static bool has_settled(const json_t *host)
{
    return !flag_at(host, "drained") ||
           (count_of(host, "migrations") == 0 && count_leaving(host) == 0 &&
            (flag_at(host, "known") || is_lost(host)));
}

static bool follow(const json_t *host)
{
    static GQuark told;
    const char *unknown = flag_at(host, "known") ? NULL : "the host to list its domains";
    const char *what = has_text(host, "waits_for") ? text_at(host, "waits_for") : unknown;
    bool settled = has_settled(host);
    if (!settled && what && told != g_quark_from_string(what)) {
        told = g_quark_from_string(what);
        g_message("waiting for %s", what);
    }
    return settled;
}

static void display_host(const json_t *host)
{
    display_line("Host", "%s, %s", text_at(host, "name"),
                 flag_at(host, "drained") ? "drained" : "in use");
    display_line("VMs", "%zu", count_of(host, "vms"));
    display_line("Job cores", "%s", number_at(host, "busy_cores").text);
    g_autoptr(Table) table = table_new((const char *[]){"CANNOT LEAVE", "RULE", "WHY", NULL});
    size_t index;
    json_t *vm;
    json_array_foreach (json_object_get(host, "staying"), index, vm) {
        table_add(table, "%s", text_at(vm, "vm"));
        table_add(table, "%s", text_at(vm, "rule"));
        table_add(table, "%s", text_at(vm, "why"));
    }
    if (count_of(host, "staying") > 0) {
        putchar('\n');
        table_print(table);
    }
}

/* Success means that the host can be switched off. */
static bool check_empty(const json_t *host, GError **error)
{
    const char *name = text_at(host, "name");
    if (!flag_at(host, "drained")) {
        return fail(error, ERROR_FAILED, "the drain of %s has been undone", name);
    }
    if (count_of(host, "staying") > 0) {
        return fail(error, ERROR_FAILED, "%s is not empty; its VMs leave once they can", name);
    }
    if (json_integer_value(json_object_get(host, "busy_cores")) > 0) {
        return fail(error, ERROR_FAILED, "%s has no VM left, but jobs still run on it", name);
    }
    return flag_at(host, "known") ||
           fail(error, ERROR_FAILED, "%s is down, so what it holds is not known", name);
}

static bool run(const CliCall *call, GError **error)
{
    g_autofree char *path = client_name_path("host", call->arguments[0]);
    json_auto_t *patch = json_pack("{sb}", "drained", !undoes);
    g_autoptr(Client) client = client_new(error);
    json_auto_t *marked =
        client ? client_call(client, &(ClientRequest){"PATCH", path, .body = patch}, error) : NULL;
    if (!marked || undoes || !waits) {
        return display_reply(call, g_steal_pointer(&marked), display_host);
    }
    if (count_leaving(marked) > 0) {
        g_message("VMs to leave %s: %zu; Ctrl-C stops only the waiting", text_at(marked, "name"),
                  count_leaving(marked));
    }
    json_auto_t *host = client_await(client, path, follow, error);
    return display_reply(call, json_incref(host), display_host) && check_empty(host, error);
}

const CliCommand drain_command = {
    .name = "drain",
    .usage = "HOST",
    .summary = "Give a host no more work, move its VMs away, and say which cannot leave",
    .example = "sunward drain north-1",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
