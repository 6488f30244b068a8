/* How far a job has come that does not simply run once, at one size and speed, on the same hosts.
 * Work is counted in seconds at the job's own size and the top frequency. */
#pragma once

#include "models/job.h"
#include "models/shape.h"

/* What the driver has been asked to do to the attempt, and has not yet answered. */
typedef enum {
    CHANGE_NONE,
    CHANGE_SAVE,
    CHANGE_RESUME,
    CHANGE_MOVE,
} AttemptChange;

struct Course {
    Size size; /* in force; below `vcpus` cores a task, a quota holds it down */
    int vcpus; /* of each task's VM, for the whole attempt */
    AttemptChange change;
    int change_number; /* rises with each change of the job */
    /* During a move, where the tasks come from; attempt.shares is where they go. */
    Share *origin;
    int origin_count;
    bool abandons; /* its stop does not wait for hosts that are silent */
    Time since;    /* it has computed at its present pace; TIME_NEVER while it does not */
    double done_s; /* by this attempt, before `since` */
    double paid_s; /* the most that an earlier attempt was billed for */
    int losses;    /* attempts lost with a host */
    int suspensions;
    int moves;
};

void course_free(Course *course);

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
