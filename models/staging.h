/* What it takes to move a job's files, for planners, simulated hosts and the ledger alike. A task's
 * files move one after another, and the tasks' copies of an input side by side. */
#pragma once

#include "models/bandwidth.h"
#include "models/job_spec.h"

typedef struct {
    double duration_s;
    double size_bytes; /* of all copies */
    double energy_j;   /* of the wide-area network */
    double egress_cost;
} Staging;

/* A job at a site. */
typedef struct {
    const Fleet *fleet;
    const JobSpec *spec;
    int site;
    const Bandwidths *bandwidths; /* NULL for the configured ones */
} Stage;

static inline bool staging_is_needed(const JobSpec *spec)
{
    return job_file_count(spec->data, DIRECTION_INPUT) ||
           job_file_count(spec->data, DIRECTION_OUTPUT);
}

SitePair staging_route(const Stage *stage, Direction direction, int index);

/* The energy and the price of so many bytes. It leaves the duration at zero. */
Staging staging_of_bytes(const Fleet *fleet, SitePair route, double size_bytes);

/* A file of unknown size counts as empty. */
Staging staging_of_file(const Stage *stage, Direction direction, int index);

/* The prolog or the epilog, in whole seconds. */
Staging staging_of_phase(const Stage *stage, Direction direction);

/* Both. */
Staging staging_of_job(const Stage *stage);

/* The time of both at the nearest allowed site, as configured; 0 if it is not planned for. */
double staging_least_s(const Fleet *fleet, const JobSpec *spec);
