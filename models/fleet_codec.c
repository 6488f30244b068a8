/* Builds a Fleet from its JSON form. */
#include "models/fleet.h"

#include <math.h>

#include "models/declared_vms.h"
#include "models/host_groups.h"
#include "models/reporting.h"
#include "models/route.h"
#include "models/stores.h"

#define REAL_WAKE_S (5 * MINUTE_S)
#define REAL_SLEEP_W 10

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

static bool add_site(Fleet *fleet, HostGroups *groups, const json_t *json, GError **error)
{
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
    return host_groups_add(groups, hosts, path, error) &&
           add_cooling(fleet, site, cooling, path, error);
}

static bool add_sites(Fleet *fleet, const json_t *sites, GError **error)
{
    if (json_array_size(sites) == 0) {
        return fail_field(error, "", "sites", "must not be empty");
    }
    g_autoptr(HostGroups) groups = host_groups_new(fleet);
    fleet->sites = g_new0(Site, json_array_size(sites));
    for (size_t i = 0; i < json_array_size(sites); i++) {
        if (!add_site(fleet, groups, json_array_get(sites, i), error)) {
            return false;
        }
    }
    return host_groups_lay_out(groups, error);
}

static bool is_switched_off_for_real(const json_t *sites, const char *model)
{
    for (size_t site = 0; site < json_array_size(sites); site++) {
        const json_t *groups = json_object_get(json_array_get(sites, site), "hosts");
        for (size_t i = 0; i < json_array_size(groups); i++) {
            const json_t *group = json_array_get(groups, i);
            if (json_is_object(json_object_get(group, "power")) &&
                g_strcmp0(json_string_value(json_object_get(group, "model")), model) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* A real server takes minutes to boot, and its BMC stays on. With zeros, jobs would be late. */
static void assume_real_sleep(ServerModel *model, const json_t *json)
{
    if (!json_is_number(json_object_get(json, "wake_s"))) {
        model->wake_s = REAL_WAKE_S;
    }
    if (!json_is_number(json_object_get(json, "sleep_w"))) {
        model->sleep_w = MIN(REAL_SLEEP_W, server_idle_w(model));
    }
}

static bool add_models(Fleet *fleet, json_t *models, const json_t *sites, GError **error)
{
    fleet->models = g_new0(ServerModel, json_object_size(models));
    const char *name;
    json_t *json;
    json_object_foreach (models, name, json) {
        ServerModel *model = &fleet->models[fleet->model_count++];
        if (!server_from_json(name, json, model, error)) {
            return false;
        }
        if (is_switched_off_for_real(sites, name)) {
            assume_real_sleep(model, json);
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
    bool built =
        codec_decode(document_fields, json, "", &document, error) &&
        policy_from_json(document.policy, &fleet->policy, error) && check_forecast(fleet, error) &&
        add_models(fleet, document.server_models, document.sites, error) &&
        add_images(fleet, document.images, error) && add_sites(fleet, document.sites, error) &&
        data_settings_decode(fleet, document.data, error) &&
        add_vm_settings(fleet, &document, error);
    fleet->currency = g_steal_pointer(&document.currency);
    fleet->sharing_source = g_steal_pointer(&document.sharing);
    fleet->workload = g_steal_pointer(&document.workload);
    codec_clear(document_fields, &document);
    return built ? g_steal_pointer(&fleet) : NULL;
}
