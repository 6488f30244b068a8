/* What two hosts drew while a VM moved between them, gathered from their readings. */
#pragma once

#include "controller/metering/migration_power.h"
#include "models/host_reading.h"

typedef struct {
    int host;
    MigrationEnd drawn;
    Time read_until;
    bool is_done;
} WatchedEnd;

typedef struct {
    int migration;
    Time ended;         /* TIME_NEVER until it has succeeded */
    double estimated_j; /* by the uncorrected model, once it has */
    WatchedEnd ends[2];
} MoveWatch;

/* `before_w` is the host's measured power in its last reading, which ended at `read_until`. */
WatchedEnd watched_end_of(int host, double before_w, Time read_until);

/* Takes any host's next reading. True once both ends have been read to the end of the move; one
 * with a gap or without a measurement has an unknown `during_j`. */
bool move_watch_observe(MoveWatch *watch, int host, const HostReading *reading, int64_t measured_j);
