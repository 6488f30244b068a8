/* Pools that are shared with other people's jobs, under a scheduler of their own. */
#pragma once

#include "controller/scheduler/planner.h"

/* The cluster has `cores` in service. `loads` are ForeignLoad, the waiting ones in their order. */
void planner_set_foreign(Planner *planner, int pool, int cores, const GArray *loads);

/* A launched job has left the cluster's queue, so its run counts from `start`. */
void planner_note_dequeued(Planner *planner, Ticket *ticket, Time start, double frequency_ghz);

/* After planner_decide: launches the jobs that wait only for other people's. */
void foreign_join_queues(Planner *planner);
