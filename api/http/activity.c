#include <math.h>

#include "api/http/documents.h"
#include "api/http/handlers.h"
#include "api/http/page.h"
#include "api/http/sheet.h"
#include "sql/activity.h"

#define PERIOD_LIMIT_DAYS 31
#define RUNS_DEFAULT 500

// clang-format off
#define PERIOD_FIELDS {FIELD(ActivityQuery, from, FIELD_TIME)}, {FIELD(ActivityQuery, to, FIELD_TIME)}
// clang-format on

static const Field load_fields[] = {PERIOD_FIELDS, {0}};
static const Field timeline_fields[] = {
    PERIOD_FIELDS,
    {FIELD(ActivityQuery, limit, FIELD_INT), .min = 1, .max = PAGE_LIMIT},
    {0},
};

/* By default the last day and the next. */
static bool read_query(const Request *request, const Field *fields, ActivityQuery *asked,
                       GError **error)
{
    *asked = (ActivityQuery){TIME_NEVER, TIME_NEVER, .limit = RUNS_DEFAULT};
    if (!request_query(request, fields, asked, error)) {
        return false;
    }
    Time now = wall_clock();
    asked->from = asked->from == TIME_NEVER ? MIN(now, asked->to) - DAY_S : asked->from;
    asked->to = asked->to == TIME_NEVER ? MAX(now, asked->from) + DAY_S : asked->to;
    return (asked->from < asked->to &&
            asked->to - asked->from <= (Time)PERIOD_LIMIT_DAYS * DAY_S) ||
           fail_field(error, "", "to", "must be after from, and within %d days of it",
                      PERIOD_LIMIT_DAYS);
}

static void write_site_load(Sheet *sheet, const Load *load, int site, Time from)
{
    sheet_open(sheet, "series", '[');
    for (int hour = 0; hour < load->hours; hour++) {
        int index = site * load->hours + hour;
        sheet_open_row(sheet);
        sheet_time(sheet, "start", from + (Time)hour * HOUR_S);
        sheet_number(sheet, "used_w", load->used_j[index] / HOUR_S);
        sheet_number(sheet, "planned_w", load->planned_j[index] / HOUR_S);
        sheet_close_row(sheet);
    }
    sheet_close(sheet, ']');
}

static bool reply_load(Request *request, const ActivityQuery *asked, const Load *load)
{
    Sheet sheet;
    sheet_begin_reply(&sheet);
    sheet_time(&sheet, "from", asked->from);
    sheet_time(&sheet, "to", asked->to);
    sheet_sources(&sheet, &load->labels);
    sheet_open(&sheet, "sites", '[');
    for (int site = 0; site < request->fleet->site_count; site++) {
        sheet_open_row(&sheet);
        sheet_text(&sheet, "name", request->fleet->sites[site].name);
        write_site_load(&sheet, load, site, asked->from);
        sheet_close_row(&sheet);
    }
    sheet_close(&sheet, ']');
    return reply_sheet(request, MHD_HTTP_OK, &sheet);
}

bool get_load(Request *request, GError **error)
{
    ActivityQuery asked;
    if (!read_query(request, load_fields, &asked, error)) {
        return false;
    }
    g_autofree char *projects = caller_project_list(request->caller);
    asked = (ActivityQuery){time_floor(asked.from, HOUR_S), time_ceil(asked.to, HOUR_S),
                            .projects = projects};
    g_auto(Load) load;
    return activity_read_load(request->database, request->fleet, &asked, &load, error) &&
           reply_load(request, &asked, &load);
}

bool get_timeline(Request *request, GError **error)
{
    ActivityQuery asked;
    if (!read_query(request, timeline_fields, &asked, error)) {
        return false;
    }
    g_autofree char *projects = caller_project_list(request->caller);
    asked.projects = projects;
    bool truncated;
    json_t *runs = activity_read_runs(request->database, &asked, &truncated, error);
    return runs &&
           reply_json(request, MHD_HTTP_OK,
                      json_pack("{so so sb so}", "from", time_to_json(asked.from), "to",
                                time_to_json(asked.to), "truncated", truncated, "runs", runs));
}

static double modelled_power_w(const ServerModel *model, const HostUse *use)
{
    if (use->is_asleep) {
        return model->sleep_w;
    }
    double above_idle_w =
        server_power_w(model, MIN(use->busy_cores / model->cores, 1)) - server_idle_w(model);
    return server_idle_w(model) +
           (use->busy_cores > 0 ? above_idle_w * use->scaled_cores / use->busy_cores : 0);
}

static json_t *site_power_to_json(const Fleet *fleet, int index, const HostUse *uses)
{
    const Site *site = &fleet->sites[index];
    double it_w = 0;
    bool measured = false;
    bool modelled = false;
    bool simulated = false;
    for (const Pool *pool = &fleet->pools[site->first_pool];
         pool < &fleet->pools[site->first_pool + site->pool_count]; pool++) {
        for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
            const HostUse *use = &uses[host];
            it_w += isnan(use->reported_w) ? modelled_power_w(pool->model, use) : use->reported_w;
            measured |= use->is_measured;
            simulated |= pool->driver == DRIVER_SIMULATED;
            modelled |= !use->is_measured && pool->driver != DRIVER_SIMULATED;
        }
    }
    return json_pack("{ss sf sf sb sb sb}", "name", site->name, "it_power_w", it_w, "power_w",
                     cooling_at(site->cooling, wall_clock(), it_w).facility_w, "measured", measured,
                     "modelled", modelled, "simulated", simulated);
}

bool get_power(Request *request, GError **error)
{
    const Fleet *fleet = request->fleet;
    g_autofree HostUse *uses = request_no_query(request, error)
                                   ? activity_read_hosts(request->database, fleet, error)
                                   : NULL;
    if (!uses) {
        return false;
    }
    json_t *sites = json_array();
    for (int site = 0; site < fleet->site_count; site++) {
        json_array_append_new(sites, site_power_to_json(fleet, site, uses));
    }
    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{so so}", "time", time_to_json(wall_clock()), "sites", sites));
}
