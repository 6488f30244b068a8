#include "api/cli/client.h"
#include "api/cli/display.h"

#define TEXT_OPTION(index, name, help, value)                                                      \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_STRING, &given[index], "With join: " help, value                  \
    }

static char *given[9];

/* Each is the key of the same name in POST /v1/hosts. */
static const GOptionEntry options[G_N_ELEMENTS(given) + 1] = {
    TEXT_OPTION(0, "site", "where it stands", "SITE"),
    TEXT_OPTION(1, "model", "one of the configuration's server_models", "MODEL"),
    TEXT_OPTION(2, "driver", "libvirt (the default) or simulated", "NAME"),
    TEXT_OPTION(3, "uri", "its libvirt URI", "URI"),
    TEXT_OPTION(4, "peer-uri", "the URI by which other hosts reach it", "URI"),
    TEXT_OPTION(5, "migration-uri", "where it receives a guest's memory", "URI"),
    TEXT_OPTION(6, "accelerator", "auto, kvm or emulation", "NAME"),
    TEXT_OPTION(7, "rack", "its rack", "NAME"),
    TEXT_OPTION(8, "storage", "the storage that it shares", "NAME"),
};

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

static void add_host(Table *table, const json_t *host)
{
    table_add(table, "%s", text_at(host, "name"));
    table_add(table, "%s", text_at(host, "site"));
    table_add(table, "%s%s", state_of(host), flag_at(host, "drained") ? ", drained" : "");
    table_add(table, "%zu", json_array_size(json_object_get(host, "vms")));
    table_add(table, "%s/%s", number_at(host, "busy_cores").text, number_at(host, "cores").text);
    table_add(table, "%s",
              text_at(host, has_text(host, "power_error") ? "power_error" : "message"));
}

static void display_hosts(const json_t *list)
{
    const char *const headings[] = {"HOST", "SITE", "STATE", ">VMS", ">JOB CORES", "MESSAGE", NULL};
    display_rows(list, "hosts", headings, add_host);
}

static void display_joined(const json_t *host)
{
    display_line("Host", "%s has joined at %s", text_at(host, "name"), text_at(host, "site"));
}

static void display_left(const json_t *host)
{
    display_line("Host", "%s has left", text_at(host, "name"));
}

static json_t *options_to_json(void)
{
    json_t *host = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        g_autofree char *key = g_strdelimit(g_strdup(options[i].long_name), "-", '_');
        if (given[i]) {
            json_object_set_new(host, key, json_string(given[i]));
        }
    }
    return host;
}

static bool run(const CliCall *call, GError **error)
{
    const char *verb = call->arguments[0];
    const char *name = verb ? call->arguments[1] : NULL;
    json_auto_t *host = options_to_json();
    if (name && g_str_equal(verb, "join")) {
        json_object_set_new(host, "name", json_string(name));
        ClientRequest request = {"POST", "/v1/hosts", .body = host};
        return display_reply(call, client_call_once(&request, error), display_joined);
    }
    if (json_object_size(host) > 0 || (verb && !(name && g_str_equal(verb, "leave")))) {
        return fail(error, ERROR_INPUT,
                    "hosts takes nothing, join HOST with options, or leave HOST");
    }
    if (!name) {
        return display_reply(call, client_list("hosts", NULL, G_MAXSIZE, error), display_hosts);
    }
    g_autofree char *path = client_name_path("host", name);
    return display_reply(call, client_call_once(&(ClientRequest){"DELETE", .path = path}, error),
                         display_left);
}

const CliCommand hosts_command = {
    .name = "hosts",
    .usage = "[join HOST | leave HOST]",
    .summary = "List the hosts and what they hold, or let one join or leave",
    .example = "sunward hosts",
    .options = options,
    .max_arguments = 2,
    .run = run,
};
