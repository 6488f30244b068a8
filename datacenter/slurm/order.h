/* All that is needed to submit an attempt, copied from its job. */
#pragma once

#include "datacenter/slurm/survey.h"

typedef struct {
    int64_t job_id;
    int attempt;
    char *name;   /* of its Slurm job and its folder; it holds no text of the user's */
    char *folder; /* the path */
    int tasks;
    int cores_per_task;
    int core_memory_mib; /* 0 for the cluster's default */
    Time begin;
    Time limit_s;      /* TIME_NEVER for none */
    int frequency_khz; /* 0 for a model that has only one */
    bool had_started;  /* by the stored attempt */
    char **arguments;
    char **environment;
    char *script; /* or NULL */
} Order;

Order *order_new(const Fleet *fleet, const char *installation, const Job *job);
void order_free(Order *order);

/* The command that submits it, given the batch script as its input. */
char **order_submission(const Order *order, const SlurmSettings *settings, const Survey *survey,
                        bool sets_frequency);

/* The text of batch.sh or task.sh. */
const char *order_script(const char *path);
