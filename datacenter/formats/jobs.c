#include "datacenter/formats/jobs.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/jobs_freedoms.h"
#include "datacenter/formats/jobs_linked.h"
#include "models/compare.h"
#include "models/model_runtimes.h"

#define SETTINGS_PATH "workload.jobs"

static const char *const runtimes_names[] = {"requested", "exact", NULL};
static const char *const starts_names[] = {"planned", "logged", NULL};

static const Field jobs_fields[] = {
    {FIELD(JobsSettings, file, FIELD_TEXT), .required = true, .min = 1},
    {FIELD(JobsSettings, start, FIELD_TIME)},
    STAMP_FIELDS(JobsSettings),
    {FIELD(JobsSettings, runtimes, FIELD_CHOICE), .choices = runtimes_names},
    {FIELD(JobsSettings, slack_s, FIELD_NUMBER), .max = YEAR_S},
    {FIELD(JobsSettings, cpu_bound, FIELD_NUMBER), .max = 1},
    {FIELD(JobsSettings, columns, FIELD_TEXTS), .min = 1, .max = 1000},
    {FIELD(JobsSettings, freedoms, FIELD_OBJECT)},
    {FIELD(JobsSettings, starts, FIELD_CHOICE), .choices = starts_names},
    {FIELD(JobsSettings, shift_s, FIELD_NUMBER), .min = -JOBS_OFFSET_LIMIT_S,
     .max = JOBS_OFFSET_LIMIT_S},
    {FIELD(JobsSettings, from, FIELD_TIME)},
    {FIELD(JobsSettings, to, FIELD_TIME)},
    {FIELD(JobsSettings, idle_until, FIELD_TIME)},
    {0},
};

bool jobs_is_swf(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return strcasestr(name, ".swf") && !strcasestr(name, ".csv");
}

bool jobs_settings_from_json(const json_t *json, JobsSettings *settings, GError **error)
{
    *settings = (JobsSettings){
        .start = TIME_NEVER,
        .slack_s = NAN,
        .from = -TIME_NEVER,
        .to = TIME_NEVER,
        .cpu_bound = job_spec_defaults().cpu_bound,
    };
    if (!codec_decode(jobs_fields, json, SETTINGS_PATH, settings, error)) {
        return false;
    }
    if (jobs_is_swf(settings->file) && settings->start == TIME_NEVER) {
        return fail_field(error, SETTINGS_PATH, "start",
                          "is required for an SWF log: the time that its seconds count from");
    }
    return jobs_grant_freedoms(settings->freedoms, NULL, error) &&
           stamp_settings_check(&settings->stamps, SETTINGS_PATH, error);
}

void jobs_settings_clear(JobsSettings *settings)
{
    codec_clear(jobs_fields, settings);
}

Time jobs_deadline(const WorkloadJob *job, double slack_s)
{
    const JobSpec *spec = &job->spec;
    return spec->deadline != TIME_NEVER || isnan(slack_s)
               ? spec->deadline
               : job_spec_release(spec, job->submit) + (Time)ceil(spec->runtime_s + slack_s);
}

static void shift(Time *time, double shift_s)
{
    *time += *time == TIME_NEVER ? 0 : (Time)shift_s;
}

static void apply_settings(const JobsSettings *settings, double slack_s, WorkloadJob *job)
{
    JobSpec *spec = &job->spec;
    shift(&job->submit, settings->shift_s);
    shift(&spec->not_before, settings->shift_s);
    shift(&spec->deadline, settings->shift_s);
    if (settings->runtimes == RUNTIMES_EXACT) {
        model_runtimes_rescale(spec, job->actual_runtime_s);
    }
    spec->deadline = jobs_deadline(job, slack_s);
    if (settings->starts == STARTS_LOGGED && job->actual_wait_s > 0) {
        spec->not_before = job->submit + (Time)job->actual_wait_s;
    }
}

static int compare_submits(const void *left, const void *right)
{
    return COMPARE(((const WorkloadJob *)left)->submit, ((const WorkloadJob *)right)->submit);
}

static bool read_jobs(const JobsSettings *settings, GArray *jobs, GError **error)
{
    JobSpec defaults = job_spec_defaults();
    defaults.cpu_bound = settings->cpu_bound;
    char *text = file_read_text(settings->file, DATA_FILE_LIMIT_MIB, error);
    if (!text) {
        return false;
    }
    if (jobs_is_swf(settings->file)) {
        return jobs_swf_read(settings, text, &defaults, jobs, error);
    }
    return settings->columns || jobs_sacct_is_likely(text)
               ? jobs_sacct_read(settings, text, &defaults, jobs, error)
               : jobs_csv_read(settings, text, &defaults, jobs, error);
}

static guint count_before(const GArray *jobs, Time time)
{
    guint count = jobs->len;
    while (count > 0 && g_array_index(jobs, WorkloadJob, count - 1).submit >= time) {
        count--;
    }
    return count;
}

Workload *jobs_load(const JobsSettings *settings, GError **error)
{
    g_autoptr(Workload) workload = workload_new();
    GArray *jobs = workload->jobs;
    workload->idle_until = settings->idle_until;
    if (jobs_is_workflow(settings->file)) {
        return jobs_workflow_read(settings, jobs, error) &&
                       jobs_grant_freedoms(settings->freedoms, jobs, error)
                   ? g_steal_pointer(&workload)
                   : NULL;
    }
    if (!read_jobs(settings, jobs, error)) {
        return NULL;
    }
    bool is_linked = jobs_are_linked(jobs);
    bool sorted = true;
    for (guint i = 0; i < jobs->len; i++) {
        WorkloadJob *job = &g_array_index(jobs, WorkloadJob, i);
        apply_settings(settings, is_linked ? NAN : settings->slack_s, job);
        sorted = sorted && (i == 0 || job[-1].submit <= job->submit);
    }
    if (!jobs_grant_freedoms(settings->freedoms, jobs, error)) {
        return NULL;
    }
    if (!sorted) {
        g_array_sort(jobs, compare_submits); /* GLib's sort is stable. */
    }
    g_array_set_size(jobs, count_before(jobs, settings->to));
    if (settings->from != -TIME_NEVER) {
        g_array_remove_range(jobs, 0, count_before(jobs, settings->from));
    }
    return !is_linked || jobs_link(settings, jobs, error) ? g_steal_pointer(&workload) : NULL;
}
