/* A site's `reporting`: the factors and contracts of its Scope 2 inventory. They are apart from the
 * signal that schedulers follow, and are applied when a report is made. */
#pragma once

#include "models/codec.h"
#include "models/provenance.h"
#include "models/series.h"

/* g/kWh, as a signal or by calendar year. */
typedef struct {
    json_t *source; /* as configured; NULL if it is not */
    Series *series; /* set by the file loader, unless it is yearly */
    GArray *years;  /* SeriesPoint, in order; or NULL */
    CarbonBasis basis;
    bool synthetic;
} Factor;

/* A supply contract or a lot of certificates. */
typedef struct {
    char *name;
    char *from;
    char *to;
    double share_ratio; /* of each hour's grid energy */
    double energy_mwh;  /* the most that it covers in all; INFINITY for no limit */
    double g_per_kwh;
    Time start;
    Time end;
} Contract;

/* Immutable once loaded, and counted. */
typedef struct Reporting {
    char *timezone;
    Factor location;
    Factor residual_mix;
    json_t *contracts_source;
    GArray *contracts; /* Contract, in the order in which they are used */
} Reporting;

/* Decodes all but the factors that are signals. `zone` is where days and years begin. */
Reporting *reporting_from_json(const json_t *json, GTimeZone *zone, const char *path,
                               GError **error);
Reporting *reporting_share(Reporting *reporting);
void reporting_free(Reporting *reporting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reporting, reporting_free)

/* The mean over the hour from `start`. A year that is not listed has the last one before it, or
 * else the first, as an estimate. */
SeriesPoint factor_in_hour(const Factor *factor, Time start);
