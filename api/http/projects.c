#include "api/http/documents.h"
#include "api/http/handlers.h"
#include "models/standing.h"
#include "sql/standings.h"

static bool gather(const Request *request, json_t *counts, Standings *standings, GError **error)
{
    const Sharing *sharing = standings->sharing;
    json_auto_t *rows = standings_read(request->database, STANDING_PROJECT, error);
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        if (!standing_from_json(json_object_get(row, "record"), sharing,
                                standings_get(standings, text_in(row, "name")), error)) {
            return false;
        }
    }
    for (int i = 0; i < sharing->project_count; i++) {
        standings_get(standings, sharing->projects[i].name);
    }
    const char *name;
    json_object_foreach (counts, name, row) {
        standings_get(standings, name);
    }
    return rows != NULL;
}

static json_t *describe(const Standing *standing, json_t *counts)
{
    json_t *json = json_pack("{ss? si si si}", "name", *standing->name ? standing->name : NULL,
                             "waiting_jobs", 0, "running_jobs", 0, "running_cores", 0);
    json_object_update(json, json_object_get(counts, standing->name));
    json_object_update_new(json, project_to_json(standing->project));
    put(json, "period_start", time_to_json(standing->period.start));
    put(json, "period_end", time_to_json(standing->period.end));
    put(json, "used", codec_encode(use_fields, &standing->used));
    put(json, "recent_core_hours", number_to_json(standing->recent_core_hours));
    return json;
}

/* Those that the caller may see, by name. Only the jobs of `counted` are counted. */
static json_t *list_projects(const Request *request, const char *counted, GError **error)
{
    json_auto_t *counts = request_no_query(request, error)
                              ? standings_count_jobs(request->database, counted, error)
                              : NULL;
    g_auto(Standings) standings;
    standings_init(&standings, fleet_sharing(request->fleet));
    if (!counts || !gather(request, counts, &standings, error)) {
        return NULL;
    }
    json_t *list = json_array();
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(standings.by_name), (GCompareFunc)g_strcmp0);
    for (const GList *link = names; link; link = link->next) {
        Standing *standing = standings_get(&standings, link->data);
        standing_set_time(standing, standings.sharing, wall_clock());
        if (caller_sees_project(request->caller, *standing->name ? standing->name : NULL)) {
            json_array_append_new(list, describe(standing, counts));
        }
    }
    return list;
}

bool get_projects(Request *request, GError **error)
{
    g_autofree char *visible = caller_project_list(request->caller);
    json_t *list = list_projects(request, visible, error);
    return list &&
           reply_json(request, MHD_HTTP_OK,
                      json_pack("{so ss}", "projects", list, "currency", request->fleet->currency));
}

bool get_project(Request *request, GError **error)
{
    json_auto_t *list = list_projects(request, request->name, error);
    size_t index;
    json_t *project;
    json_array_foreach (list, index, project) {
        if (g_strcmp0(text_in(project, "name"), request->name) == 0) {
            return reply_json(request, MHD_HTTP_OK, json_incref(project));
        }
    }
    return list && fail(error, ERROR_NOT_FOUND, "no project is named \"%s\"", request->name);
}
