#include "models/network.h"

#include <math.h>
#include <string.h>

#define BANDWIDTH_MIN_GBIT_PER_S 1e-3
#define BANDWIDTH_MAX_GBIT_PER_S 1e5
#define LATENCY_LIMIT_MS 1e5

struct Network {
    double host_gbit_per_s;
    int site_count;
    Link *links;           /* site by site */
    GHashTable *locations; /* name to an array of milliseconds, by site */
};

typedef struct {
    double host_gbit_per_s;
    json_t *links;
    json_t *user_latency_ms;
} Document;

static const Field document_fields[] = {
    {FIELD(Document, host_gbit_per_s, FIELD_NUMBER), .min = BANDWIDTH_MIN_GBIT_PER_S,
     .max = BANDWIDTH_MAX_GBIT_PER_S},
    {FIELD(Document, links, FIELD_ARRAY)},
    {FIELD(Document, user_latency_ms, FIELD_OBJECT)},
    {0},
};

typedef struct {
    Link link;
    char **between;
} LinkEntry;

static const Field link_fields[] = {
    {FIELD(LinkEntry, between, FIELD_TEXTS), .required = true},
    {FIELD(Link, gbit_per_s, FIELD_NUMBER), .min = BANDWIDTH_MIN_GBIT_PER_S,
     .max = BANDWIDTH_MAX_GBIT_PER_S},
    {FIELD(Link, latency_ms, FIELD_NUMBER), .max = LATENCY_LIMIT_MS},
    {FIELD(Link, egress_price_per_gb, FIELD_NUMBER), .max = 1e9},
    {FIELD(Link, energy_kwh_per_gb, FIELD_NUMBER), .max = 1e3},
    {FIELD(Link, common_network, FIELD_BOOL)},
    {0},
};

static const Link local_link = {.gbit_per_s = INFINITY, .common_network = true};
static const Link default_link = {.gbit_per_s = 10};

static bool find_site(const char *const *site_names, const char *name, const char *path, int *site,
                      GError **error)
{
    for (*site = 0; site_names[*site]; ++*site) {
        if (strcmp(site_names[*site], name) == 0) {
            return true;
        }
    }
    return fail_field(error, path, "", "\"%s\" is not a site", name);
}

static bool add_link(Network *network, const json_t *json, const char *const *site_names,
                     const char *path, bool *declared, GError **error)
{
    LinkEntry entry = {.link = default_link};
    bool decoded = codec_decode(link_fields, json, path, &entry, error);
    g_auto(GStrv) between = entry.between;
    if (!decoded) {
        return false;
    }
    if (g_strv_length(between) != 2 || strcmp(between[0], between[1]) == 0) {
        return fail_field(error, path, "between", "must name two different sites");
    }
    int one;
    int other;
    if (!find_site(site_names, between[0], path, &one, error) ||
        !find_site(site_names, between[1], path, &other, error)) {
        return false;
    }
    int there = one * network->site_count + other;
    int back = other * network->site_count + one;
    if (declared[there]) {
        return fail_field(error, path, "between", "another link joins these sites");
    }
    declared[there] = declared[back] = true;
    network->links[there] = network->links[back] = entry.link;
    return true;
}

static bool add_links(Network *network, const json_t *links, const char *const *site_names,
                      GError **error)
{
    int count = network->site_count;
    network->links = g_new(Link, count * count);
    for (int pair = 0; pair < count * count; pair++) {
        network->links[pair] = pair / count == pair % count ? local_link : default_link;
    }
    g_autofree bool *declared = g_new0(bool, (count * count));
    for (size_t i = 0; i < json_array_size(links); i++) {
        g_autofree char *path = g_strdup_printf("network.links[%zu]", i);
        if (!add_link(network, json_array_get(links, i), site_names, path, declared, error)) {
            return false;
        }
    }
    return true;
}

/* The sites' names make the table of fields, so the codec checks keys and values alike. */
static bool add_locations(Network *network, json_t *locations, const char *const *site_names,
                          GError **error)
{
    g_autofree Field *fields = g_new0(Field, network->site_count + 1);
    for (int site = 0; site < network->site_count; site++) {
        fields[site] =
            (Field){site_names[site], site * sizeof(double), FIELD_NUMBER, .max = LATENCY_LIMIT_MS};
    }
    const char *name;
    json_t *json;
    json_object_foreach (locations, name, json) {
        double *latencies_ms = g_new(double, network->site_count);
        g_hash_table_insert(network->locations, g_strdup(name), latencies_ms);
        for (int site = 0; site < network->site_count; site++) {
            latencies_ms[site] = INFINITY;
        }
        g_autofree char *path = g_strconcat("network.user_latency_ms.", name, NULL);
        if (!codec_decode(fields, json, path, latencies_ms, error)) {
            return false;
        }
    }
    return true;
}

Network *network_from_json(const json_t *json, const char *const *site_names, GError **error)
{
    g_autoptr(Network) network = g_new0(Network, 1);
    network->site_count = (int)g_strv_length((char **)site_names);
    network->locations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Document document = {.host_gbit_per_s = 1};
    bool built = (!json || codec_decode(document_fields, json, "network", &document, error)) &&
                 add_links(network, document.links, site_names, error) &&
                 add_locations(network, document.user_latency_ms, site_names, error);
    network->host_gbit_per_s = document.host_gbit_per_s;
    codec_clear(document_fields, &document);
    return built ? g_steal_pointer(&network) : NULL;
}

void network_free(Network *network)
{
    if (network) {
        g_hash_table_unref(network->locations);
        g_free(network->links);
        g_free(network);
    }
}

double network_host_gbit_per_s(const Network *network)
{
    return network->host_gbit_per_s;
}

const Link *network_link(const Network *network, int from_site, int to_site)
{
    return &network->links[from_site * network->site_count + to_site];
}

bool network_has_location(const Network *network, const char *location)
{
    return g_hash_table_contains(network->locations, location);
}

double network_user_latency_ms(const Network *network, const char *location, int site)
{
    const double *latencies_ms = g_hash_table_lookup(network->locations, location);
    return latencies_ms ? latencies_ms[site] : INFINITY;
}
