#include "datacenter/formats/jobs.h"

#include <math.h>
#include <string.h>

#define SETTINGS_PATH "workload.jobs"

static const char *const runtimes_names[] = {"requested", "exact", NULL};

static const Field jobs_fields[] = {
    {FIELD(JobsSettings, file, FIELD_TEXT), .required = true, .min = 1},
    {FIELD(JobsSettings, start, FIELD_TIME)},
    STAMP_FIELDS(JobsSettings),
    {FIELD(JobsSettings, runtimes, FIELD_CHOICE), .choices = runtimes_names},
    {FIELD(JobsSettings, slack_s, FIELD_NUMBER), .max = YEAR_S},
    {FIELD(JobsSettings, cpu_bound, FIELD_NUMBER), .max = 1},
    {0},
};

static bool is_swf(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return strcasestr(name, ".swf") && !strcasestr(name, ".csv");
}

bool jobs_settings_from_json(const json_t *json, JobsSettings *settings, GError **error)
{
    *settings = (JobsSettings){
        .start = TIME_NEVER,
        .slack_s = NAN,
        .cpu_bound = job_spec_defaults().cpu_bound,
    };
    if (!codec_decode(jobs_fields, json, SETTINGS_PATH, settings, error)) {
        return false;
    }
    if (is_swf(settings->file) && settings->start == TIME_NEVER) {
        return fail_field(error, SETTINGS_PATH, "start",
                          "is required for an SWF log: the time that its seconds count from");
    }
    return stamp_settings_check(&settings->stamps, SETTINGS_PATH, error);
}

void jobs_settings_clear(JobsSettings *settings)
{
    codec_clear(jobs_fields, settings);
}

static void apply_settings(const JobsSettings *settings, WorkloadJob *job)
{
    JobSpec *spec = &job->spec;
    if (settings->runtimes == RUNTIMES_EXACT) {
        spec->runtime_s = job->actual_runtime_s;
    }
    if (spec->deadline == TIME_NEVER && !isnan(settings->slack_s)) {
        Time ready = job_spec_release(spec, job->submit);
        spec->deadline = ready + (Time)ceil(spec->runtime_s + settings->slack_s);
    }
}

static int compare_submits(const void *left, const void *right)
{
    Time first = ((const WorkloadJob *)left)->submit;
    Time second = ((const WorkloadJob *)right)->submit;
    return (first > second) - (first < second);
}

Workload *jobs_load(const JobsSettings *settings, GError **error)
{
    g_autoptr(Workload) workload = workload_new();
    JobSpec defaults = job_spec_defaults();
    defaults.cpu_bound = settings->cpu_bound;
    if (!(is_swf(settings->file) ? jobs_swf_read : jobs_csv_read)(settings, &defaults,
                                                                  workload->jobs, error)) {
        return NULL;
    }
    bool sorted = true;
    for (guint i = 0; i < workload->jobs->len; i++) {
        WorkloadJob *job = &g_array_index(workload->jobs, WorkloadJob, i);
        apply_settings(settings, job);
        sorted = sorted && (i == 0 || job[-1].submit <= job->submit);
    }
    if (!sorted) {
        g_array_sort(workload->jobs, compare_submits); /* GLib's sort is stable. */
    }
    return g_steal_pointer(&workload);
}
