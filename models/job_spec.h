/* What a user asks for. It never changes after submission. */
#pragma once

#include "models/job_data.h"

typedef struct {
    char *name;
    char *project;
    char **command;
    char *image;                /* NULL for the tiny guest */
    double runtime_s;           /* an estimate, at the top frequency */
    double time_limit_s;        /* at the top frequency; NAN for none */
    json_t *runtime_s_by_model; /* see model_runtimes.h; or NULL */
    int tasks;
    int cores_per_task;
    double memory_gib; /* per task */
    double cpu_bound;
    Time not_before;   /* TIME_NEVER for none */
    Time deadline;     /* likewise */
    char **sites;      /* the allowed ones; NULL for all */
    char *home_site;   /* where the baseline runs */
    char **after;      /* names within its submission, or ids, which may be marked as "#12" */
    char *array;       /* see job_array.h; NULL for a single job */
    char *script;      /* see job_script */
    json_t *env;       /* see job_environment */
    int priority;      /* among its project's own waiting jobs; the highest goes first */
    bool interactive;  /* it may use the share of the fleet that is kept for such work */
    char *reservation; /* the one that it runs in, or NULL */
    JobData *data;     /* its files and requirements, or NULL */
    json_t *shape;     /* see shape.h; NULL for a rigid job */
    int retries;       /* how often it is run again after being lost with a host */
    bool preemptible;  /* it may be saved and resumed */
    bool migratable;   /* it may be moved live */
    bool rerunnable;   /* it may be run again while an earlier attempt might still be running */
} JobSpec;

extern const Field job_spec_fields[];

JobSpec job_spec_defaults(void);

/* Starts from the defaults. `spec` needs job_spec_clear whatever the result. */
bool job_spec_from_json(const json_t *json, JobSpec *spec, GError **error);

/* The rules that span fields, for a spec that was filled field by field. */
bool job_spec_check(const JobSpec *spec, GError **error);

/* The earliest time at which the job may start. */
Time job_spec_release(const JobSpec *spec, Time submitted);

JobSpec job_spec_copy(const JobSpec *spec);
json_t *job_spec_to_json(const JobSpec *spec);
void job_spec_clear(JobSpec *spec);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobSpec, job_spec_clear)
