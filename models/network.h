/* What lies between hosts, between sites, and between sites and users. Immutable once decoded.
 *
 *   network:
 *     host_gbit_per_s: 10
 *     links: [{between: [north, east], gbit_per_s: 2, latency_ms: 12, egress_price_per_gb: 0.02,
 *              energy_kwh_per_gb: 0.006, common_network: true}]
 *     user_latency_ms: {paris: {north: 31, east: 14}}
 */
#pragma once

#include "models/codec.h"

/* The same in both directions. */
typedef struct {
    double gbit_per_s;
    double latency_ms; /* of a round trip */
    double egress_price_per_gb;
    double energy_kwh_per_gb; /* used by the wide-area network */
    bool common_network;      /* a guest keeps its addresses at the other end */
} Link;

typedef struct Network Network;

/* `json` may be NULL, for the defaults. Sites are numbered as in the NULL-terminated list. */
Network *network_from_json(const json_t *json, const char *const *site_names, GError **error);
void network_free(Network *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Network, network_free)

double network_host_gbit_per_s(const Network *network);

/* Within a site the link is free, common and without a limit of its own. */
const Link *network_link(const Network *network, int from_site, int to_site);

bool network_has_location(const Network *network, const char *location);

/* INFINITY where none is declared, so that no limit is met by ignorance. */
double network_user_latency_ms(const Network *network, const char *location, int site);
