/* A job through its life: what was asked, what is planned, and what happened. */
#pragma once

#include "models/fleet.h"
#include "models/job_spec.h"

typedef enum {
    JOB_QUEUED,    /* accepted, with no slot */
    JOB_PLANNED,   /* holds a slot */
    JOB_RUNNING,   /* from the launch until nothing of it is left on any host */
    JOB_SUSPENDED, /* its attempt lies saved on its hosts, and holds no cores */
    JOB_SUCCEEDED,
    JOB_FAILED,
    JOB_CANCELLED,
} JobState;

typedef enum {
    OUTCOME_NONE, /* the attempt should be running; any other value means that it should be gone */
    OUTCOME_EXITED,
    OUTCOME_CANCELLED,
    OUTCOME_TIME_LIMIT,
    OUTCOME_BOOT_FAILED,
    OUTCOME_LOST,           /* its VM vanished after the command may have begun */
    OUTCOME_UNREACHABLE,    /* the command certainly never began, so the job is placed again */
    OUTCOME_STAGING_FAILED, /* an input or output could not be moved */
} Outcome;

extern const char *const job_state_names[];
extern const char *const outcome_names[];

/* Where, when and how fast. */
typedef struct {
    int pool; /* NO_INDEX while there is none */
    Time start;
    Time end; /* expected */
    double frequency_ghz;
} Placement;

#define PLACEMENT_NONE ((Placement){.pool = NO_INDEX, .start = TIME_NEVER, .end = TIME_NEVER})

bool placement_equal(const Placement *a, const Placement *b);

/* Moves the run to `start`, keeping its length. */
void placement_delay(Placement *placement, Time start);

/* Some of a job's tasks on one host. Ranks count up through the shares, from 0. */
typedef struct {
    int host;
    int tasks;
} Share;

/* One try at running a job. A time is TIME_NEVER until it has happened. */
typedef struct {
    int number; /* from 1; 0 before the first launch */
    Share *shares;
    int share_count;
    Time launched; /* its cores were claimed */
    Time ready;    /* its hosts are awake */
    Time started;  /* its command began */
    Time exited;   /* its outcome was settled */
    Time ended;    /* its cores were given back */
    Outcome outcome;
    int exit_code;      /* with OUTCOME_EXITED; 128 plus the number of a fatal signal */
    Time epilog_began;  /* 0 unless it has */
    int64_t measured_j; /* by its cluster, once it is gone; 0 if unknown; not stored */
} Attempt;

/* TIME_NEVER while the command may run. */
static inline Time attempt_command_end(const Attempt *attempt)
{
    return attempt->epilog_began ? attempt->epilog_began : attempt->exited;
}

typedef struct Course Course;

typedef struct {
    int64_t id;
    JobSpec spec;
    Time submitted;
    JobState state;
    Placement placement;
    Share *planned_shares; /* the hosts of its slot, where those are chosen ahead; or NULL */
    int planned_share_count;
    Attempt attempt;     /* the latest */
    char *reason;        /* why it waits or failed, for people; may be NULL */
    json_t *explanation; /* why this placement; NULL if that has not changed since last recorded */
    struct Step *step;   /* see step.h; NULL for a job that stands alone */
    Course *course;      /* NULL for most; see course.h */
} Job;

/* A queued job. It takes over what `spec` owns. */
Job *job_new(int64_t id, JobSpec *spec, Time submitted);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

static inline bool job_state_is_final(JobState state)
{
    return state == JOB_SUCCEEDED || state == JOB_FAILED || state == JOB_CANCELLED;
}

static inline bool job_state_has_attempt(JobState state)
{
    return state == JOB_RUNNING || state == JOB_SUSPENDED;
}

/* The time that `top_s` of the job's work at the top frequency takes at its placed frequency,
 * rounded up to a second. */
Time job_stretched_s(const Fleet *fleet, const Job *job, double top_s);

/* The whole seconds of work at the top frequency that the job does in `placed_s`. */
Time job_unstretched_s(const Fleet *fleet, const Job *job, Time placed_s);

/* Rounds a stretched duration up, ignoring the error in its last digits. */
Time duration_ceil_s(double seconds);
