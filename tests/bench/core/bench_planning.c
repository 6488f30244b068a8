/* CPU time of a full plan and of one arrival, through the core, on fleets and jobs drawn at random.
 * An argument from 0 to 5 runs that size alone. */
#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "controller/core/core.h"
#include "models/carbon_policy.h"
#include "models/random.h"
#include "tests/bench/targets.h"

#define NOW 1893456000
#define LATE_ARRIVALS 1000
#define LARGE_JOBS 100000

typedef struct {
    int jobs;
    int sites;
    int hosts;
    bool mixed;     /* tasks of many sizes with memory, and not all of one core */
    int shortest_s; /* the longest jobs take a hundred times that */
} Trial;

static double cpu_ms(void)
{
    return (double)clock() * 1000 / CLOCKS_PER_SEC;
}

static Series *daily_wave(Random *random, double mean)
{
    double values[24];
    double phase = random_ratio(random) * 2 * M_PI;
    for (int hour = 0; hour < 24; hour++) {
        values[hour] =
            mean * (1 + 0.4 * sin(phase + hour * M_PI / 12) + 0.1 * random_ratio(random));
    }
    return series_new_daily(values, G_N_ELEMENTS(values));
}

static Fleet *make_fleet(const Trial *trial, Random *random)
{
    json_auto_t *json = json_loads(
        "{\"policy\": {\"host_sleep\": true}, \"sites\": [], \"server_models\": {\"node\": "
        "{\"cores\": 32, \"memory_gib\": 128, \"frequencies_ghz\": [1.8, 2.1, 2.4, 2.7, 3.0], "
        "\"power_w\": [100, 330]}}}",
        0, NULL);
    for (int site = 0; site < trial->sites; site++) {
        g_autofree char *name = g_strdup_printf("site%d", site);
        json_array_append_new(json_object_get(json, "sites"),
                              json_pack("{ss s{} s{} s{sf} s[{ss ss si}]}", "name", name, "carbon",
                                        "price", "cooling", "pue", 1.2, "hosts", "name", name,
                                        "model", "node", "count", trial->hosts / trial->sites));
    }
    Fleet *fleet = fleet_from_json(json, FLEET_SIMULATED, NULL);
    for (int site = 0; site < trial->sites; site++) {
        fleet->sites[site].carbon.series = daily_wave(random, 50 + 600 * random_ratio(random));
        fleet->sites[site].price.series = daily_wave(random, 30 + 80 * random_ratio(random));
    }
    return fleet;
}

static void submit(Core *core, int64_t id, const Trial *trial, Random *random)
{
    JobSpec spec = job_spec_defaults();
    int cores = 1 << random_below(random, 8);
    int widest = trial->mixed ? 1 << random_below(random, 6) : 1;
    spec.cores_per_task = MIN(cores, widest);
    spec.tasks = cores / spec.cores_per_task;
    spec.memory_gib = trial->mixed ? spec.cores_per_task * (1 << random_below(random, 4)) : 0;
    spec.memory_gib = MIN(spec.memory_gib, 128);
    spec.runtime_s = round(trial->shortest_s * pow(100, random_ratio(random)));
    spec.cpu_bound = 0.5 + 0.5 * random_ratio(random);
    spec.not_before = NOW + MINUTE_S;
    spec.deadline = NOW + (Time)spec.runtime_s + (6 + random_below(random, 36)) * HOUR_S;
    core_handle(core, &(Event){EVENT_JOB_SUBMITTED, .job = job_new(id, &spec, NOW)});
}

/* Which of the trial's jobs are planned in time. */
typedef struct {
    int jobs;
    bool *is_on_time; /* by id - 1 */
    int on_time;
    int changed; /* in the last output */
} Tally;

static Replan *take_replan(Core *core, Tally *tally)
{
    const CoreOutput *output = core_output(core);
    Replan *replan = NULL;
    for (guint i = 0; i < output->commands->len; i++) {
        const Command *command = &g_array_index(output->commands, Command, i);
        replan = command->kind == COMMAND_REPLAN ? command->replan : replan;
    }
    tally->changed = (int)output->jobs->len;
    for (guint i = 0; i < output->jobs->len; i++) {
        const Job *job = output->jobs->pdata[i];
        if (job->id <= tally->jobs) {
            bool is_on_time = job->state == JOB_PLANNED && job->placement.end <= job->spec.deadline;
            tally->on_time += is_on_time - tally->is_on_time[job->id - 1];
            tally->is_on_time[job->id - 1] = is_on_time;
        }
    }
    core_clear_output(core);
    return replan;
}

/* A fleet that stays overloaded has no gaps left to close for its next plan. */
static double time_next_plan_ms(Core *core, const Fleet *fleet, Tally *tally)
{
    core_handle(core, &(Event){EVENT_POLICY_CHANGED, .policy = carbon_policy_new(fleet)});
    core_decide(core);
    Replan *replan = take_replan(core, tally);
    double began = cpu_ms();
    replan_run(replan);
    double taken_ms = cpu_ms() - began;
    replan_free(replan);
    return taken_ms;
}

static void measure(const Trial *trial)
{
    Random random = {1};
    g_autoptr(Fleet) fleet = make_fleet(trial, &random);
    g_autoptr(Core) core = core_new(fleet, NOW, false, NULL);
    for (int id = 1; id <= trial->jobs; id++) {
        submit(core, id, trial, &random);
    }
    double began = cpu_ms();
    core_decide(core);
    double booked = cpu_ms();
    g_autofree bool *is_on_time = g_new0(bool, trial->jobs);
    Tally tally = {trial->jobs, .is_on_time = is_on_time};
    Replan *replan = take_replan(core, &tally);
    int on_arrival = tally.on_time;
    double planning = cpu_ms();
    replan_run(replan);
    double planned = cpu_ms();
    core_handle(core, &(Event){EVENT_PLAN_READY, .replan = replan});
    core_decide(core);
    double adopted = cpu_ms();
    replan_free(take_replan(core, &tally));
    int moved = tally.changed;
    double arriving = cpu_ms();
    for (int i = 1; i <= LATE_ARRIVALS; i++) {
        submit(core, trial->jobs + i, trial, &random);
        core_decide(core);
        replan_free(take_replan(core, &tally));
    }
    double arrival_ms = (cpu_ms() - arriving) / LATE_ARRIVALS;
    double next_plan_ms = time_next_plan_ms(core, fleet, &tally);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%7d %5d %6d %-8s %8d %8d %8.0f %8.0f %8.0f %7d %10.3f %7.0f %7ld\n", trial->jobs,
           trial->sites, trial->hosts, trial->mixed ? "mixed" : "one core", on_arrival,
           tally.on_time, booked - began, planned - planning, adopted - planned, moved, arrival_ms,
           next_plan_ms, usage.ru_maxrss / 1024);
    double plan_limit_ms = trial->jobs < LARGE_JOBS ? 150 : 2000;
    g_autofree char *label =
        g_strdup_printf("%d jobs of %d s or more, %s", trial->jobs, trial->shortest_s,
                        trial->mixed ? "mixed" : "one core");
    report_at_most(label, "a full plan", planned - planning, "ms", plan_limit_ms);
    report_at_most(label, "the next plan", next_plan_ms, "ms", plan_limit_ms);
    report_at_most(label, "one more job", arrival_ms, "ms", 1);
    report_at_most(label, "peak memory", (double)usage.ru_maxrss / 1024, "MB", 500);
}

int main(int argc, char **argv)
{
    /* The last two have more work than fits before the deadlines. */
    Trial trials[] = {{10000, 6, 1000, false, 300},    {10000, 6, 1000, true, 300},
                      {100000, 20, 10000, false, 300}, {100000, 20, 10000, true, 300},
                      {10000, 6, 1000, true, 750},     {100000, 20, 10000, true, 750}};
    puts("   jobs sites  hosts tasks     on time replanned book ms  plan ms adopt ms   moved "
         "arrival ms next ms peak MB");
    for (size_t i = 0; i < G_N_ELEMENTS(trials); i++) {
        if (argc < 2 || g_ascii_strtoull(argv[1], NULL, 10) == i) {
            measure(&trials[i]);
        }
    }
    return 0;
}
