/* Builds a Fleet from its JSON form. */
#include "models/fleet.h"

#include <math.h>
#include <string.h>

#include "models/declared_vms.h"
#include "models/fleet_view.h"
#include "models/reporting.h"
#include "models/route.h"
#include "models/sharing.h"
#include "models/slurm.h"
#include "models/stores.h"

#define HOST_COUNT_LIMIT 1000000
#define CORE_COUNT_LIMIT 1e9
#define VM_BOOT_S 20

typedef struct {
    char *currency;
    json_t *policy;
    json_t *server_models;
    json_t *images;
    json_t *sites;
    json_t *workload;
    json_t *network;
    json_t *balancing;
    json_t *migration;
    json_t *simulated_vms;
    json_t *sharing;
    json_t *data;
} Document;

static const Field document_fields[] = {
    {FIELD(Document, currency, FIELD_NAME)},
    {FIELD(Document, policy, FIELD_OBJECT)},
    {FIELD(Document, server_models, FIELD_OBJECT), .required = true},
    {FIELD(Document, images, FIELD_OBJECT)},
    {FIELD(Document, sites, FIELD_ARRAY), .required = true},
    {FIELD(Document, workload, FIELD_OBJECT)},
    {FIELD(Document, network, FIELD_OBJECT)},
    {FIELD(Document, balancing, FIELD_OBJECT)},
    {FIELD(Document, migration, FIELD_OBJECT)},
    {FIELD(Document, simulated_vms, FIELD_ARRAY)},
    {FIELD(Document, sharing, FIELD_OBJECT)},
    {FIELD(Document, data, FIELD_OBJECT)},
    {0},
};

typedef struct {
    Site site;
    json_t *cooling;
    json_t *hosts;
} SiteEntry;

static const Field site_fields[] = {
    {FIELD(Site, name, FIELD_NAME), .required = true},
    {"carbon", offsetof(Site, carbon.source), FIELD_OBJECT, .required = true},
    {"price", offsetof(Site, price.source), FIELD_OBJECT, .required = true},
    {"generation", offsetof(Site, generation.source), FIELD_OBJECT, .required = false},
    {"demand_charge", offsetof(Site, demand_charge.source), FIELD_OBJECT, .required = false},
    {"reporting", offsetof(Site, reporting_source), FIELD_OBJECT, .required = false},
    {"weather", offsetof(Site, weather.source), FIELD_OBJECT, .required = false},
    {FIELD(Site, altitude_m, FIELD_NUMBER), .min = LOWEST_ALTITUDE_M, .max = HIGHEST_ALTITUDE_M},
    {FIELD(SiteEntry, cooling, FIELD_OBJECT), .required = true},
    {FIELD(SiteEntry, hosts, FIELD_ARRAY), .required = true},
    {FIELD(Site, carbon_tax_per_tonne, FIELD_NUMBER), .max = CARBON_TAX_LIMIT_PER_TONNE},
    {FIELD(Site, virtual_carbon_tax_per_tonne, FIELD_NUMBER), .max = CARBON_TAX_LIMIT_PER_TONNE},
    {FIELD(Site, operating_cost_per_core_hour, FIELD_NUMBER), .max = 1e9},
    {FIELD(Site, power_cap_w, FIELD_NUMBER), .min = 1, .max = 1e9},
    {FIELD(Site, max_starts_per_minute, FIELD_INT), .min = 1, .max = 1e6},
    {FIELD(Site, job_bridge, FIELD_NAME)},
    {0},
};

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

typedef struct {
    Fleet *fleet;
    GArray *groups;    /* HostGroup, of all sites */
    GHashTable *taken; /* the groups' names, and the hosts' URIs and power targets */
    double cores;
} Builder;

static void group_clear(void *group)
{
    codec_clear(group_fields, group);
}

static char *host_name(const HostGroup *group, int number)
{
    return group->names ? g_strdup(group->names[number - 1])
                        : g_strdup_printf("%s-%d", group->name, number);
}

static bool claim_names(Builder *builder, HostGroup *group, const char *path, GError **error)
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

static bool check_uris(Builder *builder, const HostGroup *group, const char *path, GError **error)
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
    return true;
}

static bool claim_power_targets(Builder *builder, const HostGroup *group, const char *off,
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
static bool check_power(Builder *builder, const HostGroup *group, const char *group_path,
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
            .boot_s = simulated ? 0 : VM_BOOT_S,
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

static bool add_group(Builder *builder, const json_t *json, const char *path, GError **error)
{
    Fleet *fleet = builder->fleet;
    const HostGroup defaults = {.count = 1};
    g_array_append_vals(builder->groups, &defaults, 1);
    HostGroup *group = &g_array_index(builder->groups, HostGroup, builder->groups->len - 1);
    if (!codec_decode(group_fields, json, path, group, error)) {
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

static bool add_groups(Builder *builder, const json_t *hosts, const char *path, GError **error)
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

static bool add_cooling(const Fleet *fleet, Site *site, const json_t *json, const char *site_path,
                        GError **error)
{
    double peak_it_w = 0;
    for (int i = 0; i < site->pool_count; i++) {
        const Pool *pool = &fleet->pools[site->first_pool + i];
        peak_it_w += pool->host_count * server_power_w(pool->model, 1);
    }
    g_autofree char *path = g_strconcat(site_path, ".cooling", NULL);
    site->cooling = cooling_from_json(json, path, peak_it_w, error);
    if (!site->cooling) {
        return false;
    }
    return !cooling_plant(site->cooling) || site->weather.source ||
           fail_field(error, site_path, "weather", "is required with a cooling plant");
}

static bool add_site(Builder *builder, const json_t *json, GError **error)
{
    Fleet *fleet = builder->fleet;
    int index = fleet->site_count++;
    g_autofree char *path = g_strdup_printf("sites[%d]", index);
    SiteEntry entry = {
        .site.carbon_tax_per_tonne = fleet->policy.carbon_tax_per_tonne,
        .site.virtual_carbon_tax_per_tonne = NAN,
        .site.operating_cost_per_core_hour = fleet->policy.operating_cost_per_core_hour,
        .site.altitude_m = NAN,
        .site.power_cap_w = INFINITY,
        .site.first_pool = fleet->pool_count,
    };
    bool decoded = codec_decode(site_fields, json, path, &entry, error);
    json_auto_t *cooling = entry.cooling;
    json_auto_t *hosts = entry.hosts;
    Site *site = &fleet->sites[index];
    *site = entry.site;
    if (!decoded) {
        return false;
    }
    if (fleet_find_site(fleet, site->name) != index) {
        return fail_field(error, path, "name", "another site is named \"%s\"", site->name);
    }
    return add_groups(builder, hosts, path, error) &&
           add_cooling(fleet, site, cooling, path, error);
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

static bool add_sites(Fleet *fleet, const json_t *sites, GError **error)
{
    if (json_array_size(sites) == 0) {
        return fail_field(error, "", "sites", "must not be empty");
    }
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(HostGroup));
    g_array_set_clear_func(groups, group_clear);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Builder builder = {.fleet = fleet, .groups = groups, .taken = taken};
    fleet->sites = g_new0(Site, json_array_size(sites));
    for (size_t i = 0; i < json_array_size(sites); i++) {
        if (!add_site(&builder, json_array_get(sites, i), error)) {
            return false;
        }
    }
    add_hosts(fleet, groups);
    for (int host = 0; (int)g_hash_table_size(fleet->hosts_by_name) < fleet->host_count; host++) {
        if (fleet_find_host(fleet, fleet->hosts[host].name) != host) {
            return fail_field(error, "", "sites", "two hosts are named \"%s\"",
                              fleet->hosts[host].name);
        }
    }
    return true;
}

static bool add_models(Fleet *fleet, json_t *models, GError **error)
{
    fleet->models = g_new0(ServerModel, json_object_size(models));
    const char *name;
    json_t *json;
    json_object_foreach (models, name, json) {
        if (!server_from_json(name, json, &fleet->models[fleet->model_count++], error)) {
            return false;
        }
    }
    return true;
}

static bool add_images(Fleet *fleet, json_t *images, GError **error)
{
    fleet->images = g_new0(Image, json_object_size(images) + 1);
    const char *name;
    json_t *json;
    json_object_foreach (images, name, json) {
        if (!name_is_valid(name)) {
            return fail_field(error, "images", name, "is not a name of letters, digits and ._-");
        }
        if (!image_from_json(name, json, &fleet->images[fleet->image_count++], error)) {
            return false;
        }
    }
    return fleet_find_image(fleet, IMAGE_DEFAULT) ||
           image_from_json(IMAGE_DEFAULT, NULL, &fleet->images[fleet->image_count++], error);
}

/* The bandwidth cap is folded into the hosts' bandwidth, so that every estimate allows for it. */
static bool add_network(Fleet *fleet, json_t *json, GError **error)
{
    g_autofree const char **site_names = g_new0(const char *, fleet->site_count + 1);
    for (int site = 0; site < fleet->site_count; site++) {
        site_names[site] = fleet->sites[site].name;
    }
    fleet->network = network_from_json(json, site_names, error);
    if (!fleet->network) {
        return false;
    }
    fleet->data->host_gbit_per_s = network_host_gbit_per_s(fleet->network);
    double cap_gbit_per_s =
        fleet->migration.max_mib_per_s / MIB_PER_GBIT * fleet->limits.max_moves_per_host;
    if (cap_gbit_per_s < network_host_gbit_per_s(fleet->network)) {
        json_auto_t *capped = json ? json_copy(json) : json_object();
        json_object_set_new(capped, "host_gbit_per_s", json_real(cap_gbit_per_s));
        network_free(fleet->network);
        fleet->network = network_from_json(capped, site_names, error);
    }
    return fleet->network != NULL;
}

static bool add_vm_settings(Fleet *fleet, const Document *document, GError **error)
{
    fleet->limits = balancer_limits_default();
    fleet->simulated_vms = json_incref(document->simulated_vms);
    if (!migration_settings_from_json(document->migration, &fleet->migration, error) ||
        (document->balancing && !codec_decode(balancer_limits_fields, document->balancing,
                                              "balancing", &fleet->limits, error)) ||
        !add_network(fleet, document->network, error)) {
        return false;
    }
    g_autoptr(VmWorkload) declared = declared_vms_decode(fleet, error);
    return declared != NULL;
}

static bool check_forecast(const Fleet *fleet, GError **error)
{
    return fleet->use == FLEET_SIMULATED || fleet->policy.forecast != FORECAST_ORACLE ||
           fail_field(error, "policy", "forecast", "oracle works only in simulate; use builtin");
}

Fleet *fleet_from_json(const json_t *json, FleetUse use, GError **error)
{
    g_autoptr(Fleet) fleet = g_atomic_rc_box_new0(Fleet);
    fleet->use = use;
    fleet->hosts_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Document document = {.currency = g_strdup("USD")};
    bool built = codec_decode(document_fields, json, "", &document, error) &&
                 policy_from_json(document.policy, &fleet->policy, error) &&
                 check_forecast(fleet, error) && add_models(fleet, document.server_models, error) &&
                 add_images(fleet, document.images, error) &&
                 add_sites(fleet, document.sites, error) &&
                 data_settings_decode(fleet, document.data, error) &&
                 add_vm_settings(fleet, &document, error);
    fleet->currency = g_steal_pointer(&document.currency);
    fleet->sharing_source = g_steal_pointer(&document.sharing);
    fleet->workload = g_steal_pointer(&document.workload);
    codec_clear(document_fields, &document);
    return built ? g_steal_pointer(&fleet) : NULL;
}

static void signal_clear(Signal *signal)
{
    json_decref(signal->source);
    series_free(signal->series);
}

static void fleet_clear(void *data)
{
    Fleet *fleet = data;
    if (fleet->base) {
        fleet_view_clear(fleet);
        return;
    }
    for (int i = 0; i < fleet->model_count; i++) {
        server_clear(&fleet->models[i]);
    }
    for (int i = 0; i < fleet->image_count; i++) {
        image_clear(&fleet->images[i]);
    }
    for (int i = 0; i < fleet->site_count; i++) {
        g_free(fleet->sites[i].name);
        g_free(fleet->sites[i].job_bridge);
        signal_clear(&fleet->sites[i].carbon);
        signal_clear(&fleet->sites[i].price);
        signal_clear(&fleet->sites[i].generation);
        demand_charge_clear(&fleet->sites[i].demand_charge);
        json_decref(fleet->sites[i].reporting_source);
        reporting_free(fleet->sites[i].reporting);
        cooling_free(fleet->sites[i].cooling);
        weather_clear(&fleet->sites[i].weather);
    }
    for (int i = 0; fleet->hosts && i < fleet->host_count; i++) {
        g_free(fleet->hosts[i].name);
        g_free(fleet->hosts[i].uri);
        g_free(fleet->hosts[i].peer_uri);
        g_free(fleet->hosts[i].migration_uri);
        power_control_free(fleet->hosts[i].power);
    }
    for (int i = 0; i < fleet->pool_count; i++) {
        slurm_settings_free(fleet->pools[i].slurm);
    }
    g_hash_table_unref(fleet->hosts_by_name);
    policy_clear(&fleet->policy);
    data_settings_free(fleet->data);
    sharing_free(fleet->sharing);
    json_decref(fleet->sharing_source);
    json_decref(fleet->workload);
    json_decref(fleet->simulated_vms);
    network_free(fleet->network);
    g_free(fleet->directory);
    g_free(fleet->currency);
    g_free(fleet->models);
    g_free(fleet->images);
    g_free(fleet->sites);
    g_free(fleet->pools);
    g_free(fleet->hosts);
    json_decref(fleet->document);
}

Fleet *fleet_share(const Fleet *fleet)
{
    return g_atomic_rc_box_acquire((Fleet *)fleet);
}

void fleet_free(Fleet *fleet)
{
    if (fleet) {
        g_atomic_rc_box_release_full(fleet, fleet_clear);
    }
}
