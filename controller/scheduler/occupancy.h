/* How many of each host's cores run jobs right now. */
#pragma once

#include "models/job.h"

typedef struct Occupancy Occupancy;

/* Every host starts down. */
Occupancy *occupancy_new(const Fleet *fleet);
void occupancy_free(Occupancy *occupancy);

/* The cores that jobs may use; none while it is down. */
void occupancy_set_cores(Occupancy *occupancy, int host, int cores);

int occupancy_busy_cores(const Occupancy *occupancy, int host);

/* A negative count gives cores back. */
void occupancy_take(Occupancy *occupancy, int host, int cores);

/* Spreads one-core tasks over a pool's free cores, filling hosts in use before it opens an empty
 * one. Appends to `shares`. The cores must be there. */
void occupancy_pick(const Occupancy *occupancy, int pool, int tasks, GArray *shares);
