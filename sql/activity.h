/* What the sites are doing, have done and are planned to do. */
#pragma once

#include "models/fleet.h"
#include "sql/ledger.h"

typedef struct {
    Time from;
    Time to;
    const char *projects; /* with commas between; NULL for all */
    int limit;
} ActivityQuery;

/* Jobs' IT energy, by site and then by hour of the period. */
typedef struct {
    int hours;
    double *used_j;    /* as in the ledger */
    double *planned_j; /* from where the ledger ends */
    Tally labels;      /* of what was used */
} Load;

/* The period is of whole hours. `load` needs load_clear whatever the result. */
bool activity_read_load(Database *database, const Fleet *fleet, const ActivityQuery *asked,
                        Load *load, GError **error);
void load_clear(Load *load);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Load, load_clear)

/* The last `limit` runs that ended in the period, and the first `limit` that are open or planned
 * and begin before its end. `truncated` tells whether there are more of either. */
json_t *activity_read_runs(Database *database, const ActivityQuery *asked, bool *truncated,
                           GError **error);

typedef struct {
    double busy_cores;   /* of jobs and web VMs */
    double scaled_cores; /* the same, each by what its frequency does to its power */
    double reported_w;   /* NAN unless the host has reported lately */
    bool is_measured;
    bool is_asleep;
} HostUse;

/* One for each of the fleet's hosts. */
HostUse *activity_read_hosts(Database *database, const Fleet *fleet, GError **error);
