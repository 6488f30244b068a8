/* All that a cluster prints and that a job can leave in its folder, as one attempt meets it. The
 * input's parts are the files "status", "slurm.log" and "0.stdout", then each command's output. */
#include <glib/gstdio.h>
#include <string.h>

#include "datacenter/slurm/run.h"
#include "tests/fuzz/input.h"

#define NOW 1900000000
#define NODE_CORES 4
#define NAME "job"

/* In place of tools.c. */
struct Tools {
    InputParts *outputs;
};

char *tools_run(Tools *tools, const char *const *arguments, G_GNUC_UNUSED const char *input,
                GError **error)
{
    const char *output = input_next_part(tools->outputs);
    if (!output) {
        fail(error, ERROR_FAILED, "%s failed", arguments[0]);
    }
    return g_strdup(output);
}

static void check_event(G_GNUC_UNUSED void *context, const Event *event)
{
    g_assert_true(event->time >= 0 && event->time <= TIME_NEVER);
    g_assert_true(event->until >= 0 && event->until <= TIME_NEVER);
    g_assert_true(event->exit_code >= 0 && event->exit_code <= G_MAXUINT8);
    g_assert_cmpint(event->energy_j, >=, 0);
}

static void check_output(G_GNUC_UNUSED void *context, const OutputChunk *chunk)
{
    g_assert_cmpint(chunk->offset, <=, OUTPUT_LIMIT_BYTES);
}

/* The planner adds these up, and lays one job out after another. */
static void check_survey(const Survey *survey)
{
    g_assert_true(survey->usable_cores >= 0 && survey->busy_cores >= 0);
    g_assert_cmpint(survey->max_time_s, >=, 0);
    int64_t running_cores = 0;
    for (guint i = 0; i < survey->loads->len; i++) {
        const ForeignLoad *load = &g_array_index(survey->loads, ForeignLoad, i);
        g_assert_cmpint(load->cores, >, 0);
        running_cores += load->is_running ? load->cores : 0;
        g_assert_cmpint(running_cores, <=, G_MAXINT);
        g_assert_true(load->time >= 0 && load->time < TIME_NEVER);
        g_assert_true(load->duration_s >= 0 && load->duration_s <= G_MAXINT);
    }
}

static int booked_cores(G_GNUC_UNUSED void *context, const char *name)
{
    return g_str_equal(name, NAME);
}

static void fill_folder(InputParts *parts)
{
    static const char *const files[] = {NAME "/status", NAME "/slurm.log", NAME "/0.stdout"};
    g_mkdir(NAME, S_IRWXU);
    g_rmdir(NAME "/claim");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *text = input_next_part(parts);
        g_unlink(files[i]); /* overwriting has the file system flush it */
        input_write(files[i], text ? text : "", text ? strlen(text) : 0);
    }
}

static void follow_attempt(Scene *scene)
{
    Order *order = g_new(Order, 1);
    *order = (Order){.name = g_strdup(NAME), .folder = g_strdup(NAME), .tasks = 1, .begin = NOW};
    Progress progress;
    if (folder_read(order, &progress, NULL) && progress.started != TIME_NEVER) {
        folder_claim(order);
    }
    Run *run = run_new(order, false, scene);
    scene->survey_count++;
    run_advance(run, scene);
    scene->survey_count++;
    run->should_stop = true;
    run_advance(run, scene);
    run_free(run);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(InputParts) parts = input_split(data, size);
    fill_folder(&parts);
    Tools tools = {&parts};
    SlurmSettings settings = {0};
    Pool pool = {.model = &(ServerModel){.cores = NODE_CORES}, .slurm = &settings};
    Scene scene = {&settings, &tools, &(DriverSink){check_event, check_output, .context = NULL},
                   .now = NOW};
    GError *error = NULL;
    input_check_verdict(survey_abilities(&tools, &scene.abilities, &error), &error);
    g_autoptr(Survey) survey =
        survey_take(&(Surveyor){&tools, &pool, booked_cores, NULL}, NOW, &error);
    input_check_verdict(survey, &error);
    if (survey) {
        check_survey(survey);
        scene.survey = survey;
        follow_attempt(&scene);
    }
    return 0;
}
