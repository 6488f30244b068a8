/* A job's place among others: in an array, in a workflow, or after jobs that it waits for. */
#pragma once

#include "models/job.h"
#include "models/job_array.h"

/* A job that must succeed first. The core keeps it up to date. */
typedef struct {
    int64_t id;
    JobState state;
    int site;   /* where it ran; NO_INDEX unless it has succeeded at a site of this fleet */
    Time ended; /* TIME_NEVER until then */
} Parent;

Parent job_as_parent(const Fleet *fleet, const Job *job);

/* What the tasks of an array have in common, or the steps that wait for the same jobs. It is held
 * once, by reference, so that it costs the same however many they are. */
typedef struct {
    int64_t id;
    Parent *parents;
    int parent_count;
    JobArray array; /* its count is 0 for plain steps */
    char *script;   /* an array's, in place of those in its tasks' specs */
    json_t *env;
} Cohort;

/* The parents are left to be filled in. */
Cohort *cohort_new(int64_t id, int parent_count);
Cohort *cohort_copy(const Cohort *cohort);
Cohort *cohort_ref(Cohort *cohort);
void cohort_unref(Cohort *cohort);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cohort, cohort_unref)

/* Where a step lies on its workflow's paths, at the top frequency. */
typedef struct {
    double head_s; /* the longest chain before it */
    double tail_s; /* what must follow it by `due`, or else the longest chain after it */
    Time due;      /* the most pressing deadline of those that wait for it; TIME_NEVER for none */
} StepTiming;

typedef enum {
    STEP_WAITING, /* unknown to the planner */
    STEP_RELEASED,
    STEP_OVER,
} StepProgress;

typedef struct Step {
    Cohort *cohort;
    int64_t workflow; /* 0 for a job that was submitted alone */
    int array_index;
    StepTiming timing;
    StepProgress progress; /* the core's own */
} JobStep;

/* Takes over a reference to the cohort. */
JobStep *step_new(Cohort *cohort, int64_t workflow, int array_index, const StepTiming *timing);
void step_free(JobStep *step);
