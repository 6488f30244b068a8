#include "models/stores.h"

#include <math.h>
#include <string.h>

#define EVERY_PROJECT "*"

typedef struct {
    DataSettings settings;
    char *api_site;
    json_t *stores;
} Document;

static const Field document_fields[] = {
    {FIELD(Document, api_site, FIELD_NAME)},
    {FIELD(DataSettings, project_limit_gib, FIELD_NUMBER), .max = 1e6},
    {FIELD(DataSettings, keep_s, FIELD_INT), .min = 1, .max = 10 * YEAR_S},
    {FIELD(DataSettings, plan_transfers, FIELD_BOOL)},
    {FIELD(Document, stores, FIELD_OBJECT)},
    {0},
};

static const Field store_fields[] = {
    {"site", offsetof(Store, site_name), FIELD_NAME, .required = true},
    {FIELD(Store, directory, FIELD_TEXT), .min = 1},
    {FIELD(Store, writable, FIELD_BOOL)},
    {FIELD(Store, projects, FIELD_TEXTS), .min = 1},
    {FIELD(Store, file_limit_gib, FIELD_NUMBER), .max = 1e6},
    {0},
};

static bool add_store(const Fleet *fleet, const char *name, const json_t *json, GError **error)
{
    Store *store = &fleet->data->stores[fleet->data->store_count++];
    *store = (Store){.name = g_strdup(name), .file_limit_gib = 100};
    g_autofree char *path = g_strconcat("data.stores.", name, NULL);
    if (!name_is_valid(name) || g_str_equal(name, "upload") || g_str_equal(name, "job")) {
        return fail_field(error, path, "",
                          "must be a name of letters, digits and ._-, and not upload or job");
    }
    if (!codec_decode(store_fields, json, path, store, error)) {
        return false;
    }
    if (store->writable && !store->projects && fleet->use == FLEET_SERVED) {
        /* Projects would read and replace each other's outputs, so they must be named. */
        store->projects = g_new0(char *, 1);
    }
    store->site = fleet_find_site(fleet, store->site_name);
    if (store->site == NO_INDEX) {
        return fail_field(error, path, "site", "no site is named \"%s\"", store->site_name);
    }
    return store->directory || fleet->use == FLEET_SIMULATED ||
           fail_field(error, path, "directory", "is required");
}

static bool add_places(const Fleet *fleet, const Document *document, GError **error)
{
    fleet->data->api_site = document->api_site ? fleet_find_site(fleet, document->api_site) : 0;
    if (fleet->data->api_site == NO_INDEX) {
        return fail_field(error, "data", "api_site", "no site is named \"%s\"", document->api_site);
    }
    fleet->data->stores = g_new0(Store, json_object_size(document->stores));
    const char *name;
    json_t *json;
    json_object_foreach (document->stores, name, json) {
        if (!add_store(fleet, name, json, error)) {
            return false;
        }
    }
    return true;
}

bool data_settings_decode(Fleet *fleet, const json_t *json, GError **error)
{
    Document document = {
        .settings = {.project_limit_gib = 10, .keep_s = 30 * DAY_S, .plan_transfers = true},
    };
    bool decoded = !json || codec_decode(document_fields, json, "data", &document, error);
    fleet->data = g_memdup2(&document.settings, sizeof document.settings);
    decoded = decoded && add_places(fleet, &document, error);
    codec_clear(document_fields, &document);
    return decoded;
}

void data_settings_free(DataSettings *settings)
{
    if (settings) {
        for (int i = 0; i < settings->store_count; i++) {
            g_free(settings->stores[i].name);
            codec_clear(store_fields, &settings->stores[i]);
        }
        g_free(settings->stores);
        g_free(settings);
    }
}

static const Store *find_store(const Fleet *fleet, const char *name)
{
    for (int i = 0; name && i < fleet->data->store_count; i++) {
        if (g_str_equal(fleet->data->stores[i].name, name)) {
            return &fleet->data->stores[i];
        }
    }
    return NULL;
}

bool store_admits(const Store *store, const char *project)
{
    const char *const *projects = (const char *const *)store->projects;
    return !projects || g_strv_contains(projects, EVERY_PROJECT) ||
           (project ? g_strv_contains(projects, project) : !*projects);
}

const Store *store_for_file(const Fleet *fleet, const JobSpec *spec, Direction direction,
                            const JobFile *file, GError **error)
{
    const Store *store = find_store(fleet, file->store);
    if (!store || !store_admits(store, spec->project)) {
        fail(error, ERROR_NOT_FOUND, "the job's project has no store named \"%s\"%s", file->store,
             spec->project ? "; a writable one must list it under projects" : "");
        return NULL;
    }
    if (direction == DIRECTION_OUTPUT && !store->writable) {
        fail(error, ERROR_CONFLICT, "the store %s is not writable", store->name);
        return NULL;
    }
    return store;
}

int store_site_of(const Fleet *fleet, const JobFile *file)
{
    const Store *store = find_store(fleet, file->store);
    return store ? store->site : fleet->data->api_site;
}

static bool admit_file(const Fleet *fleet, const JobSpec *spec, Direction direction,
                       const JobFile *file, GError **error)
{
    if (file->store && !store_for_file(fleet, spec, direction, file, error)) {
        return false;
    }
    if (fleet->use == FLEET_SIMULATED) {
        return direction == DIRECTION_OUTPUT || !isnan(file->size_bytes) ||
               fail(error, ERROR_INPUT, "a simulation needs its size, as in %s@40GB", file->path);
    }
    if (direction == DIRECTION_OUTPUT && file->store && spec->array &&
        !strstr(file->file, JOB_ID_PLACEHOLDER) && !strstr(file->file, ARRAY_INDEX_PLACEHOLDER)) {
        return fail(error, ERROR_INPUT,
                    "an array's tasks would replace each other's file; put %s, the job's id, or "
                    "%s, its index, in its name",
                    JOB_ID_PLACEHOLDER, ARRAY_INDEX_PLACEHOLDER);
    }
    bool is_returned = direction == DIRECTION_OUTPUT && !file->store;
    return !(is_returned && file->size_bytes > API_FILE_LIMIT_BYTES) ||
           fail(error, ERROR_INPUT, "the API takes files of up to %d bytes; send it to a store",
                API_FILE_LIMIT_BYTES);
}

bool stores_admit(const Fleet *fleet, const JobSpec *spec, GError **error)
{
    for (Direction direction = DIRECTION_INPUT; direction <= DIRECTION_OUTPUT; direction++) {
        for (int i = 0; i < job_file_count(spec->data, direction); i++) {
            g_autoptr(GError) cause = NULL;
            if (!admit_file(fleet, spec, direction, job_file(spec->data, direction, i), &cause)) {
                return fail(error, ERROR_FIELD, "%s[%d]: %s",
                            direction == DIRECTION_INPUT ? "inputs" : "outputs", i, cause->message);
            }
        }
    }
    return true;
}

static void put_index(char **name, const char *digits)
{
    GString *text = g_string_new(*name);
    g_string_replace(text, ARRAY_INDEX_PLACEHOLDER, digits, 0);
    g_free(*name);
    *name = g_string_free(text, FALSE);
}

void stores_name_for_index(JobData *data, int array_index)
{
    g_autofree char *digits = g_strdup_printf("%d", array_index);
    for (Direction direction = DIRECTION_INPUT; direction <= DIRECTION_OUTPUT; direction++) {
        for (int i = 0; i < job_file_count(data, direction); i++) {
            JobFile *file = job_file(data, direction, i);
            if (file->store) {
                put_index(&file->file, digits);
                put_index(&file->path, digits);
            }
        }
    }
}
