/* What the world tells the core. */
#pragma once

#include "models/carbon_policy.h"
#include "models/job.h"

typedef enum {
    EVENT_JOB_SUBMITTED,   /* job: the core takes it over */
    EVENT_JOB_CANCELLED,   /* job_id */
    EVENT_ATTEMPT_STARTED, /* job_id, attempt, time: its command is running */
    EVENT_ATTEMPT_EXITED,  /* job_id, attempt, time, outcome, exit_code, message */
    EVENT_ATTEMPT_GONE,    /* job_id, attempt: nothing of it is left on any host */
    EVENT_HOST_UP,         /* host */
    EVENT_HOST_DOWN,       /* host, message: it gets no new work */
    EVENT_POLICY_CHANGED,  /* policy: the core takes it over; period_carbon_g */
    EVENT_PLAN_READY,      /* replan: the core takes it back */
} EventKind;

/* Events may be repeated or come late: the core ignores those that no longer apply. */
typedef struct {
    EventKind kind;
    int64_t job_id;
    int attempt;
    Time time; /* when it happened, which after a restart may be long ago */
    Outcome outcome;
    int exit_code;
    int host;
    const char *message; /* for people; borrowed for the call, and may be NULL */
    Job *job;
    CarbonPolicy *policy;
    double period_carbon_g; /* in the ledger so far for the policy's current budget period */
    struct Replan *replan;
} Event;
