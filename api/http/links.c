/* /v1/links and /v1/stores: where files lie, and how they travel. */
#include "sql/links.h"

#include "api/http/data.h"

static json_t *link_to_json(const Fleet *fleet, Bandwidths *bandwidths, SitePair pair)
{
    const Link *link = network_link(fleet->network, pair.from, pair.to);
    const LinkHistory *history = bandwidths_history(bandwidths, fleet, pair);
    return json_pack("{ss ss sf sf so sI so sf sf sf}", "from", fleet->sites[pair.from].name, "to",
                     fleet->sites[pair.to].name, "gbit_per_s",
                     bandwidth_gbit_per_s(bandwidths, fleet, pair), "configured_gbit_per_s",
                     bandwidth_configured_gbit_per_s(fleet, pair), "learned_gbit_per_s",
                     number_to_json(bandwidth_learned_gbit_per_s(bandwidths, fleet, pair)),
                     "transfers", (json_int_t)history->transfers, "measured",
                     time_to_json(history->transfers ? history->measured : TIME_NEVER),
                     "latency_ms", link->latency_ms, "egress_price_per_gb",
                     link->egress_price_per_gb, "energy_kwh_per_gb", link->energy_kwh_per_gb);
}

bool get_links(Request *request, GError **error)
{
    const Fleet *fleet = request->fleet;
    Bandwidths bandwidths;
    if (!request_no_query(request, error) ||
        !links_read(request->database, fleet, &bandwidths, error)) {
        return false;
    }
    json_t *links = json_array();
    for (int from = 0; from < fleet->site_count; from++) {
        for (int to = 0; to < fleet->site_count; to++) {
            json_array_append_new(links, link_to_json(fleet, &bandwidths, (SitePair){from, to}));
        }
    }
    g_free(bandwidths.links);
    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{so ss}", "links", links, "currency", fleet->currency));
}

static bool caller_may_use(const Caller *caller, const Store *store)
{
    for (char **project = caller->projects; project && *project; project++) {
        if (store_admits(store, *project)) {
            return true;
        }
    }
    return !caller->projects;
}

bool get_stores(Request *request, GError **error)
{
    if (!request_no_query(request, error)) {
        return false;
    }
    const DataSettings *data = request->fleet->data;
    json_t *stores = json_array();
    for (int i = 0; i < data->store_count; i++) {
        const Store *store = &data->stores[i];
        if (caller_may_use(request->caller, store)) {
            json_array_append_new(stores, json_pack("{ss ss sb sf}", "name", store->name, "site",
                                                    store->site_name, "writable", store->writable,
                                                    "file_limit_gib", store->file_limit_gib));
        }
    }
    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{so ss si sf si}", "stores", stores, "api_site",
                                request->fleet->sites[data->api_site].name, "file_limit_bytes",
                                API_FILE_LIMIT_BYTES, "project_limit_gib", data->project_limit_gib,
                                "keep_s", data->keep_s));
}
