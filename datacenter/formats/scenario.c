#include "datacenter/formats/scenario.h"

#include <string.h>

#include "datacenter/formats/contracts.h"
#include "datacenter/formats/file.h"
#include "datacenter/formats/issued_file.h"
#include "datacenter/formats/jobs.h"
#include "datacenter/formats/override.h"
#include "datacenter/formats/reporting_file.h"
#include "datacenter/formats/signal.h"
#include "datacenter/formats/specpower.h"
#include "datacenter/formats/weather_file.h"
#include "datacenter/formats/yaml.h"
#include "models/reporting.h"

typedef struct {
    json_t *jobs;
    json_t *vms;
} WorkloadEntry;

static const Field workload_fields[] = {
    {FIELD(WorkloadEntry, jobs, FIELD_OBJECT)},
    {FIELD(WorkloadEntry, vms, FIELD_OBJECT)},
    {0},
};

typedef struct {
    const char *path;
    const char *text;
    const char *const *overrides;
    GPtrArray *overridden; /* the field that each override has set */
    GHashTable *loaded;    /* the signals so far, by their settings */
    FleetStep step;        /* may be NULL */
    const Fleet *previous; /* whose series to share, or NULL */
} Config;

static bool check_has_values(const Fleet *fleet, bool has_no_values, const char *field,
                             GError **error)
{
    return !has_no_values || fleet->use == FLEET_SERVED ||
           fail_field(error, field, "feed",
                      "is fetched only by serve; give a file or a constant beside it");
}

static bool load_signal(const Config *config, Fleet *fleet, int site, SignalKind kind,
                        GError **error)
{
    Site *owner = &fleet->sites[site];
    Signal *signal = (Signal *[]){&owner->carbon, &owner->price, &owner->generation}[kind];
    if (!signal->source) {
        return true;
    }
    g_autofree char *field = g_strdup_printf("sites[%d].%s", site, signal_kind_names[kind]);
    g_auto(SignalSettings) settings;
    if (!signal_settings_from_json(signal->source, kind, field, &settings, error) ||
        !check_has_values(fleet, settings.has_no_values, field, error)) {
        return false;
    }
    signal->synthetic = settings.synthetic;
    file_resolve_in_place(config->path, &settings.file);
    g_autofree char *source = json_dumps(signal->source, JSON_SORT_KEYS);
    g_autofree char *key = g_strconcat(signal_kind_names[kind], source, NULL);
    const Signal *loaded = g_hash_table_lookup(config->loaded, key);
    if (loaded) {
        signal->series = series_share(loaded->series);
        signal->provenance = loaded->provenance;
        return true;
    }
    g_autoptr(GError) cause = NULL;
    signal->series = signal_load(&settings, fleet->currency, &signal->provenance, &cause);
    g_hash_table_insert(config->loaded, g_steal_pointer(&key), signal);
    if (!signal->series) {
        return fail_field(error, field, "", "%s", cause->message);
    }
    if (settings.feed && !settings.file && fleet->use == FLEET_SERVED) {
        series_let_stand_in(signal->series);
    }
    Issued *issued = settings.forecast ? issued_file_load(signal->source, kind, field, config->path,
                                                          fleet->currency, error)
                                       : NULL;
    series_set_issued(signal->series, issued);
    return issued || !settings.forecast;
}

static bool load_weather(const Config *config, Fleet *fleet, int index, GError **error)
{
    Site *site = &fleet->sites[index];
    if (!site->weather.source) {
        return true;
    }
    g_autofree char *field = g_strdup_printf("sites[%d].weather", index);
    g_auto(WeatherSettings) settings;
    if (!weather_settings_from_json(site->weather.source, field, &settings, error) ||
        !check_has_values(fleet, settings.has_no_values, field, error)) {
        return false;
    }
    file_resolve_in_place(config->path, &settings.file);
    g_autoptr(GError) cause = NULL;
    if (!weather_load(&settings, &site->weather, &cause)) {
        return fail_field(error, field, "", "%s", cause->message);
    }
    if (settings.feed && !settings.file && fleet->use == FLEET_SERVED) {
        series_let_stand_in(site->weather.temperature_c);
        series_let_stand_in(site->weather.humidity_percent);
    }
    cooling_set_weather(site->cooling, &site->weather, site->altitude_m);
    return true;
}

static void share_signal(Signal *signal, const Signal *loaded)
{
    if (loaded->series) {
        *signal = (Signal){signal->source, series_share(loaded->series), loaded->provenance,
                           loaded->synthetic};
    }
}

static void share_series(Site *site, const Site *loaded)
{
    share_signal(&site->carbon, &loaded->carbon);
    share_signal(&site->price, &loaded->price);
    share_signal(&site->generation, &loaded->generation);
    site->reporting = loaded->reporting ? reporting_share(loaded->reporting) : NULL;
    if (site->weather.source) {
        json_t *source = site->weather.source;
        site->weather = loaded->weather;
        site->weather.source = source;
        series_share(site->weather.temperature_c);
        series_share(site->weather.humidity_percent);
        cooling_set_weather(site->cooling, &site->weather, site->altitude_m);
    }
}

static bool check_carbon_kind(const Fleet *fleet, int index, GError **error)
{
    const Site *site = &fleet->sites[index];
    for (const Site *other = fleet->sites; other < site; other++) {
        if (provenance_is_comparable(&site->carbon.provenance, &other->carbon.provenance)) {
            continue;
        }
        g_autofree char *field = g_strdup_printf("sites[%d]", index);
        g_autofree char *kind = provenance_kind(&site->carbon.provenance);
        g_autofree char *other_kind = provenance_kind(&other->carbon.provenance);
        return fail_field(error, field, "carbon",
                          "%s (%s) cannot be ranked against %s (%s); give every site a signal of "
                          "one kind, such as by basis: direct where a file has both, or run them "
                          "as separate fleets",
                          site->name, kind, other->name, other_kind);
    }
    return true;
}

static bool load_series(const Config *config, Fleet *fleet, GError **error)
{
    for (int site = 0; site < fleet->site_count; site++) {
        if (config->previous) {
            share_series(&fleet->sites[site], &config->previous->sites[site]);
        } else if (!load_signal(config, fleet, site, SIGNAL_CARBON, error) ||
                   !load_signal(config, fleet, site, SIGNAL_PRICE, error) ||
                   !load_signal(config, fleet, site, SIGNAL_GENERATION, error) ||
                   !load_weather(config, fleet, site, error) ||
                   !reporting_load(fleet, site, config->path, error)) {
            return false;
        }
    }
    bool loaded = !config->step || config->step(fleet, error);
    for (int site = 0; loaded && site < fleet->site_count; site++) {
        loaded = check_carbon_kind(fleet, site, error);
    }
    return loaded;
}

/* Leaves `settings` alone if the workload has no jobs. */
static bool decode_workload(const Fleet *fleet, JobsSettings *settings, GError **error)
{
    WorkloadEntry entry = {0};
    bool decoded = !fleet->workload ||
                   (codec_decode(workload_fields, fleet->workload, "workload", &entry, error) &&
                    (!entry.jobs || jobs_settings_from_json(entry.jobs, settings, error)));
    codec_clear(workload_fields, &entry);
    return decoded;
}

static bool expand_models(const Config *config, json_t *document, GError **error)
{
    const char *name;
    json_t *model;
    json_object_foreach (json_object_get(document, "server_models"), name, model) {
        g_autofree char *field = g_strconcat("server_models.", name, NULL);
        if (!specpower_expand(model, field, config->path, error)) {
            return false;
        }
    }
    return true;
}

static Fleet *build_fleet(const Config *config, json_t *document, FleetUse use, GError **error)
{
    if (!config->previous && !expand_models(config, document, error)) {
        return NULL;
    }
    g_autoptr(Fleet) fleet = fleet_from_json(document, use, error);
    /* The workload's settings are checked now, while their lines and overrides are known. */
    g_auto(JobsSettings) jobs = {0};
    if (!fleet || !decode_workload(fleet, &jobs, error) || !contracts_load(fleet, error)) {
        return NULL;
    }
    if (!load_series(config, fleet, error)) {
        return NULL;
    }
    fleet->document = json_incref(document);
    g_autofree char *folder = g_path_get_dirname(config->path);
    fleet->directory = g_canonicalize_filename(folder, NULL);
    for (int image = 0; image < fleet->image_count; image++) {
        file_resolve_in_place(config->path, &fleet->images[image].kernel);
        file_resolve_in_place(config->path, &fleet->images[image].initrd);
        file_resolve_in_place(config->path, &fleet->images[image].qcow2);
    }
    return g_steal_pointer(&fleet);
}

static bool refuse_override(const char *override, const GError *cause, GError **error)
{
    return fail(error, ERROR_INPUT, "--set %s: %s", override, cause->message);
}

static bool apply_overrides(const Config *config, json_t *document, GError **error)
{
    for (const char *const *override = config->overrides; override && *override; override++) {
        g_autoptr(GError) cause = NULL;
        char *field = override_apply(document, *override, &cause);
        if (!field) {
            return refuse_override(*override, cause, error);
        }
        g_ptr_array_add(config->overridden, field);
    }
    return true;
}

/* Names the last override that touched the field at fault, or else the field's line. */
static bool blame(const Config *config, const GError *cause, GError **error)
{
    g_autofree char *field = error_field(cause);
    for (guint i = config->overridden->len; field && config->overrides && i > 0; i--) {
        const char *overridden = config->overridden->pdata[i - 1];
        if (field_is_within(field, overridden) || field_is_within(overridden, field)) {
            return refuse_override(config->overrides[i - 1], cause, error);
        }
    }
    size_t line = field ? yaml_find_line(config->text, field) : 1;
    return fail_at(error, config->path, line, "%s", cause->message);
}

static Fleet *parse_fleet(Config config, FleetUse use, GError **error)
{
    json_auto_t *document = yaml_file_to_json(config.path, config.text, error);
    g_autoptr(GPtrArray) overridden = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    config.overridden = overridden;
    config.loaded = loaded;
    if (!document || (json_is_object(document) && !apply_overrides(&config, document, error))) {
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    Fleet *fleet = build_fleet(&config, document, use, &cause);
    if (!fleet) {
        blame(&config, cause, error);
    }
    return fleet;
}

Fleet *scenario_build_fleet(json_t *document, FleetUse use, GError **error)
{
    g_autoptr(GHashTable) loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return build_fleet(&(Config){.path = ".", .loaded = loaded}, document, use, error);
}

Fleet *scenario_load_fleet(const char *path, const char *const *overrides, FleetUse use,
                           GError **error)
{
    g_autofree char *text = file_read_text(path, CONFIG_FILE_LIMIT_MIB, error);
    return text ? parse_fleet((Config){path, text, .overrides = overrides}, use, error) : NULL;
}

Fleet *scenario_parse_fleet(const char *path, const char *text, FleetStep step, GError **error)
{
    return parse_fleet((Config){path, text, .step = step}, FLEET_SERVED, error);
}

Fleet *scenario_rebuild_fleet(const char *path, const Fleet *loaded, json_t *document,
                              GError **error)
{
    return build_fleet(&(Config){path, .previous = loaded}, document, loaded->use, error);
}

Workload *scenario_load_workload(const char *path, const Fleet *fleet, GError **error)
{
    g_auto(JobsSettings) settings = {0};
    if (!decode_workload(fleet, &settings, error)) {
        return NULL;
    }
    file_resolve_in_place(path, &settings.file);
    settings.pace = fleet_pace(fleet);
    return settings.file ? jobs_load(&settings, error) : workload_new();
}
