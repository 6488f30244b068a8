/* What the core's own files share. */
#pragma once

#include "controller/core/core.h"
#include "controller/core/ledger.h"
#include "controller/scheduler/planner.h"

/* An open job, with all that the core keeps about it. */
typedef struct {
    Job *job;
    Ticket ticket;
    Account *account;
    HeapNode time_limit;
    bool in_output;
    bool cancel_wanted;
} OpenJob;

struct Core {
    const Fleet *fleet;
    Time now;
    Planner *planner;
    Ledger *ledger;
    GHashTable *jobs; /* OpenJob, by id */
    Heap time_limits;
    CoreOutput output;
    GPtrArray *changed; /* OpenJob, as in output.jobs */
    GPtrArray *retries; /* OpenJob: to be placed again once the output is stored */
};

/* lifecycle.c: a job's way from queued to a final state. */
OpenJob *lifecycle_open(Core *core, Job *job);
void lifecycle_restore(Core *core, Job *job);
void lifecycle_cancel(Core *core, OpenJob *open);
void lifecycle_attempt_event(Core *core, OpenJob *open, const Event *event);
void lifecycle_enforce_time_limits(Core *core);
PlannerListener lifecycle_listener(Core *core, bool explains);
void open_job_free(void *open);
