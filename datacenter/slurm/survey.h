/* What a cluster says of itself, through scontrol, sinfo, squeue and sacct. */
#pragma once

#include "datacenter/slurm/tools.h"

typedef struct {
    bool sets_frequency;
    bool accounts_energy;
} Abilities;

bool survey_abilities(Tools *tools, Abilities *abilities, GError **error);

/* One of the service account's jobs. */
typedef struct {
    int64_t id;
    char *state;
    char *reason;
    bool is_live;
    Time end; /* TIME_NEVER if unknown */
} Listed;

typedef struct {
    char *partition;
    bool is_up;
    bool shares_cores;   /* it may put two jobs on one */
    bool has_controller; /* this machine is one of its nodes */
    Time max_time_s;     /* TIME_NEVER for no limit */
    int nodes;
    int usable_nodes;
    int usable_cores;
    int busy_cores; /* of the usable ones */
    int most_node_cores;
    GArray *loads;   /* ForeignLoad */
    GHashTable *own; /* by name, a GArray of Listed */
} Survey;

typedef struct {
    Tools *tools;
    const Pool *pool;
    /* The cores that the core has booked for the job of this name, or 0. */
    int (*booked_cores)(void *context, const char *name);
    void *context;
} Surveyor;

Survey *survey_take(const Surveyor *surveyor, Time now, GError **error);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* Of the jobs of this name, the one with `id`; or if that is 0, the latest, a live one first. */
const Listed *survey_find(const Survey *survey, const char *name, int64_t id);

/* The joules of an ended job, or 0 unless Slurm has them and the job had its nodes to itself. False
 * if its record is not complete yet. */
bool survey_energy(Tools *tools, const Survey *survey, const char *name, int64_t id, Time since,
                   int64_t *energy_j);
