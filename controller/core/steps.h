/* Holds back the jobs that wait for others or for their turn in an array, so that the planner
 * hears of each only when it can run, and then with its share of the deadline. */
#pragma once

#include "controller/core/core.h"
#include "models/workflow.h"

/* The open steps of one cohort. */
typedef struct {
    Cohort *cohort;
    char *project;       /* of its steps, or NULL */
    GArray *waiting;     /* int64_t: the ids of its steps, in order of arrival */
    guint next;          /* those before this are released or over */
    guint told;          /* those before this have been told what they now wait for */
    int open;            /* steps that are not over */
    int released;        /* of those */
    int unmet;           /* parents that have not succeeded */
    Time ready;          /* the last end among those that have */
    char *reason;        /* why its steps wait for their parents, or why they are cancelled */
    bool is_doomed;      /* a parent failed or was cancelled */
    bool is_stirred;     /* it is in the queue of that name */
    StepTiming pressure; /* the hardest that its steps have put on its parents */
} Latch;

typedef struct {
    GHashTable *latches;  /* Latch, by its cohort's id */
    GHashTable *watchers; /* by the id of the job that they wait for */
    GQueue stirred;       /* the Latches that may have a step to release or cancel */
    Pace pace;
} Steps;

/* steps.c */
void steps_init(Steps *steps, const Fleet *fleet);
void steps_clear(Steps *steps);

/* Takes in an open job that has a step. One that was restored with a slot or a run counts as
 * released, and is left for the caller to give to the planner. */
void steps_enter(Core *core, Job *job);

/* Acts on the jobs that have ended in this turn, and releases what is ready. True if any was. */
bool steps_advance(Core *core);

/* step_deadlines.c */

/* Gives a job that the planner does not hold the demand of a step that may now start. */
void step_renew_demand(Core *core, const Job *job);

/* Hurries the jobs that a new step waits for, if they were submitted without knowing of it. */
void step_press_ancestors(Core *core, const Job *job);
