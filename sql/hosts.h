/* How the hosts stand, as the leader last heard. */
#pragma once

#include "models/event.h"
#include "sql/database.h"

/* The message of a host that a new leader has yet to hear of. */
#define HOST_CONNECTING "connecting"

typedef struct {
    bool up;
    bool is_resting; /* put to sleep, or on its way there or back */
    char *message;
    Time since; /* TIME_NEVER if nothing is known */
    int busy_cores;
} HostStatus;

/* Starts afresh, as a new core does: simulated hosts are up, and the others not heard from. */
bool hosts_reset(Database *database, const Fleet *fleet, Time now, GError **error);

/* Stores the EVENT_HOST_UP and EVENT_HOST_DOWN among `events`. */
bool hosts_save(Database *database, const Fleet *fleet, const GArray *events, Time now,
                GError **error);

/* A HostStatus for each of the fleet's hosts. With `only`, the others' mean nothing. */
GArray *hosts_read(Database *database, const Fleet *fleet, const Host *only, GError **error);

/* An object for each of these hosts: `power`, `power_error`, `drained` and `staying` from its
 * HostRecord, the names of the `vms` that take room on it, and the ids of its open `migrations`. */
json_t *hosts_read_tenancies(Database *database, const Host *hosts, int count, GError **error);
