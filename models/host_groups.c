#include "models/host_groups.h"

#include <string.h>

#include "models/route.h"
#include "models/slurm.h"

#define HOST_COUNT_LIMIT 1000000
#define CORE_COUNT_LIMIT 1e9
#define VM_BOOT_S 20

typedef struct {
    char *name;
    char **names;
    char *model;
    int count;
    DriverKind driver;
    char *uri;
    Accelerator accelerator;
    char *peer_uri;
    char *migration_uri;
    char *rack;
    char *storage;
    json_t *power;
    json_t *slurm;
    bool never_off;
    int pool;
} HostGroup;

static const char *const accelerator_names[] = {"auto", "kvm", "emulation", NULL};

static const Field group_fields[] = {
    {FIELD(HostGroup, name, FIELD_NAME)},
    {FIELD(HostGroup, names, FIELD_TEXTS), .min = 1, .max = HOST_COUNT_LIMIT},
    {FIELD(HostGroup, model, FIELD_TEXT), .required = true},
    {FIELD(HostGroup, count, FIELD_INT), .min = 1, .max = HOST_COUNT_LIMIT},
    {FIELD(HostGroup, driver, FIELD_CHOICE), .choices = driver_names},
    {FIELD(HostGroup, uri, FIELD_TEXT), .min = 1},
    {FIELD(HostGroup, accelerator, FIELD_CHOICE), .choices = accelerator_names},
    {FIELD(HostGroup, peer_uri, FIELD_TEXT), .min = 1},
    {FIELD(HostGroup, migration_uri, FIELD_TEXT), .min = 1},
    {FIELD(HostGroup, rack, FIELD_NAME)},
    {FIELD(HostGroup, storage, FIELD_NAME)},
    {FIELD(HostGroup, power, FIELD_OBJECT)},
    {FIELD(HostGroup, slurm, FIELD_OBJECT)},
    {FIELD(HostGroup, never_off, FIELD_BOOL)},
    {0},
};

struct HostGroups {
    Fleet *fleet;
    GArray *groups;    /* HostGroup, of all sites */
    GHashTable *taken; /* the groups' names, and the hosts' URIs and power targets */
    double cores;
};

static void group_clear(void *group)
{
    codec_clear(group_fields, group);
}

HostGroups *host_groups_new(Fleet *fleet)
{
    HostGroups *builder = g_new(HostGroups, 1);
    *builder = (HostGroups){
        .fleet = fleet,
        .groups = g_array_new(FALSE, FALSE, sizeof(HostGroup)),
        .taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_array_set_clear_func(builder->groups, group_clear);
    return builder;
}

void host_groups_free(HostGroups *builder)
{
    if (builder) {
        g_array_unref(builder->groups);
        g_hash_table_unref(builder->taken);
        g_free(builder);
    }
}

static char *host_name(const HostGroup *group, int number)
{
    return group->names ? g_strdup(group->names[number - 1])
                        : g_strdup_printf("%s-%d", group->name, number);
}

static bool claim_names(HostGroups *builder, HostGroup *group, const char *path, GError **error)
{
    if (group->names && (group->name || group->count > 1)) {
        return fail_field(error, path, "names", "goes in place of name and count");
    }
    if (!group->names) {
        return group->name ? g_hash_table_add(builder->taken, g_strdup(group->name)) ||
                                 fail_field(error, path, "name",
                                            "another host group is named \"%s\"", group->name)
                           : fail_field(error, path, "name", "is required");
    }
    group->count = (int)g_strv_length(group->names);
    for (char **name = group->names; *name; name++) {
        if (!name_is_valid(*name)) {
            return fail_field(error, path, "names", "must be of letters, digits and ._-");
        }
    }
    return true;
}

/* One address for several hosts would send a VM to the wrong machine. */
static bool check_tells_apart(const HostGroup *group, const char *key, const char *uri,
                              const char *path, GError **error)
{
    return !uri || group->count == 1 || strstr(uri, HOST_PLACEHOLDER) ||
           fail_field(error, path, key, "must tell the group's hosts apart with " HOST_PLACEHOLDER);
}

static bool check_uris(HostGroups *builder, const HostGroup *group, const char *path,
                       GError **error)
{
    if (!group->uri) {
        return fail_field(error, path, "uri",
                          "is required for libvirt hosts; to try Sunward without hypervisors, "
                          "set driver: simulated");
    }
    for (int number = 1; number <= group->count; number++) {
        g_autofree char *name = host_name(group, number);
        if (!g_hash_table_add(builder->taken, host_text(group->uri, name))) {
            return fail_field(error, path, "uri",
                              "%s shares it with another host; " HOST_PLACEHOLDER
                              " in a URI stands for each host's name",
                              name);
        }
    }
    return check_tells_apart(group, "peer_uri", group->peer_uri, path, error) &&
           check_tells_apart(group, "migration_uri", group->migration_uri, path, error);
}

static bool claim_power_targets(HostGroups *builder, const HostGroup *group, const char *off,
                                const char *path, GError **error)
{
    for (int number = 1; number <= group->count; number++) {
        g_autofree char *name = host_name(group, number);
        g_autofree char *target = host_text(off, name);
        if (g_str_has_suffix(target, "/")) {
            target[strlen(target) - 1] = '\0';
        }
        if (!g_hash_table_add(builder->taken, g_strconcat("power off ", target, NULL))) {
            return fail_field(error, path, "",
                              "%s has the same off_command or redfish_url as another host", name);
        }
    }
    return true;
}

/* One address for several hosts would power down the wrong machine. */
static bool check_power(HostGroups *builder, const HostGroup *group, const char *group_path,
                        GError **error)
{
    if (!group->power) {
        return true;
    }
    g_autofree char *path = g_strconcat(group_path, ".power", NULL);
    PowerControl *control = power_control_from_json(group->power, path, HOST_PLACEHOLDER, error);
    if (!control) {
        return false;
    }
    g_autofree char *off = control->off_command ? g_strjoinv(" ", control->off_command)
                                                : g_strdup(control->redfish_url);
    g_autofree char *on =
        control->on_command ? g_strjoinv(" ", control->on_command) : g_strdup(control->redfish_url);
    power_control_free(control);
    if (group->count > 1 && !(strstr(off, HOST_PLACEHOLDER) && strstr(on, HOST_PLACEHOLDER))) {
        return fail_field(error, path, "",
                          "must tell the group's hosts apart with " HOST_PLACEHOLDER);
    }
    return claim_power_targets(builder, group, off, path, error);
}

static const ServerModel *find_model(const Fleet *fleet, const char *name)
{
    for (int model = 0; model < fleet->model_count; model++) {
        if (strcmp(fleet->models[model].name, name) == 0) {
            return &fleet->models[model];
        }
    }
    return NULL;
}

static void join_pool(Fleet *fleet, int site, const ServerModel *model, HostGroup *group)
{
    group->pool = fleet_find_pool(fleet, site, model->name, group->driver);
    if (group->pool == NO_INDEX) {
        /* libvirt cannot set a host's frequency. */
        bool simulated = group->driver == DRIVER_SIMULATED;
        group->pool = fleet->pool_count++;
        fleet->pools = g_renew(Pool, fleet->pools, fleet->pool_count);
        fleet->pools[group->pool] = (Pool){
            .site = site,
            .model = model,
            .driver = group->driver,
            .sets_frequency = simulated,
            .boot_s = group->driver == DRIVER_LIBVIRT ? VM_BOOT_S : 0,
        };
        fleet->sites[site].pool_count++;
    }
    fleet->pools[group->pool].host_count += group->count;
    fleet->sites[site].cores += group->count * model->cores;
    fleet->host_count += group->count;
}

static bool add_slurm(Fleet *fleet, const HostGroup *group, DriverKind configured, const char *path,
                      GError **error)
{
    if (configured != DRIVER_SLURM) {
        return !group->slurm || fail_field(error, path, "slurm", "goes with driver: slurm");
    }
    Pool *pool = &fleet->pools[group->pool];
    if (pool_is_slurm(pool) && fleet->sites[pool->site].demand_charge.source) {
        return fail_field(error, path, "driver",
                          "a cluster's peak is not Sunward's, so its site takes no demand_charge");
    }
    return !pool_is_slurm(pool) || slurm_settings_adopt(pool, group->slurm, path, error);
}

/* Hosts of one model at a site are interchangeable to planners. */
static bool check_no_requirements(const json_t *json, const char *path, GError **error)
{
    const char *key = json_object_get(json, "labels") ? "labels" : "architecture";
    return !json_object_get(json, key) ||
           fail_field(error, path, key,
                      "is a key of a server model; give these hosts a model of their own");
}

static bool add_group(HostGroups *builder, const json_t *json, const char *path, GError **error)
{
    Fleet *fleet = builder->fleet;
    const HostGroup defaults = {.count = 1};
    g_array_append_vals(builder->groups, &defaults, 1);
    HostGroup *group = &g_array_index(builder->groups, HostGroup, builder->groups->len - 1);
    if (!check_no_requirements(json, path, error) ||
        !codec_decode(group_fields, json, path, group, error)) {
        return false;
    }
    const ServerModel *model = find_model(fleet, group->model);
    if (!model) {
        return fail_field(error, path, "model", "\"%s\" is not in server_models", group->model);
    }
    if (!claim_names(builder, group, path, error)) {
        return false;
    }
    builder->cores += (double)group->count * model->cores;
    if (fleet->host_count + group->count > HOST_COUNT_LIMIT || builder->cores > CORE_COUNT_LIMIT) {
        return fail_field(error, path, "count", "a fleet holds at most %d hosts and %.0f cores",
                          HOST_COUNT_LIMIT, CORE_COUNT_LIMIT);
    }
    DriverKind configured = group->driver;
    if (fleet->use == FLEET_SIMULATED) {
        group->driver = DRIVER_SIMULATED;
    }
    join_pool(fleet, fleet->site_count - 1, model, group);
    return check_power(builder, group, path, error) &&
           add_slurm(fleet, group, configured, path, error) &&
           (group->driver != DRIVER_LIBVIRT || check_uris(builder, group, path, error));
}

bool host_groups_add(HostGroups *builder, const json_t *hosts, const char *path, GError **error)
{
    if (json_array_size(hosts) == 0) {
        return fail_field(error, path, "hosts", "must not be empty");
    }
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        g_autofree char *group_path = g_strdup_printf("%s.hosts[%zu]", path, i);
        if (!add_group(builder, json_array_get(hosts, i), group_path, error)) {
            return false;
        }
    }
    return true;
}

/* Numbers names from 0, as they come. */
static int number_of(GHashTable *numbers, char *name)
{
    if (!g_hash_table_contains(numbers, name)) {
        g_hash_table_insert(numbers, name, GUINT_TO_POINTER(g_hash_table_size(numbers)));
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(numbers, name));
}

static Host make_host(const Fleet *fleet, const HostGroup *group, int number)
{
    Host host = {
        .name = host_name(group, number),
        .accelerator = group->accelerator,
        .pool = group->pool,
    };
    if (group->driver == DRIVER_LIBVIRT) {
        host.uri = host_text(group->uri, host.name);
        host.peer_uri = host_text(group->peer_uri ? group->peer_uri : group->uri, host.name);
        host.migration_uri = host_text(group->migration_uri, host.name);
        host.power =
            group->power ? power_control_from_json(group->power, "", host.name, NULL) : NULL;
    }
    host.sleeps = fleet->policy.host_sleep && !group->never_off &&
                  (host.power || group->driver == DRIVER_SIMULATED);
    return host;
}

/* Lays the hosts out pool by pool, so that a pool is a range of indices. */
static void add_hosts(Fleet *fleet, const GArray *groups)
{
    fleet->hosts = g_new0(Host, fleet->host_count);
    int first_host = 0;
    for (Pool *pool = fleet->pools; pool < fleet->pools + fleet->pool_count; pool++) {
        pool->first_host = first_host;
        first_host += pool->host_count;
        pool->host_count = 0;
    }
    g_autoptr(GHashTable) racks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) storages = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < groups->len; i++) {
        const HostGroup *group = &g_array_index(groups, HostGroup, i);
        Pool *pool = &fleet->pools[group->pool];
        if (i > 0 && fleet->pools[group[-1].pool].site != pool->site) {
            g_hash_table_remove_all(racks);
        }
        for (int number = 1; number <= group->count; number++) {
            Host *host = &fleet->hosts[pool->first_host + pool->host_count++];
            *host = make_host(fleet, group, number);
            host->rack = number_of(racks, group->rack ? group->rack : "");
            host->storage = group->storage ? number_of(storages, group->storage) : NO_INDEX;
            pool->sleeps |= host->sleeps;
            g_hash_table_insert(fleet->hosts_by_name, host->name, host);
        }
    }
}

bool host_groups_lay_out(const HostGroups *builder, GError **error)
{
    Fleet *fleet = builder->fleet;
    add_hosts(fleet, builder->groups);
    for (int host = 0; (int)g_hash_table_size(fleet->hosts_by_name) < fleet->host_count; host++) {
        if (fleet_find_host(fleet, fleet->hosts[host].name) != host) {
            return fail_field(error, "", "sites", "two hosts are named \"%s\"",
                              fleet->hosts[host].name);
        }
    }
    return true;
}
