/* How fast one file moves from site to site: as configured, until real transfers tell better. */
#pragma once

#include "models/fleet.h"

/* Smaller transfers show the delay of a path, and not its bandwidth. */
#define BANDWIDTH_SAMPLE_MIN_BYTES (1024 * 1024)

/* A link that was slow once is avoided, and so never measured again, unless it is forgiven. */
#define BANDWIDTH_MEMORY_S (7 * DAY_S)

typedef struct {
    int from;
    int to; /* may be the same site */
} SitePair;

/* Sums in which older transfers count for less. All zero before the first. */
typedef struct {
    double size_bytes;
    double duration_s;
    int64_t transfers;
    Time measured; /* last */
} LinkHistory;

/* What has been learned by `now`. */
typedef struct {
    LinkHistory *links; /* site by site; NULL while nothing has been */
    Time now;
} Bandwidths;

/* Makes the table if there is none. */
LinkHistory *bandwidths_history(Bandwidths *bandwidths, const Fleet *fleet, SitePair pair);

/* False if the transfer is too small to learn from. */
bool bandwidths_learn(Bandwidths *bandwidths, const Fleet *fleet, SitePair pair, double size_bytes,
                      double duration_s);

/* That of the link, or of a host if it is less. */
double bandwidth_configured_gbit_per_s(const Fleet *fleet, SitePair pair);

/* NAN if there is no recent transfer. `bandwidths` may be NULL. */
double bandwidth_learned_gbit_per_s(const Bandwidths *bandwidths, const Fleet *fleet,
                                    SitePair pair);

/* The learned one, or else the configured one. */
double bandwidth_gbit_per_s(const Bandwidths *bandwidths, const Fleet *fleet, SitePair pair);
