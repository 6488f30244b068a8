/* How far a job has come that does not simply run once, at one size and speed, on the same hosts.
 * Work is counted in seconds at the job's own size and the top frequency. */
#pragma once

#include "models/job.h"
#include "models/migration.h"
#include "models/shape.h"

/* What the driver has been asked to do to the attempt, and has not yet answered. */
typedef enum {
    CHANGE_NONE,
    CHANGE_SAVE,
    CHANGE_RESUME,
    CHANGE_MOVE,
} AttemptChange;

/* A command's end may be heard of only after its pace has been changed this many times. */
#define PAST_PACE_LIMIT 4

typedef struct {
    Time start;
    Time end;
    double work_per_s;
} PastPace;

struct Course {
    Size size; /* in force; below `vcpus` cores a task, a quota holds it down */
    int vcpus; /* of each task's VM, for the whole attempt */
    AttemptChange change;
    int change_number; /* rises with each change of the job */
    /* During a move, where the tasks come from; attempt.shares is where they go. */
    Share *origin;
    int origin_count;
    /* The hosts that its stop does not wait for while they are silent. */
    Share *forgone;
    int forgone_count;

    Time since;      /* it has computed at its present pace; TIME_NEVER while it does not */
    Time held_since; /* it has held its present cores */
    double done_s;   /* by this attempt, before `since` */
    double paid_s;   /* the most that an earlier attempt was billed for */
    int losses;      /* attempts lost with a host */
    int suspensions;
    int moves;
    PastPace past[PAST_PACE_LIMIT]; /* the latest parts of done_s, oldest first */
    int past_count;
};

/* A time in which a job with a course computed without a change. */
typedef struct {
    int64_t job_id;
    int site;
    Time start;
    Time end;
    int cores;
    double frequency_ghz;
} Stretch;

/* The job's course; one that has none gets that of its run so far. */
Course *job_course(Job *job);
void course_free(Course *course);

json_t *course_to_json(const Fleet *fleet, const Course *course);
Course *course_from_json(const Fleet *fleet, const json_t *json, GError **error);

/* As [{host, tasks, cores}]. A host that has left the fleet is read as NO_INDEX. */
json_t *shares_to_json(const Fleet *fleet, const Share *shares, int count, int cores_per_task);
Share *shares_from_json(const Fleet *fleet, const json_t *list, int *count);

/* After a move, several shares may be on one host. */
int shares_tasks_on(const Share *shares, int count, int host);
bool shares_have_host(const Share *shares, int count, int host);

/* Share: those whose host is not among the others. */
GArray *shares_not_on(const Share *shares, int count, const Share *others, int other_count);

/* Share: the hosts that a moving job leaves. */
GArray *job_hosts_being_left(const Job *job);

/* The work that the job does in a second, at its own size. */
double job_pace_at(const Job *job, const Pool *pool, double frequency_ghz);

/* What its attempt has done by `time`, and when it will have done `work_s` at its present pace. */
double job_work_s(const Fleet *fleet, const Job *job, Time time);
Time job_time_of_work(const Fleet *fleet, const Job *job, Time since, double work_s);

/* Adds the work from `since` to `time` to what is done. It computes no more. */
void job_count_work(const Fleet *fleet, Job *job, Time time);

/* Takes what was counted for the time after `end` out of what is done. */
void course_take_back_work(Course *course, Time end);

/* The work that is billed by `time`. What a lost attempt did is billed once. */
double job_billed_s(const Fleet *fleet, const Job *job, Time time);

/* How long it takes to save a job of so many tasks, or to restore it once its hosts are awake. */
Time course_save_s(const Fleet *fleet, const JobSpec *spec, int tasks, int pool_index);
Time course_wake_s(const Pool *pool);

/* For all its tasks together. False if they cannot move between these pools. */
bool course_estimate_move(const Fleet *fleet, const Job *job, int from_index, int to_index,
                          MigrationEstimate *move);

static inline bool job_is_abandoned(const Job *job)
{
    return job->course && job->course->forgone_count > 0;
}

/* The number of the attempt's tasks, which for a moldable job may not be the spec's. */
static inline int job_tasks(const Job *job)
{
    return job->course ? job->course->size.tasks : job->spec.tasks;
}

/* The cores that each task may keep busy now. */
static inline int job_task_cores(const Job *job)
{
    return job->course ? job->course->size.cores_per_task : job->spec.cores_per_task;
}

/* The virtual CPUs that each task's VM boots with. */
static inline int job_task_vcpus(const Job *job)
{
    return job->course ? job->course->vcpus : job->spec.cores_per_task;
}
