#include "models/job_environment.h"

#include <inttypes.h>
#include <string.h>

#include "models/course.h"
#include "models/step.h"
#include "models/stores.h"

#define OWN_PREFIX "SUNWARD_"

/* Linux refuses to start a program with one variable of 128 KiB. */
#define ENVIRONMENT_LIMIT_BYTES 120000

static const Cohort *array_cohort(const Job *job)
{
    return job->step && job->step->cohort->array.count > 0 ? job->step->cohort : NULL;
}

const char *job_script(const Job *job)
{
    return array_cohort(job) ? array_cohort(job)->script : job->spec.script;
}

JobSpec job_spec_to_run(const Job *job)
{
    JobSpec spec = job_spec_copy(&job->spec);
    if (array_cohort(job)) {
        stores_name_for_index(spec.data, job->step->array_index);
    }
    return spec;
}

static void set_number(json_t *variables, const char *name, int64_t number)
{
    json_object_set_new(variables, name, json_sprintf("%" PRId64, number));
}

static void set_array_variables(json_t *variables, const JobStep *step)
{
    const JobArray *array = &step->cohort->array;
    set_number(variables, "SUNWARD_ARRAY_INDEX", step->array_index);
    set_number(variables, "SUNWARD_ARRAY_COUNT", array->count);
    set_number(variables, "SLURM_ARRAY_JOB_ID", step->cohort->id);
    set_number(variables, "SLURM_ARRAY_TASK_ID", step->array_index);
    set_number(variables, "SLURM_ARRAY_TASK_COUNT", array->count);
    set_number(variables, "SLURM_ARRAY_TASK_MIN", array->lowest);
    set_number(variables, "SLURM_ARRAY_TASK_MAX", array->highest);
    set_number(variables, "SLURM_ARRAY_TASK_STEP", array->stride);
}

char **job_environment(const Job *job)
{
    json_auto_t *variables = json_object();
    set_number(variables, "SLURM_CPUS_PER_TASK", job_task_vcpus(job));
    set_number(variables, "SLURM_NTASKS", job_tasks(job));
    json_object_set_new(variables, "SLURM_JOB_NAME", json_string(job->spec.name));
    json_object_update(variables, array_cohort(job) ? array_cohort(job)->env : job->spec.env);
    set_number(variables, "SLURM_JOB_ID", job->id);
    if (job->step && job->step->workflow) {
        set_number(variables, "SUNWARD_WORKFLOW_ID", job->step->workflow);
    }
    if (array_cohort(job)) {
        set_array_variables(variables, job->step);
    }
    char **list = g_new0(char *, json_object_size(variables) + 1);
    char **next = list;
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value) {
        *next++ = g_strconcat(name, "=", json_string_value(value), NULL);
    }
    return list;
}

static bool check_variable(const char *name, const json_t *value, GError **error)
{
    if (!*name || g_ascii_isdigit(*name) ||
        name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")]) {
        return fail_field(error, "", "env",
                          "\"%.80s\" is not a variable's name: letters, digits and '_', with no "
                          "digit first",
                          name);
    }
    if (g_str_has_prefix(name, OWN_PREFIX)) {
        return fail_field(error, "env", name, "names that begin with " OWN_PREFIX " are reserved");
    }
    return (json_is_string(value) &&
            strlen(json_string_value(value)) == json_string_length(value)) ||
           fail_field(error, "env", name, "must be text without NUL; put a number in quotes");
}

bool environment_check(const json_t *env, GError **error)
{
    size_t bytes = 0;
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)env, name, value) {
        if (!check_variable(name, value, error)) {
            return false;
        }
        bytes += strlen(name) + json_string_length(value);
    }
    return bytes <= ENVIRONMENT_LIMIT_BYTES ||
           fail_field(error, "", "env", "has %zu bytes; the limit is %d", bytes,
                      ENVIRONMENT_LIMIT_BYTES);
}
