/* Hosts' reports on their way to the leader, what it keeps of each host, and what it orders. */
#pragma once

#include "models/fleet.h"
#include "models/host_orders.h"
#include "sql/query.h"

/* For the API. */

typedef struct {
    const char *host;
    const char *body; /* a valid report */
    HostOrders *orders;
} Delivery;

/* Names the domain of a task. The caller frees the text. */
typedef char *(*TaskNamer)(const char *installation, int64_t job_id, int attempt, int rank);

/* Commits the reports in one statement, and adds to the orders of each. */
bool reports_deliver(Database *database, const Delivery *deliveries, size_t count, Time received,
                     TaskNamer namer, GError **error);

/* What is known of the hosts' meters and agents, in their order: an object each, or null. */
json_t *reports_describe(Database *database, const Host *hosts, int count, GError **error);

/* For the leader. */

/* Deletes the oldest, up to a bound on their number and size, and gives their `host`, `received`
 * and `body`, and whether `more` wait. */
PGresult *reports_take(Database *database, GError **error);

typedef struct {
    Time agent_heard; /* TIME_NEVER if only a meter has reported */
    double clock_skew_s;
    bool sets_frequency;
    char *findings; /* JSON; owned */
    Time read_until;
    double power_w;
    double measured_share;
    double package_limit_w; /* as ordered, or NAN */
} HostMeterStatus;

/* The columns are a HostMeterStatus, `name` and `account`. */
PGresult *host_meters_read(Database *database, GError **error);
HostMeterStatus row_host_meter(Row row);

void host_meters_add(Batch *batch, const char *name, const HostMeterStatus *status,
                     const json_t *account);
bool host_meters_save(Database *database, Batch *batch, GError **error);

/* Brings the orders in line with `jobs` (const Job *), but for the set `withdrawn`. */
bool host_tasks_save(Database *database, const Fleet *fleet, const GPtrArray *jobs,
                     GHashTable *withdrawn, GError **error);
