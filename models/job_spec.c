#include "models/job_spec.h"

#include <math.h>

#include "models/shape.h"

#define DEFAULT_RETRIES 3

#include "models/job_environment.h"
#include "models/model_runtimes.h"

#define DATA_FIELD(key) key, offsetof(JobSpec, data), FIELD_CUSTOM, .codec = &job_data_codec

const Field job_spec_fields[] = {
    {FIELD(JobSpec, name, FIELD_TEXT), .max = 256},
    {FIELD(JobSpec, project, FIELD_NAME)},
    {FIELD(JobSpec, command, FIELD_TEXTS), .required = true, .min = 1, .max = 4096},
    {FIELD(JobSpec, image, FIELD_NAME)},
    {FIELD(JobSpec, runtime_s, FIELD_NUMBER), .required = true, .max = YEAR_S},
    {FIELD(JobSpec, runtime_s_by_model, FIELD_OBJECT)},
    {FIELD(JobSpec, time_limit_s, FIELD_NUMBER), .min = 1, .max = YEAR_S},
    {FIELD(JobSpec, tasks, FIELD_INT), .min = 1, .max = 1e6},
    {FIELD(JobSpec, cores_per_task, FIELD_INT), .min = 1, .max = 1e6},
    {FIELD(JobSpec, memory_gib, FIELD_NUMBER), .max = 1e6},
    {FIELD(JobSpec, cpu_bound, FIELD_NUMBER), .max = 1},
    {FIELD(JobSpec, not_before, FIELD_TIME)},
    {FIELD(JobSpec, deadline, FIELD_TIME)},
    {FIELD(JobSpec, sites, FIELD_TEXTS), .min = 1, .max = 1000},
    {FIELD(JobSpec, home_site, FIELD_NAME)},
    {FIELD(JobSpec, after, FIELD_TEXTS)},
    {FIELD(JobSpec, array, FIELD_TEXT), .min = 1, .max = 1 << 16},
    {FIELD(JobSpec, script, FIELD_TEXT), .min = 1, .max = 1 << 19},
    {FIELD(JobSpec, env, FIELD_OBJECT)},
    {FIELD(JobSpec, priority, FIELD_INT), .min = -1000, .max = 1000},
    {FIELD(JobSpec, interactive, FIELD_BOOL)},
    {FIELD(JobSpec, reservation, FIELD_NAME)},
    {DATA_FIELD("inputs")},
    {DATA_FIELD("outputs")},
    {DATA_FIELD("architecture")},
    {DATA_FIELD("labels")},
    {DATA_FIELD("host_memory_gib"), .takes_number = true},
    {FIELD(JobSpec, shape, FIELD_OBJECT)},
    {FIELD(JobSpec, preemptible, FIELD_BOOL)},
    {FIELD(JobSpec, migratable, FIELD_BOOL)},
    {FIELD(JobSpec, rerunnable, FIELD_BOOL)},
    {FIELD(JobSpec, retries, FIELD_INT), .max = 100},
    {0},
};

JobSpec job_spec_defaults(void)
{
    /* Fully CPU-bound unless told otherwise, so that slowing a job cannot break its deadline. */
    return (JobSpec){
        .time_limit_s = NAN,
        .tasks = 1,
        .cores_per_task = 1,
        .cpu_bound = 1,
        .retries = DEFAULT_RETRIES,
        .not_before = TIME_NEVER,
        .deadline = TIME_NEVER,
    };
}

bool job_spec_check(const JobSpec *spec, GError **error)
{
    if (spec->command && !*spec->command[0]) {
        return fail_field(error, "", "command", "must begin with the program to run");
    }
    Shape shape;
    if (spec->shape && !shape_of(spec, &shape, error)) {
        return false;
    }
    if (spec->not_before != TIME_NEVER && spec->deadline <= spec->not_before) {
        return fail_field(error, "", "deadline", "must be later than not_before");
    }
    return model_runtimes_check(spec, error) && environment_check(spec->env, error);
}

/* A copy of the job whose `after` holds only texts, or NULL if it has no id to change. */
static json_t *with_ids_as_texts(const json_t *json)
{
    const json_t *after = json_object_get(json, "after");
    json_auto_t *texts = NULL;
    for (size_t i = 0; i < json_array_size(after); i++) {
        json_int_t id = json_integer_value(json_array_get(after, i));
        if (id > 0) {
            texts = texts ? texts : json_copy((json_t *)after);
            json_array_set_new(texts, i, json_sprintf("#%" JSON_INTEGER_FORMAT, id));
        }
    }
    json_t *copy = texts ? json_copy((json_t *)json) : NULL;
    if (copy) {
        json_object_set(copy, "after", texts);
    }
    return copy;
}

bool job_spec_from_json(const json_t *json, JobSpec *spec, GError **error)
{
    *spec = job_spec_defaults();
    json_auto_t *copy = with_ids_as_texts(json);
    return codec_decode(job_spec_fields, copy ? copy : json, "", spec, error) &&
           job_spec_check(spec, error);
}

Time job_spec_release(const JobSpec *spec, Time submitted)
{
    return spec->not_before == TIME_NEVER ? submitted : MAX(spec->not_before, submitted);
}

JobSpec job_spec_copy(const JobSpec *spec)
{
    JobSpec copy = *spec;
    copy.name = g_strdup(spec->name);
    copy.project = g_strdup(spec->project);
    copy.command = g_strdupv(spec->command);
    copy.image = g_strdup(spec->image);
    copy.sites = g_strdupv(spec->sites);
    copy.home_site = g_strdup(spec->home_site);
    copy.after = g_strdupv(spec->after);
    copy.array = g_strdup(spec->array);
    copy.script = g_strdup(spec->script);
    copy.runtime_s_by_model = json_incref(spec->runtime_s_by_model);
    copy.env = json_incref(spec->env);
    copy.reservation = g_strdup(spec->reservation);
    copy.data = job_data_copy(spec->data);
    json_incref(copy.shape);
    return copy;
}

json_t *job_spec_to_json(const JobSpec *spec)
{
    return codec_encode(job_spec_fields, spec);
}

/* Walking the table of fields instead would take a twentieth of a replay's time. */
void job_spec_clear(JobSpec *spec)
{
    g_clear_pointer(&spec->name, g_free);
    g_clear_pointer(&spec->project, g_free);
    g_clear_pointer(&spec->command, g_strfreev);
    g_clear_pointer(&spec->image, g_free);
    g_clear_pointer(&spec->sites, g_strfreev);
    g_clear_pointer(&spec->home_site, g_free);
    g_clear_pointer(&spec->after, g_strfreev);
    g_clear_pointer(&spec->array, g_free);
    g_clear_pointer(&spec->script, g_free);
    g_clear_pointer(&spec->runtime_s_by_model, json_decref);
    g_clear_pointer(&spec->env, json_decref);
    g_clear_pointer(&spec->reservation, g_free);
    g_clear_pointer(&spec->data, job_data_free);
    g_clear_pointer(&spec->shape, json_decref);
}
