/* A core with simulated hosts around it, for tests of jobs. It checks the hard rules after every
 * turn. */
#pragma once

#include "controller/core/core.h"
#include "models/driver.h"

#define WORLD_START 1893456000 /* a midnight */

typedef struct {
    Fleet *fleet;
    Core *core;
    Driver *driver;
    Time now;
    Time wakeup;
    Time settled_until;
    Time replan_s;  /* how long a replan takes */
    Replan *replan; /* under way */
    Time replan_done;
    bool hosts_are_silent; /* commands are dropped, and the test reports for the hosts */
    GArray *events;
    GArray *actual_s;  /* by job id - 1 */
    GPtrArray *stored; /* Job, as last recorded; by id - 1 */
    GArray *promises;  /* Time, by id - 1: what its first placement promised */
    GArray *entries;
    GArray *stretches;
    int starts;
    int stops;
} JobWorld;

/* Quotes may be written as '. Each signal is given as {'daily': [...]}. */
JobWorld *job_world_new(const char *fleet);
void job_world_free(JobWorld *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobWorld, job_world_free)

/* Submits in the next turn, and returns the id. A negative `actual_s` means the estimate. */
int job_world_submit(JobWorld *world, double actual_s, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A time this far from the start, to go into a job's JSON. */
TimeText job_world_time(Time offset_s);

void job_world_send(JobWorld *world, Event event);

/* Takes turns up to this far from the start. */
void job_world_run_until(JobWorld *world, Time offset_s);

/* Until every job has ended. */
void job_world_finish(JobWorld *world);

/* Loses the core and the driver, and this much later makes new ones from what was stored. */
void job_world_restart(JobWorld *world, Time outage_s);

const Job *job_world_job(const JobWorld *world, int id);

/* The ledger's sum for a job, or with id 0 for everything. */
Figures job_world_figures(const JobWorld *world, int id);
