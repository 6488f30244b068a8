/* The setting `workload.jobs`, and the jobs of the file that it names. */
#pragma once

#include "datacenter/formats/stamp.h"
#include "models/workflow.h"
#include "models/workload.h"

typedef enum {
    RUNTIMES_REQUESTED, /* planners see what users asked for */
    RUNTIMES_EXACT,     /* they see what each job really takes */
} Runtimes;

typedef enum {
    STARTS_PLANNED,
    STARTS_LOGGED, /* no job starts before it really did */
} JobStarts;

typedef struct {
    char *file;
    Time start; /* time zero of a file that counts seconds; TIME_NEVER if not given */
    StampSettings stamps;
    Runtimes runtimes;
    double slack_s; /* NAN if not given */
    double cpu_bound;
    char **columns;   /* of an export of sacct; NULL to go by its header or its cells */
    json_t *freedoms; /* see jobs_freedoms.h; or NULL */
    JobStarts starts;
    double shift_s;  /* added to every time */
    Time from;       /* only jobs that are then submitted from here */
    Time to;         /* and before here are replayed */
    Time idle_until; /* see Workload */
    Pace pace;       /* of the fleet that replays it */
} JobsSettings;

/* `settings` needs clearing whatever the result. */
bool jobs_settings_from_json(const json_t *json, JobsSettings *settings, GError **error);
void jobs_settings_clear(JobsSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobsSettings, jobs_settings_clear)

Workload *jobs_load(const JobsSettings *settings, GError **error);

/* When a job must end, if it has no deadline of its own and may be `slack_s` late. */
Time jobs_deadline(const WorkloadJob *job, double slack_s);

/* The readers behind jobs_load take the file's `text` over, and append to `jobs` in its order. Each
 * job starts from `defaults`. */
bool jobs_csv_read(const JobsSettings *settings, char *text, const JobSpec *defaults, GArray *jobs,
                   GError **error);
bool jobs_swf_read(const JobsSettings *settings, char *text, const JobSpec *defaults, GArray *jobs,
                   GError **error);
bool jobs_sacct_read(const JobsSettings *settings, char *text, const JobSpec *defaults,
                     GArray *jobs, GError **error);

bool jobs_is_swf(const char *path);
bool jobs_sacct_is_likely(const char *text);

/* The number after "; KEY:" in an SWF log's header, or NAN. */
double jobs_swf_header(const char *text, const char *key);

/* On a time that is counted in seconds from `start`. */
#define JOBS_OFFSET_LIMIT_S (100.0 * YEAR_S)
