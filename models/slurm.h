/* A pool that is a partition of a Slurm cluster. Slurm picks the nodes, so the pool's hosts stand
 * for a number of them, and not for particular ones. */
#pragma once

#include "models/job.h"

/* A host group's `slurm`. */
struct SlurmSettings {
    json_t *source;
    char *user;      /* the service account */
    char *directory; /* that the controller and the nodes share */
    char *partition; /* NULL for the default one */
    char *account;
    char *qos;
    char *conf;      /* slurm.conf, or NULL */
    char *bin;       /* the directory of Slurm's commands, or NULL */
    char **projects; /* whose jobs may share the account, beside those of no project; or NULL */
    int max_time_s;
    int poll_s;
    bool trust_submitters;
};

/* Gives the pool a host group's settings, which may be NULL if an earlier group gave them. */
bool slurm_settings_adopt(Pool *pool, json_t *json, const char *group_path, GError **error);
void slurm_settings_free(SlurmSettings *settings);

/* What a job may need that a cluster cannot give. */
typedef enum {
    LACK_NONE,
    LACK_IMAGE,
    LACK_INPUTS,
    LACK_OUTPUTS,
    LACK_SUSPENSION,
    LACK_MOVES,
    LACK_SHAPES,
    LACK_TIME,
    LACK_PRIVACY,
} SlurmLack;

/* LACK_NONE for a pool of any other driver. */
SlurmLack slurm_lack(const Pool *pool, const JobSpec *spec);

/* A clause that begins with "cannot". */
const char *slurm_lack_text(SlurmLack lack);

bool slurm_admits(const Fleet *fleet, const Pool *pool, const JobSpec *spec, GError **error);

static inline bool pool_is_slurm(const Pool *pool)
{
    return pool->driver == DRIVER_SLURM;
}

static inline bool job_is_on_slurm(const Fleet *fleet, const Job *job)
{
    return job->placement.pool != NO_INDEX && pool_is_slurm(&fleet->pools[job->placement.pool]);
}

/* Cores of a cluster that are held or waited for, and that no booking stands for. */
typedef struct {
    int cores;
    bool is_running;
    Time time;       /* its end if it runs, and otherwise its earliest start */
    Time duration_s; /* of one that waits */
} ForeignLoad;
