#include "controller/world/membership.h"

#define URI_LIMIT_BYTES 500

/* Only what is known to be harmless: libvirt runs what `command`, `netcat` or the ext transport
 * name, and hands user and host to ssh, which takes a leading dash for an option. */
#define ADDRESS "([A-Za-z0-9][A-Za-z0-9._-]*|\\[[0-9A-Fa-f:.]+\\])(:[0-9]{1,5})?"
#define USER "([A-Za-z0-9_][A-Za-z0-9._-]*@)?"
#define PARAMETER "(socket|keyfile|known_hosts|pkipath)=/[A-Za-z0-9._/-]+"
#define LIBVIRT_URI                                                                                \
    "\\Aqemu(\\+(ssh|libssh|libssh2|tls|tcp|unix))?://(" USER ADDRESS ")?/(system|session)"        \
    "(\\?" PARAMETER "(&" PARAMETER ")*)?\\z"
#define MIGRATION_URI "\\Atcp://" ADDRESS "/?\\z"

typedef struct {
    char *name;
    char *site;
    char *model;
    char *driver;
    char *uri;
    char *peer_uri;
    char *migration_uri;
    char *accelerator;
    char *rack;
    char *storage;
} Joiner;

static const Field joiner_fields[] = {
    {FIELD(Joiner, name, FIELD_NAME), .required = true},
    {FIELD(Joiner, site, FIELD_NAME)},
    {FIELD(Joiner, model, FIELD_TEXT), .min = 1},
    {FIELD(Joiner, driver, FIELD_NAME)},
    {FIELD(Joiner, uri, FIELD_TEXT), .min = 1, .max = URI_LIMIT_BYTES},
    {FIELD(Joiner, peer_uri, FIELD_TEXT), .min = 1, .max = URI_LIMIT_BYTES},
    {FIELD(Joiner, migration_uri, FIELD_TEXT), .min = 1, .max = URI_LIMIT_BYTES},
    {FIELD(Joiner, accelerator, FIELD_NAME)},
    {FIELD(Joiner, rack, FIELD_NAME)},
    {FIELD(Joiner, storage, FIELD_NAME)},
    {0},
};

static bool some_host_has(const Fleet *fleet, const char *parameter)
{
    for (const Host *host = fleet->hosts; host < fleet->hosts + fleet->host_count; host++) {
        const char *const uris[] = {host->uri, host->peer_uri};
        for (size_t i = 0; host->uri && i < G_N_ELEMENTS(uris); i++) {
            g_auto(GStrv) parts = g_strsplit_set(uris[i], "?&", -1);
            if (g_strv_contains((const char *const *)parts, parameter)) {
                return true;
            }
        }
    }
    return false;
}

static bool check_uri(const Fleet *fleet, const char *key, const char *uri, GError **error)
{
    if (!uri) {
        return true;
    }
    if (!g_regex_match_simple(LIBVIRT_URI, uri, 0, 0)) {
        return fail_field(error, "", key,
                          "must look like qemu+ssh://USER@HOST/system, over ssh, libssh, libssh2, "
                          "tls, tcp or unix, with no parameters but socket, keyfile, known_hosts "
                          "and pkipath; any other URI goes in the configuration file");
    }
    g_auto(GStrv) parts = g_strsplit_set(uri, "?&", -1);
    for (char **part = parts + 1; *part; part++) {
        if (!g_str_has_prefix(*part, "socket=") && !some_host_has(fleet, *part)) {
            return fail_field(error, "", key,
                              "%s names a file on the controller that no configured host uses",
                              *part);
        }
    }
    return true;
}

bool membership_check_host(const Fleet *fleet, const json_t *host, GError **error)
{
    if (json_object_get(host, "power")) {
        return fail_field(error, "", "power",
                          "names commands or secrets, so it goes in the configuration file");
    }
    Joiner joiner = {0};
    bool valid =
        codec_decode(joiner_fields, host, "", &joiner, error) &&
        check_uri(fleet, "uri", joiner.uri, error) &&
        check_uri(fleet, "peer_uri", joiner.peer_uri, error) &&
        (!joiner.migration_uri || g_regex_match_simple(MIGRATION_URI, joiner.migration_uri, 0, 0) ||
         fail_field(error, "", "migration_uri", "must look like tcp://HOST"));
    codec_clear(joiner_fields, &joiner);
    return valid;
}

bool membership_takes_real_hosts(const Fleet *configured)
{
    for (int pool = 0; pool < configured->pool_count; pool++) {
        if (configured->pools[pool].driver != DRIVER_SIMULATED) {
            return true;
        }
    }
    return false;
}

static json_t *groups_of(const json_t *document, int site)
{
    return json_object_get(json_array_get(json_object_get(document, "sites"), site), "hosts");
}

static bool add_host(const Fleet *configured, const char *name, json_t *host, json_t *document,
                     GError **error)
{
    const char *site_name = json_string_value(json_object_get(host, "site"));
    const char *model = json_string_value(json_object_get(host, "model"));
    int site = fleet_find_site(configured, site_name);
    if (site == NO_INDEX || !json_object_get(json_object_get(document, "server_models"), model)) {
        return fail_field(error, "", site == NO_INDEX ? "site" : "model",
                          "the configuration has no \"%s\" for the joined host %s",
                          site == NO_INDEX ? site_name : model, name);
    }
    json_t *group = json_copy(host);
    json_object_del(group, "site");
    json_object_del(group, "name");
    json_object_set_new(group, "names", json_pack("[s]", name));
    if (!membership_takes_real_hosts(configured)) {
        json_object_set_new(group, "driver", json_string(driver_names[DRIVER_SIMULATED]));
    }
    return json_array_append_new(groups_of(document, site), group) == 0;
}

static json_t *names_in(const json_t *group)
{
    json_t *listed = json_object_get(group, "names");
    if (json_is_array(listed)) {
        return json_incref(listed);
    }
    json_t *names = json_array();
    double count = MAX(json_number_value(json_object_get(group, "count")), 1);
    for (int number = 1; number <= count; number++) {
        json_array_append_new(
            names,
            json_sprintf("%s-%d", json_string_value(json_object_get(group, "name")), number));
    }
    return names;
}

static bool has_left(const json_t *changes, const char *host)
{
    return json_is_null(json_object_get(changes, host));
}

/* False if none stays. */
static bool thin_group(json_t *group, const json_t *changes)
{
    json_auto_t *names = names_in(group);
    json_auto_t *staying = json_array();
    size_t index;
    json_t *name;
    json_array_foreach (names, index, name) {
        if (!has_left(changes, json_string_value(name))) {
            json_array_append(staying, name);
        }
    }
    if (json_array_size(staying) < json_array_size(names)) {
        json_object_del(group, "name");
        json_object_del(group, "count");
        json_object_set(group, "names", staying);
    }
    return json_array_size(staying) > 0;
}

static bool drop_hosts(const Fleet *configured, const json_t *changes, json_t *document,
                       GError **error)
{
    for (int site = 0; site < configured->site_count; site++) {
        json_t *groups = groups_of(document, site);
        for (size_t i = json_array_size(groups); i > 0; i--) {
            if (!thin_group(json_array_get(groups, i - 1), changes)) {
                json_array_remove(groups, i - 1);
            }
        }
        if (json_array_size(groups) == 0) {
            return fail(error, ERROR_CONFLICT,
                        "%s would have no host left; to close a site, take it out of the "
                        "configuration",
                        configured->sites[site].name);
        }
    }
    return true;
}

/* A simulated VM's `host` is only where it began; its record says where it is. */
static void rehome_simulated_vms(const Fleet *configured, const json_t *changes, json_t *document)
{
    const char *refuge = NULL;
    for (int host = 0; !refuge && host < configured->host_count; host++) {
        const char *name = configured->hosts[host].name;
        bool is_simulated = fleet_pool_of(configured, host)->driver == DRIVER_SIMULATED;
        refuge = is_simulated && !has_left(changes, name) ? name : NULL;
    }
    size_t index;
    json_t *vm;
    json_array_foreach (json_object_get(document, "simulated_vms"), index, vm) {
        if (has_left(changes, json_string_value(json_object_get(vm, "host")))) {
            if (!json_object_get(vm, "origin")) {
                json_object_set(vm, "origin", json_object_get(vm, "host"));
            }
            json_object_set_new(vm, "host", json_string(refuge));
        }
    }
}

bool membership_amend(const Fleet *configured, json_t *changes, json_t *document, GError **error)
{
    const char *name;
    json_t *host;
    json_object_foreach (changes, name, host) {
        bool joins = json_is_object(host) && fleet_find_host(configured, name) == NO_INDEX;
        if (joins && !add_host(configured, name, host, document, error)) {
            return false;
        }
    }
    rehome_simulated_vms(configured, changes, document);
    return json_object_size(changes) == 0 || drop_hosts(configured, changes, document, error);
}
