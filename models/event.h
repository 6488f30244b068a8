/* What the world tells the core. */
#pragma once

#include "models/carbon_policy.h"
#include "models/job.h"
#include "models/records.h"
#include "models/transfer.h"

typedef enum {
    EVENT_JOB_SUBMITTED,   /* job: the core takes it over */
    EVENT_JOB_CANCELLED,   /* job_id */
    EVENT_ATTEMPT_STARTED, /* job_id, attempt, time: its command is running */
    EVENT_ATTEMPT_EXITED,  /* job_id, attempt, time, outcome, exit_code, message */
    EVENT_ATTEMPT_GONE,    /* job_id, attempt, energy_j: nothing of it is left on any host */
    EVENT_HOST_UP,         /* host */
    EVENT_HOST_DOWN,       /* host, message: it gets no new work */
    EVENT_POLICY_CHANGED,  /* policy: the core takes it over; period_carbon_g */
    EVENT_SERIES_CHANGED,  /* the fleet's series have been replaced */
    EVENT_PLAN_READY,      /* replan: the core takes it back */
    /* host, inventory: after each HOST_UP, every policy.inventory_interval_s, and soon after a
     * domain starts, stops or moves. Never a partial list. A real host gets no work before its
     * first.
     */
    EVENT_INVENTORY,
    EVENT_MIGRATION_PROGRESS, /* migration, figures: about once a second */
    /* migration, time, arrived, figures. If it arrived: kept_disks. If not: message, never_again.
     * Only once it is certain where the VM is; until then the move holds its slot. */
    EVENT_MIGRATION_ENDED,
    EVENT_PURGE_ENDED,  /* migration, failed, message */
    EVENT_HOST_ASLEEP,  /* host: it is confirmed off */
    EVENT_HOST_AWAKE,   /* host: its hypervisor answers again */
    EVENT_POWER_FAILED, /* host, message: the sleep or wake that was asked for did not happen */
    EVENT_ROUND_READY,  /* round: the core takes it back */
    /* job_id, attempt: its command has succeeded, so its time limit no longer counts. */
    EVENT_EPILOG_BEGAN,
    EVENT_TRANSFER_ENDED, /* job_id, attempt, transfer: before the attempt's EXITED */
    /* job_id, attempt, change, time, failed, message: a save, resume or move is over. */
    EVENT_ATTEMPT_CHANGED,
    EVENT_HOST_FREQUENCY,  /* host, failed: whether its agent can set frequencies */
    EVENT_LEASE_LOST,      /* job_id, host: the job runs there at the host's own frequency */
    EVENT_ATTEMPT_PENDING, /* job_id, attempt, message: why a cluster has not started it */
    EVENT_CLUSTER_QUEUE,   /* host: the first of a pool; cores in service, loads */
} EventKind;

/* Events may be repeated or come late: the core ignores those that no longer apply. */
typedef struct {
    EventKind kind;
    int64_t job_id;
    int attempt;
    Time time; /* when it happened, which after a restart may be long ago */
    Outcome outcome;
    int exit_code;
    int change; /* the course's change_number */
    int host;
    const char *message; /* for people; borrowed for the call, and may be NULL */
    Job *job;
    CarbonPolicy *policy;
    double period_carbon_g; /* in the ledger so far for the policy's current budget period */
    struct Replan *replan;
    const Inventory *inventory; /* borrowed for the call */
    int migration;              /* its id */
    MigrationFigures figures;
    bool arrived;
    bool never_again; /* this VM cannot move to this host, so a second try would fail too */
    bool failed;
    char **kept_disks; /* the paths that it left on the source, or NULL; borrowed for the call */
    struct Round *round;
    Transfer transfer;
    /* From clusters, whose STARTED has `failed` if the job runs at its nodes' own frequency: */
    Time until;       /* with STARTED: its end if that is already known, or TIME_NEVER */
    int64_t energy_j; /* measured for the whole attempt, or 0 */
    int cores;
    GArray *loads; /* ForeignLoad; borrowed for the call */
} Event;

/* A copy for a queue, with its own hold on what the event borrows. */
Event event_keep(const Event *event);

/* Undoes event_keep. It leaves job, policy, replan and round alone. */
void event_release(Event *event);
