/* A past for a demo: the simulator's core runs up to now, and is stored as a leader's would be. */
#include <errno.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#include "api/cli/cli.h"
#include "controller/core/core.h"
#include "controller/simulator/simulator.h"
#include "datacenter/formats/scenario.h"
#include "datacenter/process/process.h"
#include "models/admission.h"
#include "sql/cluster.h"
#include "sql/installation.h"
#include "sql/jobs.h"
#include "sql/progress.h"
#include "sql/schema.h"

#define OPEN_DIRECTORY_LIMIT 16

static char *state_directory;
static int signal_fd;

static const GOptionEntry options[] = {
    {"state", 0, 0, G_OPTION_ARG_FILENAME, &state_directory,
     "A directory for serve, which must not exist yet", "DIR"},
    G_OPTION_ENTRY_NULL,
};

static bool check_uninterrupted(GError **error)
{
    return poll(&(struct pollfd){.fd = signal_fd, .events = POLLIN}, 1, 0) == 0 ||
           fail(error, ERROR_FAILED, "stopped by a signal");
}

typedef struct {
    const Fleet *fleet;
    Database *database;
    Witness witness;
    GError *error;
} Scribe;

static void store_output(void *context, const CoreOutput *output)
{
    Scribe *scribe = context;
    g_autoptr(GHashTable) withdrawn = g_hash_table_new(NULL, NULL);
    if (scribe->error || !check_uninterrupted(&scribe->error) ||
        !progress_save(scribe->database, scribe->fleet, output->jobs, withdrawn, &scribe->error) ||
        !ledger_save(scribe->database, scribe->fleet, output->entries, &scribe->error)) {
        scribe->witness.until = 0; /* which ends the replay */
    }
}

static bool check_scenario(const Fleet *fleet, const Workload *workload, Time now, GError **error)
{
    for (const Site *site = fleet->sites; site < fleet->sites + fleet->site_count; site++) {
        if (!site_is_synthetic(site)) {
            return fail(error, ERROR_INPUT,
                        "seed is for demos, and the signals of %s are not marked as synthetic",
                        site->name);
        }
    }
    const WorkloadJob *jobs = (const WorkloadJob *)workload->jobs->data;
    if (workload->jobs->len == 0 || jobs->submit > now || jobs->step) {
        return fail(error, ERROR_INPUT,
                    "seed needs jobs that were submitted before now, and that wait for no others");
    }
    for (const WorkloadJob *job = jobs; job < jobs + workload->jobs->len; job++) {
        if (!admission_check(fleet, &job->spec, error)) {
            g_prefix_error(error, "job %s: ", job->spec.name);
            return false;
        }
    }
    return true;
}

/* In a new database they get the ids that the simulator gives them. One that is still open when
 * serve takes over may reach a real host, so none keeps a command of its own. */
static bool submit_jobs(Database *database, const Workload *workload, Time now, GError **error)
{
    bool stored = true;
    for (guint i = 0; stored && i < workload->jobs->len; i++) {
        const WorkloadJob *job = &g_array_index(workload->jobs, WorkloadJob, i);
        JobSpec spec = job->spec;
        spec.command = (char *[]){"true", NULL};
        spec.script = NULL;
        json_auto_t *json = job_spec_to_json(&spec);
        g_autofree char *text = json_dumps(json, JSON_STYLE | JSON_COMPACT);
        Submission *submission =
            &(Submission){text, spec.project, job->submit, .deadline = spec.deadline};
        stored = job->submit > now ||
                 (check_uninterrupted(error) && jobs_submit(database, &submission, 1, error));
    }
    return stored;
}

static Simulation *replay_into(const char *url, const Fleet *fleet, Workload *workload, Time now,
                               GError **error)
{
    g_autoptr(Database) database = database_new(url);
    if (!database_connect(database, error) || !schema_migrate(database, error) ||
        !database_begin(database, error) ||
        !installation_set_currency(database, fleet->currency, error) ||
        !submit_jobs(database, workload, now, error)) {
        return NULL;
    }
    Scribe scribe = {fleet, database, .witness = {now, store_output, &scribe}};
    workload->idle_until = now;
    g_autoptr(Simulation) result = simulate_witnessed(fleet, workload, &scribe.witness, error);
    if (result && scribe.error) {
        g_propagate_error(error, scribe.error);
        return NULL;
    }
    g_clear_error(&scribe.error);
    bool stored = result && installation_save_settled(database, now, error) &&
                  database_commit(database, error);
    return stored ? g_steal_pointer(&result) : NULL;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

/* An interrupted seed leaves neither a server nor a directory, so that it can be run again. */
static Simulation *seed(const Fleet *fleet, Workload *workload, Time now, GError **error)
{
    signal_fd = process_watch_signals();
    if (mkdir(state_directory, S_IRWXU) != 0) {
        fail(error, ERROR_INPUT, "--state: %s: %s; seed writes only to a new directory",
             state_directory, g_strerror(errno));
        return NULL;
    }
    Cluster *cluster = cluster_open(state_directory, error);
    Simulation *result =
        cluster ? replay_into(cluster_url(cluster), fleet, workload, now, error) : NULL;
    g_clear_pointer(&cluster, cluster_close);
    if (!result && !check_uninterrupted(NULL)) {
        nftw(state_directory, remove_entry, OPEN_DIRECTORY_LIMIT, FTW_DEPTH | FTW_PHYS);
    }
    return result;
}

static bool run(const CliCall *call, GError **error)
{
    if (!state_directory) {
        return fail(error, ERROR_INPUT, "seed needs --state DIR");
    }
    const char *path = call->arguments[0];
    Time now = wall_clock();
    g_autoptr(Fleet) fleet = scenario_load_fleet(path, NULL, FLEET_SIMULATED, error);
    g_autoptr(Workload) workload = fleet ? scenario_load_workload(path, fleet, error) : NULL;
    if (!workload || !check_scenario(fleet, workload, now, error)) {
        return false;
    }
    g_autoptr(Simulation) result = seed(fleet, workload, now, error);
    if (result && call->json) {
        json_auto_t *json = json_pack("{so so si}", "from", time_to_json(result->start), "to",
                                      time_to_json(now), "jobs", result->runs->len);
        cli_print_json(json);
    } else if (result) {
        printf("Simulated %u jobs from %s until now.\n", result->runs->len,
               time_format(result->start).text);
    }
    return result != NULL;
}

const CliCommand seed_command = {
    .name = "seed",
    .usage = "SCENARIO --state DIR",
    .summary = "Give a new demo a past, by simulating a scenario up to now",
    .example = "sunward seed demo.yaml --state demo-state",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
