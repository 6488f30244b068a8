#include "controller/daemon/restore.h"

#include "controller/core/measured.h"
#include "controller/core/sharing.h"
#include "sql/balancing.h"
#include "sql/hosts.h"
#include "sql/links.h"
#include "sql/past_runs.h"
#include "sql/progress.h"
#include "sql/standings.h"

#define RECALL_S (7 * DAY_S)

static bool restore_record(void *core, RecordKind kind, const json_t *record, GError **error)
{
    static bool (*const restorers[RECORD_KIND_COUNT])(Core *, const json_t *, GError **) = {
        [RECORD_CONTROL] = core_restore_control, [RECORD_HOST] = core_restore_host,
        [RECORD_VM] = core_restore_vm,           [RECORD_MIGRATION] = core_restore_migration,
        [RECORD_PLAN] = core_restore_plan,
    };
    return restorers[kind](core, record, error);
}

static void restore_job(void *core, Job *job)
{
    core_restore(core, job);
}

static void recall_run(void *core, const JobSpec *spec, double runtime_s, double slowdown)
{
    core_recall_run(core, spec, runtime_s, slowdown);
}

static Cohort *find_cohort(void *core, int64_t id)
{
    return core_find_cohort(core, id);
}

static void recall_job(void *core, Job *job)
{
    core_recall_arrival(core, &job->spec, job->submitted);
    job_free(job);
}

static bool restore_bandwidths(Core *core, const Fleet *fleet, Database *database, GError **error)
{
    Bandwidths bandwidths;
    bool read = links_read(database, fleet, &bandwidths, error);
    core_restore_bandwidths(core, &bandwidths);
    return read;
}

static bool restore_standings(Core *core, Database *database, GError **error)
{
    json_auto_t *rows = standings_read(database, NULL, error);
    bool restored = rows != NULL;
    for (size_t i = 0; restored && i < json_array_size(rows); i++) {
        restored = core_restore_standing(core, json_array_get(rows, i), error);
    }
    return restored;
}

Core *restore_core(const Fleet *fleet, Database *database, const Installation *installation,
                   GError **error)
{
    Time now = wall_clock();
    Time ledger_end = installation->settled_until == TIME_NEVER ? now : installation->settled_until;
    g_autoptr(Core) core = core_new(fleet, ledger_end, true, error);
    bool restored =
        core && balancing_restore(database, now, restore_record, core, error) &&
        restore_bandwidths(core, fleet, database, error) &&
        past_runs_read(database, fleet, recall_run, core, error) &&
        restore_standings(core, database, error) &&
        progress_read_open(database, &(JobReader){fleet, restore_job, core, find_cohort}, error) &&
        progress_read_arrivals(database, &(JobReader){fleet, recall_job, .context = core},
                               now - RECALL_S, error) &&
        hosts_reset(database, fleet, now, error);
    return restored ? g_steal_pointer(&core) : NULL;
}
