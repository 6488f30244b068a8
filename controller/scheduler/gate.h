/* Sharing between projects. Once it has begun, arrivals wait at a gate in front of the scheduler,
 * which lets them in by priority and fair share, within budgets. Quotas, reservations and the
 * interactive share are caps on the timeline, so every plan keeps to them. */
#pragma once

#include "controller/scheduler/planner.h"
#include "models/standing.h"

/* Begins sharing, if it has not begun. */
void planner_begin_sharing(Planner *planner);
bool planner_is_sharing(const Planner *planner);

Standings *planner_standings(Planner *planner);

/* Counts what a job has used from `time` on. */
void planner_note_use(Planner *planner, Ticket *ticket, const Use *use, Time time);

/* Reservation pointers, of those that have not been removed. Sharing must have begun. */
const GPtrArray *planner_reservations(const Planner *planner);

/* Takes over what `reservation` owns. */
void planner_add_reservation(Planner *planner, Reservation *reservation);

void planner_remove_reservation(Planner *planner, const Reservation *reservation);
