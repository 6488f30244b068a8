#include "models/slurm.h"

#include <string.h>

#include "models/model_runtimes.h"

#define DEFAULT_POLL_S 5

static const Field settings_fields[] = {
    {FIELD(SlurmSettings, user, FIELD_NAME), .required = true},
    {FIELD(SlurmSettings, directory, FIELD_TEXT), .required = true, .min = 1},
    {FIELD(SlurmSettings, partition, FIELD_NAME)},
    {FIELD(SlurmSettings, account, FIELD_NAME)},
    {FIELD(SlurmSettings, qos, FIELD_NAME)},
    {FIELD(SlurmSettings, conf, FIELD_TEXT), .min = 1},
    {FIELD(SlurmSettings, bin, FIELD_TEXT), .min = 1},
    {FIELD(SlurmSettings, projects, FIELD_TEXTS)},
    {FIELD(SlurmSettings, max_time_s, FIELD_INT), .min = MINUTE_S, .max = YEAR_S},
    {FIELD(SlurmSettings, poll_s, FIELD_INT), .min = 1, .max = HOUR_S},
    {FIELD(SlurmSettings, trust_submitters, FIELD_BOOL)},
    {0},
};

static const struct {
    const char *field;
    const char *text;
} lacks[] = {
    [LACK_IMAGE] = {"image", "cannot boot the job's image"},
    [LACK_INPUTS] = {"inputs", "cannot stage the job's inputs"},
    [LACK_OUTPUTS] = {"outputs", "cannot stage the job's outputs"},
    [LACK_SUSPENSION] = {"preemptible", "cannot suspend a job"},
    [LACK_MOVES] = {"migratable", "cannot move a running job"},
    [LACK_SHAPES] = {"shape", "cannot change a job's size"},
    [LACK_TIME] = {"runtime_s", "cannot run a job for longer than its max_time_s"},
    [LACK_PRIVACY] = {"project", "cannot keep projects apart, and takes only those that "
                                 "slurm.projects lists"},
};

static bool check_absolute(const char *path, const char *key, const char *value, GError **error)
{
    return !value || g_path_is_absolute(value) ||
           fail_field(error, path, key, "must be an absolute path");
}

static bool decode(SlurmSettings *settings, const char *path, GError **error)
{
    return codec_decode(settings_fields, settings->source, path, settings, error) &&
           check_absolute(path, "directory", settings->directory, error) &&
           check_absolute(path, "conf", settings->conf, error) &&
           check_absolute(path, "bin", settings->bin, error) &&
           (!strpbrk(settings->directory, "%\\") ||
            fail_field(error, path, "directory", "must not hold %% or \\, which Slurm rewrites"));
}

bool slurm_settings_adopt(Pool *pool, json_t *json, const char *group_path, GError **error)
{
    if (pool->slurm) {
        return !json || json_equal(json, pool->slurm->source) ||
               fail_field(error, group_path, "slurm",
                          "differs from that of an earlier group of this model at this site");
    }
    if (!json) {
        return fail_field(error, group_path, "slurm",
                          "is required with driver: slurm, with at least a user and a directory");
    }
    pool->slurm = g_new(SlurmSettings, 1);
    *pool->slurm = (SlurmSettings){.source = json_incref(json), .poll_s = DEFAULT_POLL_S};
    g_autofree char *path = g_strconcat(group_path, ".slurm", NULL);
    return decode(pool->slurm, path, error);
}

void slurm_settings_free(SlurmSettings *settings)
{
    if (settings) {
        codec_clear(settings_fields, settings);
        json_decref(settings->source);
        g_free(settings);
    }
}

static bool may_share_account(const SlurmSettings *settings, const char *project)
{
    const char *const *listed = (const char *const *)settings->projects;
    return !project || settings->trust_submitters ||
           (listed && (g_strv_contains(listed, project) || g_strv_contains(listed, "*")));
}

SlurmLack slurm_lack(const Pool *pool, const JobSpec *spec)
{
    if (!pool_is_slurm(pool)) {
        return LACK_NONE;
    }
    int max_time_s = pool->slurm->max_time_s;
    const bool needs[] = {
        [LACK_IMAGE] = spec->image != NULL,
        [LACK_INPUTS] = job_file_count(spec->data, DIRECTION_INPUT) > 0,
        [LACK_OUTPUTS] = job_file_count(spec->data, DIRECTION_OUTPUT) > 0,
        [LACK_SUSPENSION] = spec->preemptible,
        [LACK_MOVES] = spec->migratable,
        [LACK_SHAPES] = spec->shape != NULL,
        [LACK_TIME] =
            max_time_s > 0 && spec->runtime_s * model_runtime_ratio(spec, pool->model) > max_time_s,
        [LACK_PRIVACY] = !may_share_account(pool->slurm, spec->project),
    };
    for (SlurmLack lack = 0; lack < G_N_ELEMENTS(needs); lack++) {
        if (needs[lack]) {
            return lack;
        }
    }
    return LACK_NONE;
}

const char *slurm_lack_text(SlurmLack lack)
{
    return lacks[lack].text;
}

bool slurm_admits(const Fleet *fleet, const Pool *pool, const JobSpec *spec, GError **error)
{
    SlurmLack lack = slurm_lack(pool, spec);
    return lack == LACK_NONE ||
           fail_field(error, "", lacks[lack].field, "%s is a Slurm cluster, which %s",
                      fleet->sites[pool->site].name, lacks[lack].text);
}
