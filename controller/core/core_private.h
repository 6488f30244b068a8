/* What the core's own files share. */
#pragma once

#include "controller/core/core.h"
#include "controller/core/habits.h"
#include "controller/core/ledger.h"
#include "controller/core/steps.h"
#include "controller/core/vms.h"
#include "controller/scheduler/planner.h"

#define REASON_CANCELLED "It was cancelled."

typedef struct Departure Departure;

/* The account of a job that runs on a cluster. */
typedef struct {
    GList link;
    Time charged_until;
    Time runs_until; /* as far as is known */
    double billed_s;
} Tab;

/* An open job, with all that the core keeps about it. */
typedef struct {
    Job *job;
    Ticket ticket;
    Account *account;
    Tab *tab;             /* in its place, once the command has begun on a cluster */
    Departure *departure; /* while it moves */
    HeapNode time_limit;
    HeapNode wake_ahead;
    bool is_held; /* launched, and its start waits for hosts to wake */
    bool in_output;
    bool cancel_wanted;
    bool is_unheard; /* restored, and its driver has not reported yet */
    bool is_gone;    /* reported so during the recovery */
} OpenJob;

typedef struct {
    GPtrArray *adopted; /* OpenJob; NULL unless a recovery is under way */
    int unheard;
    bool has_vms;
    Time until;
} Recovery;

typedef struct {
    bool *can_set; /* by host; NULL until an agent has been heard of */
    bool is_stale;
} Frequencies;

struct Core {
    const Fleet *fleet;
    Time now;
    Time latest_restored; /* the first turn is no earlier, whatever the clock says */
    Planner *planner;
    Ledger *ledger;
    GHashTable *jobs; /* OpenJob, by id */
    Heap time_limits;
    Heap wakes_ahead;
    GPtrArray *held; /* OpenJob */
    Steps steps;
    GPtrArray *changes_held; /* OpenJob: a resume or a move waits for hosts to wake */
    Time losses_due;
    Vms vms;
    GQueue tabs; /* OpenJob */
    bool has_clusters;
    Recovery recovery;
    Habits habits;
    Frequencies frequencies;
    Bandwidths bandwidths;
    bool bandwidth_surprised;
    guint entries_noted;   /* those of the output that the carbon budget has counted */
    guint entries_shared;  /* those that their projects' use has counted */
    json_t *standing_rows; /* not yet taken; or NULL */
    Time peaks_taken_until;
    CoreOutput output;
    GPtrArray *changed; /* OpenJob, as in output.jobs */
    GPtrArray *retries; /* OpenJob: to be placed again once the output is stored */
};

/* core.c: core_set_time for a time between the ledger's beginning and the first turn. */
void core_pass_time(Core *core, Time now);

/* lifecycle.c */
Demand *lifecycle_demand(Core *core, const Job *job);
OpenJob *lifecycle_open(Core *core, Job *job);
void lifecycle_record(Core *core, OpenJob *open); /* puts it in the turn's output */
void lifecycle_command(Core *core, CommandKind kind, const Job *job);
void lifecycle_restore(Core *core, Job *job);
void lifecycle_cancel(Core *core, OpenJob *open);
PlannerListener lifecycle_listener(Core *core, bool explains);
void open_job_free(void *data);

/* Wakes the hosts of the jobs that start soon. Returns when to call again. */
Time lifecycle_wake_ahead(Core *core);

/* OpenJob, by id. */
GPtrArray *lifecycle_select(const Core *core, bool (*is_wanted)(const Core *, const OpenJob *));

/* attempts.c */
void attempts_launch(Core *core, OpenJob *open);
void attempts_restore(Core *core, OpenJob *open);
void attempts_cancel(Core *core, OpenJob *open);
void attempts_handle(Core *core, OpenJob *open, const Event *event);
void attempts_claim_hosts(Core *core, const Attempt *attempt, int change);
void attempts_arm_time_limit(Core *core, OpenJob *open);
void attempts_enforce_time_limits(Core *core);

/* Starts the held jobs whose hosts are awake, and gives up those with one that failed to wake. */
void attempts_follow_wake(Core *core);

/* POWER_ON only if all its hosts are, and POWER_WAKE_FAILED if any is. */
PowerState attempts_hosts_power(const Core *core, const Attempt *attempt);

/* The end may be heard of long after it happened, and the time since then is no work. */
void attempts_note_command_end(Core *core, OpenJob *open);

/* From here on the attempt should be gone. The first outcome stands. */
void attempts_settle(Core *core, OpenJob *open, const Event *event);

/* courses.c */
void courses_launch(Core *core, OpenJob *open);
void courses_steer(void *context, Ticket *ticket, AttemptChange change, json_t *explanation);
void courses_note_change(Core *core, OpenJob *open, const Event *event);
void courses_follow_wake(Core *core);
void courses_settle(Core *core, OpenJob *open);
void courses_end_attempt(Core *core, OpenJob *open);
void departure_free(Departure *departure);

/* Takes the hosts of a stored attempt that has started, and repeats its last command. */
void courses_restore(Core *core, OpenJob *open);

/* A running job really runs at the top frequency from now on. */
void courses_speed_up(Core *core, OpenJob *open);

/* losses.c */
void losses_note_down(Core *core, int index);

/* Gives up the attempts that are due, and sets losses_due. */
void losses_advance(Core *core);

bool losses_allow_retry(const Core *core, const Job *job);

/* Readies the course for another attempt. */
void losses_start_over(Core *core, Job *job);

/* transfers.c */
void transfers_note(Core *core, const Job *job, const Transfer *transfer);
/* Charges a job for what its tasks' move took of the network. */
void transfers_charge(Core *core, const Job *job, double energy_j, double egress_cost);

void transfers_begin_epilog(Core *core, OpenJob *open, Time time);

/* Gives a new demand, not yet shared, the bandwidths that have been learned. */
void transfers_estimate(Core *core, Demand *demand, const JobSpec *spec);

/* Places the planned jobs with files again, if a link has turned out far from its estimate. */
void transfers_follow_bandwidths(Core *core);

/* clusters.c */
void clusters_handle_queue(Core *core, const Event *event);
void clusters_note_pending(Core *core, OpenJob *open, const char *reason);
void clusters_note_start(Core *core, OpenJob *open, const Event *event);
void clusters_settle(Core *core, OpenJob *open);

/* For an attempt that is launched or restored. */
void clusters_occupy(Core *core, OpenJob *open);

/* Charges the running jobs as far as the ledger is settled. */
void clusters_follow_ledger(Core *core);

/* frequencies.c */
void frequencies_handle(Core *core, const Event *event);
void frequencies_review(Core *core);

/* sharing.c */
void sharing_count_use(Core *core);

/* Brings the planner up to date with projects' use, sites' peaks and reservations that are over. */
void sharing_prepare(Core *core);

/* recovery.c */
void recovery_expect(Core *core, OpenJob *open);
bool recovery_defers(Core *core, OpenJob *open, const Event *event);

/* Returns when the core may decide again: now, unless it is still recovering. */
Time recovery_advance(Core *core);
