#include "datacenter/slurm/run.h"

#include <inttypes.h>
#include <string.h>

/* Submissions that leave no job behind although the cluster answers. */
#define SUBMISSION_LIMIT 3

/* A job that slurmctld has forgotten runs on until its node registers again. */
#define UNLISTED_LIMIT_S 30

#define ACCOUNTING_WAIT_S 30
#define RANKS_PER_PASS 64
#define STREAM_COUNT 2
#define SIGNALLED_CODE 128

typedef struct {
    const char *state;
    Outcome after_start;
    Outcome before_start;
} Ending;

static const Ending endings[] = {
    {"CANCELLED", OUTCOME_CANCELLED, OUTCOME_CANCELLED},
    {"TIMEOUT", OUTCOME_TIME_LIMIT, OUTCOME_BOOT_FAILED},
    {"NODE_FAIL", OUTCOME_LOST, OUTCOME_UNREACHABLE},
    {"BOOT_FAIL", OUTCOME_LOST, OUTCOME_UNREACHABLE},
    {"PREEMPTED", OUTCOME_LOST, OUTCOME_UNREACHABLE},
    {NULL, OUTCOME_EXITED, OUTCOME_BOOT_FAILED},
};

static const Ending *ending_of(const Listed *listed)
{
    const Ending *ending = endings;
    while (ending->state && !(listed && g_str_equal(ending->state, listed->state))) {
        ending++;
    }
    return ending;
}

Run *run_new(Order *order, bool should_stop, const Scene *scene)
{
    Run *run = g_new(Run, 1);
    *run = (Run){order, should_stop, .acted_in = scene->survey_count,
                 .offsets = g_new0(int64_t, (size_t)order->tasks * STREAM_COUNT)};
    return run;
}

void run_free(Run *run)
{
    order_free(run->order);
    g_free(run->refusal);
    g_free(run->told);
    g_free(run->offsets);
    g_free(run);
}

static void report(const Run *run, const Scene *scene, Event event)
{
    event.job_id = run->order->job_id;
    event.attempt = run->order->attempt;
    scene->sink->event(scene->sink->context, &event);
}

G_GNUC_PRINTF(3, 4) static void tell_wait(Run *run, const Scene *scene, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    if (g_strcmp0(run->told, message) != 0) {
        report(run, scene, (Event){EVENT_ATTEMPT_PENDING, .message = message});
        g_free(run->told);
        run->told = g_steal_pointer(&message);
    }
}

static void pass_output(Run *run, const Scene *scene, int ranks)
{
    for (int left = MIN(ranks, run->order->tasks); left > 0; left--) {
        folder_pass_output(run->order, run->next_rank,
                           &run->offsets[(size_t)run->next_rank * STREAM_COUNT], scene->sink);
        run->next_rank = (run->next_rank + 1) % run->order->tasks;
    }
}

static void tell_exit(Run *run, const Scene *scene, Event event)
{
    pass_output(run, scene, run->order->tasks);
    event.kind = EVENT_ATTEMPT_EXITED;
    event.time = MIN(event.time, scene->now);
    report(run, scene, event);
    run->told_exit = true;
}

static void tell_start(Run *run, Scene *scene, const Progress *progress)
{
    const Listed *listed =
        scene->survey ? survey_find(scene->survey, run->order->name, run->slurm_id) : NULL;
    scene->lacks_cpufreq |= !progress->can_set_frequency;
    report(run, scene,
           (Event){EVENT_ATTEMPT_STARTED, .time = progress->started,
                   .until =
                       MIN(progress->ended, listed && !listed->is_live ? listed->end : TIME_NEVER),
                   .failed = !progress->can_set_frequency});
    run->told_start = true;
}

/* Only a survey that began after the last submission can show that there is no job. */
static bool has_fresh_survey(const Run *run, const Scene *scene)
{
    return scene->survey && scene->survey_count > run->acted_in;
}

static void submit(Run *run, Scene *scene, const Progress *progress)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) arguments = order_submission(run->order, scene->settings, scene->survey,
                                               scene->abilities.sets_frequency);
    g_autofree char *printed =
        progress->is_prepared || folder_prepare(run->order, &error)
            ? tools_run(scene->tools, (const char **)arguments, order_script("/batch.sh"), &error)
            : NULL;
    run->acted_in = scene->survey_count;
    g_free(run->refusal);
    run->refusal = printed ? NULL : g_strdup(error->message);
    /* A limit on the number of the account's jobs passes as others end. */
    bool is_passing =
        !printed && (strstr(error->message, "SubmitJob") || strstr(error->message, "temporarily"));
    scene->is_saturated = is_passing;
    run->submissions += !is_passing;
    scene->wants_survey |= !is_passing;
    tell_wait(run, scene, printed ? "It waits in Slurm's queue%s." : "It waits for Slurm: %s.",
              printed ? "" : error->message);
}

/* It is over only if a late copy of the batch job can no longer begin it. */
static void end_unstarted(Run *run, const Scene *scene, const Progress *progress, Outcome outcome,
                          const char *message)
{
    if (!progress->is_prepared || folder_claim(run->order)) {
        tell_exit(run, scene, (Event){.outcome = outcome, .time = scene->now, .message = message});
    }
}

static void follow_unstarted(Run *run, Scene *scene, const Progress *progress)
{
    bool is_fresh = has_fresh_survey(run, scene);
    const Listed *listed = is_fresh ? survey_find(scene->survey, run->order->name, 0) : NULL;
    /* Slurm keeps a record of some jobs that it refuses. */
    bool is_refusal = listed && run->refusal && g_str_equal(listed->state, "FAILED");
    g_autofree char *message = NULL;
    if (listed && listed->is_live) {
        tell_wait(run, scene, "It waits in Slurm's queue as job %" PRId64 " (%s).", listed->id,
                  listed->reason);
    } else if (listed && !is_refusal) {
        Outcome outcome = ending_of(listed)->before_start;
        message = g_strdup_printf(
            "Slurm's job %" PRId64 " ended as %s (%s) before the command began.%s", listed->id,
            listed->state, listed->reason,
            outcome == OUTCOME_BOOT_FAILED ? " Can its nodes write to slurm.directory?" : "");
        end_unstarted(run, scene, progress, outcome, message);
    } else if (scene->obstacle) {
        tell_wait(run, scene, "It waits for Slurm: %s.", scene->obstacle);
    } else if (scene->is_saturated) {
        tell_wait(run, scene, "It waits until Slurm takes more of the account's jobs.");
    } else if (is_fresh && run->submissions >= SUBMISSION_LIMIT) {
        message = g_strdup_printf("Slurm did not take it: %s.",
                                  run->refusal ? run->refusal : "it kept no record of the job");
        end_unstarted(run, scene, progress, OUTCOME_BOOT_FAILED, message);
    } else if (is_fresh || (!progress->is_prepared && run->submissions == 0 && !run->refusal)) {
        submit(run, scene, progress);
    }
}

static void end_by_slurm(Run *run, const Scene *scene, const Progress *progress,
                         const Listed *listed)
{
    Outcome outcome = ending_of(listed)->after_start;
    bool is_own_exit = outcome == OUTCOME_EXITED && progress->has_exited;
    bool ran_out_of_memory = listed && g_str_equal(listed->state, "OUT_OF_MEMORY");
    g_autofree char *remark = folder_last_remark(run->order);
    g_autofree char *message =
        listed ? g_strdup_printf("Slurm's job %" PRId64 " ended as %s. %s", listed->id,
                                 listed->state, remark)
               : g_strdup_printf("Slurm no longer knows the job, and it left no exit code. %s",
                                 remark);
    tell_exit(run, scene,
              (Event){.outcome = outcome == OUTCOME_EXITED && !is_own_exit ? OUTCOME_LOST : outcome,
                      .exit_code = progress->exit_code,
                      .time = MIN(progress->ended, listed ? listed->end : TIME_NEVER),
                      .message = is_own_exit && !ran_out_of_memory ? NULL : g_strchomp(message)});
}

/* A signal may have been Slurm's, so then its word is awaited. */
static void follow_started(Run *run, Scene *scene, const Progress *progress)
{
    if (progress->has_exited && progress->exit_code < SIGNALLED_CODE) {
        tell_exit(run, scene,
                  (Event){.outcome = OUTCOME_EXITED,
                          .exit_code = progress->exit_code,
                          .time = progress->ended});
        return;
    }
    pass_output(run, scene, RANKS_PER_PASS);
    bool has_ended = progress->ended != TIME_NEVER;
    scene->wants_survey |= has_ended;
    if (!has_fresh_survey(run, scene)) {
        run->unlisted_since = 0;
        return;
    }
    const Listed *listed = survey_find(scene->survey, run->order->name, run->slurm_id);
    run->unlisted_since = listed ? 0 : run->unlisted_since ? run->unlisted_since : scene->now;
    if (listed ? !listed->is_live
               : has_ended || scene->now >= run->unlisted_since + UNLISTED_LIMIT_S) {
        end_by_slurm(run, scene, progress, listed);
    }
}

static bool has_left_slurm(Run *run, Scene *scene, const Progress *progress)
{
    scene->wants_survey = true;
    if (!has_fresh_survey(run, scene)) {
        return false;
    }
    const Listed *listed = survey_find(scene->survey, run->order->name, 0);
    if (!listed || !listed->is_live) {
        return true;
    }
    /* By name, since ids are given out again once slurmctld has lost its state. */
    bool ends_by_itself = progress->has_exited && listed->id == run->slurm_id &&
                          scene->now < progress->ended + UNLISTED_LIMIT_S;
    if (!ends_by_itself && run->cancelled_in != scene->survey_count &&
        !g_str_equal(listed->state, "COMPLETING")) {
        const char *arguments[] = {"scancel", "--me", "--name", run->order->name, NULL};
        g_free(tools_run(scene->tools, arguments, NULL, NULL));
        run->cancelled_in = scene->survey_count;
    }
    return false;
}

static bool clear_away(Run *run, Scene *scene, const Progress *progress)
{
    if (!progress->is_claimed) {
        folder_claim(run->order);
    }
    if (!run->ended_at && !has_left_slurm(run, scene, progress)) {
        return false;
    }
    run->ended_at = run->ended_at ? run->ended_at : scene->now;
    Event gone = {.kind = EVENT_ATTEMPT_GONE};
    if (scene->abilities.accounts_energy && run->slurm_id && scene->survey &&
        !survey_energy(scene->tools, scene->survey, run->order->name, run->slurm_id,
                       run->order->begin, &gone.energy_j) &&
        scene->now < run->ended_at + ACCOUNTING_WAIT_S) {
        return false;
    }
    pass_output(run, scene, run->order->tasks);
    g_autoptr(GError) error = NULL;
    if (!folder_remove(run->order, scene->tools, &error)) {
        g_warning("%s is left behind: %s", run->order->folder, error->message);
    }
    report(run, scene, gone);
    return true;
}

bool run_advance(Run *run, Scene *scene)
{
    if (run->told_exit && !run->should_stop) {
        return true;
    }
    Progress progress;
    g_autoptr(GError) error = NULL;
    if (!folder_read(run->order, &progress, &error)) {
        tell_wait(run, scene, "It waits for %s.", error->message);
        return true;
    }
    run->slurm_id = run->slurm_id ? run->slurm_id : progress.slurm_id;
    if (run->should_stop) {
        return !clear_away(run, scene, &progress);
    }
    if (scene->survey && !has_fresh_survey(run, scene) && progress.is_claimed &&
        progress.ended == TIME_NEVER) {
        scene->wants_survey = true; /* it may have been ended without a trace in its folder */
        return true;
    }
    if (progress.started != TIME_NEVER && !run->told_start) {
        tell_start(run, scene, &progress);
    }
    if (progress.is_claimed || run->told_start || run->order->had_started) {
        follow_started(run, scene, &progress);
    } else {
        follow_unstarted(run, scene, &progress);
    }
    return true;
}
