#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/typed.h"

static json_t *number_or_none(const char *text, GError **error)
{
    return *text ? typed_number(text, error) : json_null();
}

/* In the order of the first options. */
static const struct {
    const char *key;
    const char *label;
    TypedReader read;
} rules[] = {
    {"pins", "Pinned to", typed_list}, {"sites", "Sites", typed_list},
    {"affinity", "With", typed_list},  {"anti_affinity", "Apart from", typed_list},
    {"users", "Users", typed_text},    {"max_latency_ms", "Latency", number_or_none},
};

static char *rule_texts[G_N_ELEMENTS(rules)];
static char *host;
static char *site;
static gboolean manages;
static gboolean unmanages;

enum {
    OPTION_HOST = G_N_ELEMENTS(rules),
    OPTION_SITE,
};

static const GOptionEntry options[] = {
    {"pins", 0, 0, G_OPTION_ARG_STRING, &rule_texts[0], "The only hosts that it may run on", "A,B"},
    {"sites", 0, 0, G_OPTION_ARG_STRING, &rule_texts[1], "The only sites", "A,B"},
    {"affinity", 0, 0, G_OPTION_ARG_STRING, &rule_texts[2], "A group whose VMs share a host",
     "GROUP"},
    {"anti-affinity", 0, 0, G_OPTION_ARG_STRING, &rule_texts[3],
     "Groups whose VMs never share a host", "A,B"},
    {"users", 0, 0, G_OPTION_ARG_STRING, &rule_texts[4], "Where its users are", "PLACE"},
    {"max-latency", 0, 0, G_OPTION_ARG_STRING, &rule_texts[5], "From its users", "MS"},
    {"on-host", 0, 0, G_OPTION_ARG_STRING, &host, "List only the VMs on this host", "HOST"},
    {"at-site", 0, 0, G_OPTION_ARG_STRING, &site, "List only the VMs at this site", "SITE"},
    {"manage", 0, 0, G_OPTION_ARG_NONE, &manages, "Let Sunward move it", NULL},
    {"unmanage", 0, 0, G_OPTION_ARG_NONE, &unmanages, "Never move it", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool is_moving(const json_t *vm)
{
    return json_integer_value(json_object_get(vm, "migration")) > 0;
}

static void add_vm(Table *table, const json_t *vm)
{
    table_add(table, "%s", text_at(vm, "name"));
    table_add(table, "%s%s", text_at(vm, "state"), is_moving(vm) ? ", moving" : "");
    table_add(table, "%s", flag_at(vm, "managed") ? "yes" : "no");
    table_add(table, "%s", text_at(vm, "host"));
    table_add(table, "%s", text_at(vm, "site"));
    table_add(table, "%s/%s", number_at(vm, "used_ghz").text, number_at(vm, "cpu_ghz").text);
    table_add(table, "%s", number_at(vm, "memory_gib").text);
    if (has_text(vm, "also_on")) {
        table_add(table, "it also runs on %s", text_at(vm, "also_on"));
    } else {
        table_add(table, "%s", text_at(vm, "obstacle"));
    }
}

static void display_vms(const json_t *list)
{
    const char *const headings[] = {"NAME",      "STATE", "MANAGED",     "HOST", "SITE",
                                    ">GHZ USED", ">GIB",  "CANNOT MOVE", NULL};
    display_rows(list, "vms", headings, add_vm);
}

static void display_member(const char *label, const json_t *vm, const char *key)
{
    const json_t *member = json_object_get(vm, key);
    if (json_array_size(member) > 0) {
        g_autofree char *words = join_words(member);
        display_line(label, "%s", words);
    } else if (json_is_number(member)) {
        display_line(label, "at most %s ms", number_at(vm, key).text);
    } else {
        display_if_given(label, vm, key);
    }
}

static void display_vm(const json_t *vm)
{
    display_line("VM", "%s", text_at(vm, "name"));
    display_line("UUID", "%s", text_at(vm, "uuid"));
    display_line("State", "%s on %s at %s", text_at(vm, "state"), text_at(vm, "host"),
                 text_at(vm, "site"));
    display_if_given("Also on", vm, "also_on");
    display_line("Size", "%s GHz and %s GiB; it uses %s GHz", number_at(vm, "cpu_ghz").text,
                 number_at(vm, "memory_gib").text, number_at(vm, "used_ghz").text);
    display_line("Managed", "%s", flag_at(vm, "managed") ? "yes" : "no");
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        display_member(rules[i].label, vm, rules[i].key);
    }
    display_if_given("Cannot move", vm, "obstacle");
    display_member("Failed to", vm, "failed_hosts");
    display_if_given("Last move", vm, "moved");
    if (is_moving(vm)) {
        display_line("Moving", "in migration %s", number_at(vm, "migration").text);
    }
}

static bool read_patch(json_t *patch, GError **error)
{
    if (manages && unmanages) {
        return fail(error, ERROR_INPUT, "give --manage or --unmanage, not both");
    }
    if (manages || unmanages) {
        json_object_set_new(patch, "managed", json_boolean(manages));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!typed_set(patch, rules[i].key, &options[i], rules[i].read, error)) {
            return false;
        }
    }
    return true;
}

static bool run(const CliCall *call, GError **error)
{
    json_auto_t *patch = json_object();
    json_auto_t *filters = json_object();
    if (!read_patch(patch, error) ||
        !typed_set(filters, "host", &options[OPTION_HOST], typed_text, error) ||
        !typed_set(filters, "site", &options[OPTION_SITE], typed_text, error)) {
        return false;
    }
    bool changes = json_object_size(patch) > 0;
    if (!call->arguments[0]) {
        return changes ? fail(error, ERROR_INPUT, "name the VM whose rules are to change")
                       : display_reply(call, client_list("vms", filters, G_MAXSIZE, error),
                                       display_vms);
    }
    if (host || site) {
        return fail(error, ERROR_INPUT, "--on-host and --at-site are for the list, not for one VM");
    }
    g_autofree char *path = client_name_path("vm", call->arguments[0]);
    ClientRequest request = {changes ? "PATCH" : NULL, path, .body = changes ? patch : NULL};
    return display_reply(call, client_call_once(&request, error), display_vm);
}

const CliCommand vms_command = {
    .name = "vms",
    .usage = "[VM]",
    .summary = "List web VMs, show one, or set its rules; an empty value clears a rule",
    .example = "sunward vms web-1 --manage --sites north,south --anti-affinity web",
    .options = options,
    .max_arguments = 1,
    .run = run,
};
