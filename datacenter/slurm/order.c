#include "datacenter/slurm/order.h"

#include <gio/gio.h>
#include <inttypes.h>
#include <math.h>

#include "datacenter/process/child.h"
#include "models/job_environment.h"

#define KHZ_PER_GHZ 1e6

/* Sunward ends a job at its own limit, to the second. Slurm's is for when it cannot. */
#define LIMIT_MARGIN_S MINUTE_S

GResource *slurm_driver_get_resource(void);

const char *order_script(const char *path)
{
    /* Its bytes are part of the program, and end with a NUL. */
    g_autoptr(GBytes) bytes = g_resource_lookup_data(slurm_driver_get_resource(), path, 0, NULL);
    return g_bytes_get_data(bytes, NULL);
}

static char **arguments_of(const Job *job, const char *folder)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const char *script = job_script(job);
    if (script && !g_str_has_prefix(script, "#!")) {
        add_word(words, "/bin/sh");
    }
    if (script) {
        add_word(words, "%s/script", folder);
    }
    g_strv_builder_addv(words, (const char **)job->spec.command + (script != NULL));
    return g_strv_builder_end(words);
}

/* SLURM_JOB_ID stays Slurm's own, or a job's srun or scancel would name someone else's job. */
static char **environment_of(const Job *job)
{
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    g_auto(GStrv) common = g_environ_unsetenv(job_environment(job), "SLURM_JOB_ID");
    g_strv_builder_addv(variables, (const char **)common);
    add_word(variables, "SUNWARD_JOB_ID=%" PRId64, job->id);
    add_word(variables, "SUNWARD_TASKS=%d", job->spec.tasks);
    add_word(variables, "SUNWARD_CORES=%d", job->spec.cores_per_task);
    return g_strv_builder_end(variables);
}

static char *order_name(const char *installation, const Job *job)
{
    return g_strdup_printf("sunward-%" PRId64 "-%d-%.8s", job->id, job->attempt.number,
                           installation);
}

Order *order_new(const Fleet *fleet, const char *installation, const Job *job)
{
    const Pool *pool = fleet_pool_of(fleet, job->attempt.shares[0].host);
    const JobSpec *spec = &job->spec;
    bool has_frequencies = pool->model->frequencies_ghz.count > 1;
    Order *order = g_new(Order, 1);
    *order = (Order){
        .job_id = job->id,
        .attempt = job->attempt.number,
        .name = order_name(installation, job),
        .tasks = spec->tasks,
        .cores_per_task = spec->cores_per_task,
        .core_memory_mib = (int)ceil(spec->memory_gib * MIB_PER_GIB / spec->cores_per_task),
        .begin = job->placement.start,
        .limit_s = isnan(spec->time_limit_s)
                       ? TIME_NEVER
                       : job_stretched_s(fleet, job, spec->time_limit_s) + LIMIT_MARGIN_S,
        .frequency_khz =
            has_frequencies ? (int)lround(job->placement.frequency_ghz * KHZ_PER_GHZ) : 0,
        .had_started = job->attempt.started != TIME_NEVER,
        .environment = environment_of(job),
        .script = g_strdup(job_script(job)),
    };
    order->folder = g_build_filename(pool->slurm->directory, order->name, NULL);
    order->arguments = arguments_of(job, order->folder);
    return order;
}

void order_free(Order *order)
{
    g_free(order->name);
    g_free(order->folder);
    g_strfreev(order->arguments);
    g_strfreev(order->environment);
    g_free(order->script);
    g_free(order);
}

/* An estimate kills nothing, so a job without a limit asks for all the time there is. */
static void add_time(GStrvBuilder *words, const Order *order, const SlurmSettings *settings,
                     const Survey *survey)
{
    Time limit_s = MIN(order->limit_s, survey->max_time_s);
    limit_s = settings->max_time_s > 0 ? MIN(limit_s, settings->max_time_s) : limit_s;
    add_word(words, "--time=%" PRId64,
             limit_s == TIME_NEVER ? 0 : time_ceil(limit_s, MINUTE_S) / MINUTE_S);
    add_word(words, "--begin=%.*s", (int)sizeof(TimeText) - 2, time_format(order->begin).text);
}

char **order_submission(const Order *order, const SlurmSettings *settings, const Survey *survey,
                        bool sets_frequency)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* ALL is the few variables of tools.c. NONE would have the node run a login shell. */
    g_strv_builder_add_many(words, "sbatch", "--no-requeue", "--export=ALL", "--propagate=NONE",
                            "--output=slurm.log", "--open-mode=append", NULL);
    add_word(words, "--job-name=%s", order->name);
    add_word(words, "--chdir=%s", order->folder);
    add_word(words, "--partition=%s", survey->partition);
    add_word(words, "--ntasks=%d", order->tasks);
    add_word(words, "--cpus-per-task=%d", order->cores_per_task);
    add_time(words, order, settings, survey);
    if (order->core_memory_mib > 0) {
        add_word(words, "--mem-per-cpu=%dM", order->core_memory_mib);
    }
    if (sets_frequency && order->frequency_khz > 0) {
        add_word(words, "--cpu-freq=%d", order->frequency_khz);
    }
    if (settings->account) {
        add_word(words, "--account=%s", settings->account);
    }
    if (settings->qos) {
        add_word(words, "--qos=%s", settings->qos);
    }
    return g_strv_builder_end(words);
}
