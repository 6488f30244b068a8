/* The planner's part in jobs that change course after they have started. Such a job's ticket holds
 * its present leg, and its later legs are booked beside it, on the same hosts. */
#pragma once

#include "controller/scheduler/planner.h"

/* Where and how fast it runs or next will, until the end of its last leg. */
Placement ticket_placement(const Ticket *ticket);

/* That of its present leg, or the one that it is to start at. */
Size ticket_size(const Ticket *ticket);

/* The most cores that a task of a job which is being launched may come to use. */
int ticket_vcpus(const Ticket *ticket, const Fleet *fleet);

/* Adds a waiting job's chosen size to its explanation. */
void ticket_explain_size(const Ticket *ticket, json_t *explanation);

/* Frees what a ticket holds, its demand included. */
void ticket_clear(Ticket *ticket);

/* Its command has started, or the change that the listener was asked for is over. The job already
 * says how it stands. */
void planner_note_change(Planner *planner, Ticket *ticket, bool failed);

/* Has a running job saved now, to be resumed when its hosts have room. False if it cannot be. */
bool planner_suspend(Planner *planner, Ticket *ticket);

/* A running job runs at the top frequency from now on, whatever was planned. */
void planner_speed_up(Planner *planner, Ticket *ticket);
