/* The setting `workload.jobs`, and the jobs of the file that it names. */
#pragma once

#include "datacenter/formats/stamp.h"
#include "models/workload.h"

typedef enum {
    RUNTIMES_REQUESTED, /* planners see what users asked for */
    RUNTIMES_EXACT,     /* they see what each job really takes */
} Runtimes;

typedef struct {
    char *file;
    Time start; /* time zero of a file that counts seconds; TIME_NEVER if not given */
    StampSettings stamps;
    Runtimes runtimes;
    double slack_s; /* NAN if not given */
    double cpu_bound;
} JobsSettings;

/* `settings` needs clearing whatever the result. */
bool jobs_settings_from_json(const json_t *json, JobsSettings *settings, GError **error);
void jobs_settings_clear(JobsSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobsSettings, jobs_settings_clear)

Workload *jobs_load(const JobsSettings *settings, GError **error);

/* The readers behind it append to `jobs` in the file's order. Each job starts from `defaults`. */
bool jobs_csv_read(const JobsSettings *settings, const JobSpec *defaults, GArray *jobs,
                   GError **error);
bool jobs_swf_read(const JobsSettings *settings, const JobSpec *defaults, GArray *jobs,
                   GError **error);

/* On a time that is counted in seconds from `start`. */
#define JOBS_OFFSET_LIMIT_S (100.0 * YEAR_S)
