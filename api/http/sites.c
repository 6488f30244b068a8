#include "api/http/sites.h"

#include "api/http/documents.h"
#include "api/http/feeds.h"
#include "api/http/handlers.h"
#include "sql/hosts.h"

static json_t *signal_to_json(const Signal *signal, const char *unit_key, Time now)
{
    SeriesPoint point = series_at(signal->series, now);
    return json_pack("{so sb sb}", unit_key, number_to_json(point.value), "synthetic",
                     signal->synthetic, "estimated", point.estimated);
}

static double pue_at(const Site *site, Time now, double it_w)
{
    CoolingState state = cooling_at(site->cooling, now, it_w);
    return cooling_plant(site->cooling) && it_w > 0 ? state.facility_w / it_w : state.marginal_pue;
}

static json_t *site_to_json(const Fleet *fleet, const Site *site, const GArray *statuses, Time now)
{
    int hosts = 0;
    int hosts_up = 0;
    int hosts_down = 0;
    int busy_cores = 0;
    double it_w = 0;
    for (int index = 0; index < site->pool_count; index++) {
        const Pool *pool = &fleet->pools[site->first_pool + index];
        for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
            const HostStatus *status = &g_array_index(statuses, HostStatus, host);
            hosts++;
            hosts_up += status->up;
            hosts_down += !status->up && !status->is_resting;
            busy_cores += status->busy_cores;
            it_w += server_power_w(pool->model, (double)status->busy_cores / pool->model->cores);
        }
    }
    bool estimated = series_at(site->carbon.series, now).estimated ||
                     series_at(site->price.series, now).estimated;
    json_t *json = json_object();
    put(json, "name", json_string(site->name));
    put(json, "carbon", signal_to_json(&site->carbon, "g_per_kwh", now));
    put_carbon_kind(json_object_get(json, "carbon"), &site->carbon.provenance);
    put(json, "price", signal_to_json(&site->price, "per_mwh", now));
    put(json, "synthetic", json_boolean(site_is_synthetic(site)));
    put(json, "estimated", json_boolean(estimated));
    put(json, "pue", number_to_json(pue_at(site, now, it_w)));
    put(json, "cores", json_integer(site->cores));
    put(json, "busy_cores", json_integer(busy_cores));
    put(json, "hosts", json_integer(hosts));
    put(json, "hosts_up", json_integer(hosts_up));
    put(json, "hosts_down", json_integer(hosts_down));
    put(json, "feeds", json_array());
    return json;
}

json_t *read_sites(const Request *request, GError **error)
{
    g_autoptr(GArray) statuses = hosts_read(request->database, request->fleet, NULL, error);
    json_auto_t *feeds = statuses ? read_feeds(request, error) : NULL;
    if (!feeds) {
        return NULL;
    }
    const Fleet *fleet = request->fleet;
    Time now = wall_clock();
    json_t *sites = json_array();
    for (const Site *site = fleet->sites; site < fleet->sites + fleet->site_count; site++) {
        json_array_append_new(sites, site_to_json(fleet, site, statuses, now));
    }
    size_t index;
    json_t *feed;
    json_array_foreach (feeds, index, feed) {
        json_t *site = json_array_get(sites, fleet_find_site(fleet, text_in(feed, "site")));
        json_array_append(json_object_get(site, "feeds"), feed);
    }
    return sites;
}

bool get_sites(Request *request, GError **error)
{
    json_t *sites = request_no_query(request, error) ? read_sites(request, error) : NULL;
    return sites && reply_json(request, MHD_HTTP_OK,
                               json_pack("{so ss so}", "time", time_to_json(wall_clock()),
                                         "currency", request->fleet->currency, "sites", sites));
}
