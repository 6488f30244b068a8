/* Follows one attempt from its submission until nothing of it is left. It keeps nothing that the
 * folder and the cluster cannot tell it again. */
#pragma once

#include "datacenter/slurm/folder.h"

/* A cluster as its thread has last seen it. */
typedef struct {
    const SlurmSettings *settings;
    Tools *tools;
    const DriverSink *sink;
    Abilities abilities;
    Survey *survey;   /* NULL while the cluster does not answer */
    int survey_count; /* those that succeeded */
    char *obstacle;   /* why nothing is submitted, or NULL */
    bool wants_survey;
    bool is_saturated;  /* it takes no more jobs for now, so none is tried until the next survey */
    bool lacks_cpufreq; /* a job has found its node without */
    Time now;
} Scene;

typedef struct {
    Order *order;
    bool should_stop;
    /* The rest begins as zeros. */
    int acted_in; /* the survey_count when it was taken on or last submitted */
    int submissions;
    int cancelled_in;
    char *refusal;
    char *told; /* why it waits */
    bool told_start;
    bool told_exit;
    Time unlisted_since;
    Time ended_at;
    int64_t slurm_id;
    int next_rank;
    int64_t *offsets; /* by rank and stream */
} Run;

/* Takes over `order`. */
Run *run_new(Order *order, bool should_stop, const Scene *scene);
void run_free(Run *run);

/* Does what is due. False once it has reported GONE. */
bool run_advance(Run *run, Scene *scene);
