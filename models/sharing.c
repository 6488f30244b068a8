#include "models/sharing.h"

#include <math.h>

#define USE_LIMIT 1e18
#define PROJECT_COUNT_LIMIT 10000

const Field use_fields[] = {
    {"core_hours", offsetof(Use, of[USE_CORE_HOURS]), FIELD_NUMBER, .max = USE_LIMIT},
    {"carbon_kg", offsetof(Use, of[USE_CARBON_KG]), FIELD_NUMBER, .max = USE_LIMIT},
    {"cost", offsetof(Use, of[USE_COST]), FIELD_NUMBER, .max = USE_LIMIT},
    {"billed", offsetof(Use, of[USE_BILLED]), FIELD_NUMBER, .max = USE_LIMIT},
    {0},
};

static const Sharing default_sharing = {
    .half_life_s = 7 * DAY_S,
    .patience_s = 12 * HOUR_S,
    .least_share_ratio = 0.25,
};

static const Project default_project = {
    .share = 1,
    .rate_ratio = 1,
    .max_interactive_cores = NAN,
    .budget = {{NAN, NAN, NAN, NAN}},
};

typedef struct {
    Sharing sharing;
    char *timezone;
    json_t *projects;
    json_t *interactive;
    json_t *reservations;
} SharingEntry;

static const char *const order_names[] = {"fair-share", "profit", NULL};

static const Field sharing_fields[] = {
    {FIELD(Sharing, order, FIELD_CHOICE), .choices = order_names},
    {FIELD(Sharing, half_life_s, FIELD_INT), .min = MINUTE_S, .max = 10 * YEAR_S},
    {FIELD(Sharing, patience_s, FIELD_INT), .min = 1, .max = YEAR_S},
    {FIELD(Sharing, least_share_ratio, FIELD_NUMBER), .min = 0.01, .max = 1},
    {FIELD(SharingEntry, timezone, FIELD_TEXT), .min = 1},
    {FIELD(SharingEntry, projects, FIELD_OBJECT)},
    {FIELD(SharingEntry, interactive, FIELD_OBJECT)},
    {FIELD(SharingEntry, reservations, FIELD_ARRAY)},
    {0},
};

typedef struct {
    Project project;
    json_t *budget;
} ProjectEntry;

static const Field project_fields[] = {
    {FIELD(Project, priority, FIELD_INT), .min = -1000, .max = 1000},
    {FIELD(Project, share, FIELD_NUMBER), .min = 1e-6, .max = 1e9},
    {FIELD(Project, rate_ratio, FIELD_NUMBER), .max = 1000},
    {FIELD(Project, max_cores, FIELD_INT), .min = 1, .max = 1e9},
    {FIELD(Project, max_jobs, FIELD_INT), .min = 1, .max = 1e9},
    {FIELD(Project, max_interactive_cores, FIELD_NUMBER), .max = 1e9},
    {FIELD(Project, budget_period, FIELD_CHOICE), .choices = billing_kind_names},
    {FIELD(ProjectEntry, budget, FIELD_OBJECT)},
    {0},
};

static bool add_project(Sharing *sharing, const char *name, const json_t *json, GError **error)
{
    if (!name_is_valid(name)) {
        return fail_field(error, "sharing.projects", name,
                          "is not a name of letters, digits and ._-");
    }
    g_autofree char *path = g_strconcat("sharing.projects.", name, NULL);
    g_autofree char *budget_path = g_strconcat(path, ".budget", NULL);
    ProjectEntry entry = {.project = default_project};
    bool decoded =
        (json_is_null(json) || codec_decode(project_fields, json, path, &entry, error)) &&
        (!entry.budget ||
         codec_decode(use_fields, entry.budget, budget_path, &entry.project.budget, error));
    json_decref(entry.budget);
    Project *project = &sharing->projects[sharing->project_count++];
    *project = entry.project;
    project->name = g_strdup(name);
    g_hash_table_insert(sharing->projects_by_name, project->name, project);
    return decoded;
}

static bool add_projects(Sharing *sharing, json_t *projects, GError **error)
{
    if (json_object_size(projects) > PROJECT_COUNT_LIMIT) {
        return fail_field(error, "sharing", "projects", "has more than %d", PROJECT_COUNT_LIMIT);
    }
    sharing->projects = g_new0(Project, json_object_size(projects));
    const char *name;
    json_t *json;
    json_object_foreach (projects, name, json) {
        if (!add_project(sharing, name, json, error)) {
            return false;
        }
    }
    return true;
}

static bool add_reservations(Sharing *sharing, const Fleet *fleet, const json_t *list,
                             GError **error)
{
    if (json_array_size(list) > RESERVATION_COUNT_LIMIT) {
        return fail_field(error, "sharing", "reservations", "has more than %d items",
                          RESERVATION_COUNT_LIMIT);
    }
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    sharing->reservations = g_new0(Reservation, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_autofree char *path = g_strdup_printf("sharing.reservations[%zu]", i);
        Reservation *reservation = &sharing->reservations[sharing->reservation_count++];
        g_autoptr(GError) conflict = NULL;
        if (!reservation_from_json(json_array_get(list, i), path, reservation, error) ||
            !reservation_locate(reservation, fleet, path, error)) {
            return false;
        }
        if (!reservation_fits(reservation, fleet, earlier, &conflict)) {
            return fail_field(error, path, "", "%s", conflict->message);
        }
        g_ptr_array_add(earlier, reservation);
    }
    return true;
}

static bool add_interactive(Sharing *sharing, const json_t *json, GError **error)
{
    static const Field share = {"share_ratio", .max = 1};
    if (!json) {
        return true;
    }
    if (json_object_get(json, "timezone")) {
        return fail_field(error, "sharing.interactive", "timezone", "is set as sharing.timezone");
    }
    if (json_object_get(json, "periods") && !sharing->zone) {
        return fail_field(error, "sharing", "timezone", "is required with interactive.periods");
    }
    json_auto_t *filled = json_pack("{si}", share.name, 0);
    json_object_update(filled, (json_t *)json);
    sharing->interactive =
        timetable_new(filled, &share, sharing->zone, "sharing.interactive", error);
    return sharing->interactive != NULL;
}

Sharing *sharing_from_json(const json_t *json, const Fleet *fleet, GTimeZone *zone, GError **error)
{
    SharingEntry entry = {.sharing = default_sharing};
    bool decoded = codec_decode(sharing_fields, json, "sharing", &entry, error);
    g_autoptr(Sharing) sharing = g_memdup2(&entry.sharing, sizeof(Sharing));
    sharing->zone = zone ? g_time_zone_ref(zone) : NULL;
    sharing->projects_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    decoded = decoded && add_projects(sharing, entry.projects, error) &&
              add_interactive(sharing, entry.interactive, error) &&
              add_reservations(sharing, fleet, entry.reservations, error);
    codec_clear(sharing_fields, &entry);
    return decoded ? g_steal_pointer(&sharing) : NULL;
}

void sharing_free(Sharing *sharing)
{
    if (!sharing) {
        return;
    }
    for (int i = 0; i < sharing->project_count; i++) {
        g_free(sharing->projects[i].name);
    }
    for (int i = 0; i < sharing->reservation_count; i++) {
        reservation_clear(&sharing->reservations[i]);
    }
    g_clear_pointer(&sharing->zone, g_time_zone_unref);
    timetable_free(sharing->interactive);
    g_hash_table_unref(sharing->projects_by_name);
    g_free(sharing->projects);
    g_free(sharing->reservations);
    g_free(sharing);
}

const Sharing *fleet_sharing(const Fleet *fleet)
{
    return fleet->sharing ? fleet->sharing : &default_sharing;
}

int sharing_find_project(const Sharing *sharing, const char *name)
{
    const Project *project = name && sharing->project_count > 0
                                 ? g_hash_table_lookup(sharing->projects_by_name, name)
                                 : NULL;
    return project ? (int)(project - sharing->projects) : NO_INDEX;
}

const Project *sharing_project(const Sharing *sharing, const char *name)
{
    int index = sharing_find_project(sharing, name);
    return index == NO_INDEX ? &default_project : &sharing->projects[index];
}

const Reservation *sharing_find_reservation(const Sharing *sharing, const char *name)
{
    for (int i = 0; i < sharing->reservation_count; i++) {
        if (g_str_equal(sharing->reservations[i].name, name)) {
            return &sharing->reservations[i];
        }
    }
    return NULL;
}

json_t *project_to_json(const Project *project)
{
    json_auto_t *budget = codec_encode(use_fields, &project->budget);
    json_t *json = codec_encode(project_fields, &(ProjectEntry){*project, budget});
    if (project->max_cores == 0) {
        json_object_set_new(json, "max_cores", json_null());
    }
    if (project->max_jobs == 0) {
        json_object_set_new(json, "max_jobs", json_null());
    }
    return json;
}

int project_interactive_cores(const Project *project, const Fleet *fleet)
{
    if (!isnan(project->max_interactive_cores)) {
        return (int)project->max_interactive_cores;
    }
    int host_cores = 0;
    for (int pool = 0; pool < fleet->pool_count; pool++) {
        host_cores = MAX(host_cores, fleet->pools[pool].model->cores);
    }
    return host_cores;
}

/* No submitter is to change the rules for the others, or take the whole interactive share. */
static bool check_claims(const Fleet *fleet, const Project *project, const JobSpec *spec,
                         GError **error)
{
    if (spec->priority != 0 && !fleet->sharing && fleet->use == FLEET_SERVED) {
        return fail_field(
            error, "", "priority",
            "jobs are served as they come, since the configuration has no sharing section");
    }
    if (!spec->interactive || !fleet_sharing(fleet)->interactive) {
        return true;
    }
    int most_cores = project_interactive_cores(project, fleet);
    return (int64_t)spec->tasks * spec->cores_per_task <= most_cores ||
           fail_field(error, "", "interactive", "the project's max_interactive_cores is %d",
                      most_cores);
}

bool sharing_admits(const Fleet *fleet, const JobSpec *spec, GError **error)
{
    const Sharing *sharing = fleet_sharing(fleet);
    const Project *project = sharing_project(sharing, spec->project);
    if (!check_claims(fleet, project, spec, error)) {
        return false;
    }
    if (project->max_cores > 0 &&
        (int64_t)spec->tasks * spec->cores_per_task > project->max_cores) {
        return fail_field(error, "", "tasks", "the project %s may use only %d cores at once",
                          project->name, project->max_cores);
    }
    if (!spec->reservation || fleet->use == FLEET_SERVED) {
        return true;
    }
    const Reservation *reservation = sharing_find_reservation(sharing, spec->reservation);
    return reservation
               ? reservation_admits(reservation, spec, error)
               : fail_field(error, "", "reservation", "none is named \"%s\"", spec->reservation);
}
