#include "datacenter/formats/scenario.h"

#include <math.h>

#include "tests/unit/formats/scratch.h"

#define START 1893456000
#define START_SETTING "start: 2030-01-01T00:00:00Z"
#define SWF_TAIL " -1 1 1 1 -1 1 -1 -1 -1\n"

static const char fleet_text[] =
    "server_models:\n"
    "  m: {cores: 4, memory_gib: 8, frequencies_ghz: [2], power_w: [10, 20]}\n"
    "images: {disk: {qcow2: a.qcow2}}\n"
    "sites:\n"
    "  - name: no\n"
    "    carbon: {daily: [100, 300], synthetic: true}\n"
    "    price: {constant: -5}\n"
    "    cooling: {pue: 1.1}\n"
    "    hosts:\n"
    "      - {name: a, model: m}\n";

static Fleet *load_fleet(const char *more, const char *override, GError **error)
{
    g_autofree char *text = g_strconcat(fleet_text, more, NULL);
    return scenario_load_fleet(scratch_write("c.yaml", text), (const char *[]){override, NULL},
                               FLEET_SIMULATED, error);
}

static Workload *load_jobs(const char *name, const char *text, const char *settings, GError **error)
{
    g_autofree char *more = g_strdup_printf("workload: {jobs: {file: %s, %s}}", name, settings);
    g_autoptr(Fleet) fleet = load_fleet(more, NULL, error);
    const char *beside_config = scratch_write(name, text);
    return fleet ? scenario_load_workload(beside_config, fleet, error) : NULL;
}

static void test_fleet_has_signals_and_paths(void)
{
    g_autoptr(Fleet) fleet =
        load_fleet("workload: {vms: {any: 1}}", "sites.0.cooling.pue=1.3", NULL);
    const Site *site = &fleet->sites[0];
    g_assert_cmpstr(site->name, ==, "no");
    g_assert_cmpfloat(cooling_bound(site->cooling).pue, ==, 1.3);
    g_assert_cmpfloat(series_at(site->carbon.series, START + 13 * HOUR_S).value, ==, 300);
    g_assert_cmpfloat(series_at(site->price.series, START).value, ==, -5);
    g_assert_true(site->carbon.synthetic && !site->price.synthetic);
    const char *disk = scratch_write("a.qcow2", "");
    g_assert_cmpstr(fleet_find_image(fleet, "disk")->qcow2, ==, disk);
    g_autoptr(Workload) workload = scenario_load_workload("c.yaml", fleet, NULL);
    g_assert_cmpuint(workload->jobs->len, ==, 0);
}

static void test_a_shared_file_warns_once(void)
{
    scratch_write("p.csv", "time,value\n2030-01-01T00:00Z,7\n2030-01-01T01:00Z,\n");
    g_test_expect_message(NULL, G_LOG_LEVEL_WARNING, "*a gap*");
    g_autoptr(Fleet) fleet = load_fleet("  - {name: b, carbon: {constant: 1}, price: {file: p.csv},"
                                        " cooling: {pue: 1}, hosts: [{name: b, model: m}]}",
                                        "sites.0.price={file: p.csv}", NULL);
    g_test_assert_expected_messages();
    g_assert_cmpfloat(series_at(fleet->sites[1].price.series, START).value, ==, 7);
}

static void test_errors_name_the_line_or_override(void)
{
    const char *cases[][3] = {
        {"      - name: b\n        count: 0\n", "currency=EUR",
         "*c.yaml:12: sites[0].hosts[1].count: must be at least 1*"},
        {"workload:\n  job: {}\n", NULL, "*c.yaml:12: workload.job: unknown key*"},
        {"workload:\n  jobs: {file: a.swf}\n", NULL,
         "*c.yaml:12: workload.jobs.start: is required*"},
        {"", "polcy.forecast=oracle", "--set polcy.forecast=oracle: polcy: unknown key*"},
        {"", "sites.0.cooling.pue=low", "--set sites.0.cooling.pue=low: *must be a number*"},
        {"", "sites.0.price.file=a", "--set *exactly one of constant, daily and file*"},
        {"", "sites.0.price.timezone=UTC", "--set *timezone: applies only to a file"},
        {"", "sites.0.price={file: absent.csv}", "--set *absent.csv: No such file*"},
        {"", "sites.0.carbon.daily=[1,2,3,4,5,6,7]", "--set *do not divide a day*"},
        {"", "sites.0.carbon.daily.1=-1", "--set *must be at least 0*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(load_fleet(cases[i][0], cases[i][1], &error));
        assert_refused(&error, cases[i][2]);
    }
}

/* Each job as "name submit tasks runtime/actual cpu_bound deadline;", in seconds from START. */
static void assert_jobs(const Workload *workload, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < workload->jobs->len; i++) {
        const WorkloadJob *job = &g_array_index(workload->jobs, WorkloadJob, i);
        const JobSpec *spec = &job->spec;
        g_string_append_printf(
            text, "%s %g %d %g/%g %g %g;", spec->name, (double)(job->submit - START), spec->tasks,
            spec->runtime_s, job->actual_runtime_s, spec->cpu_bound,
            spec->deadline == TIME_NEVER ? INFINITY : (double)(spec->deadline - START));
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_jobs_csv(void)
{
    g_autoptr(Workload) workload =
        load_jobs("j.csv",
                  "Name;Submit;Runtime_s;tasks;actual_runtime_s;cpu_bound;deadline\n"
                  "late;2030-01-01 01:01;60;2;90;0,25;2030-01-01T00:10:00Z\n"
                  ";2030-01-01 01:00;10,5;;;;\n",
                  "timezone: Europe/Paris, slack_s: 100, cpu_bound: 0.5", NULL);
    assert_jobs(workload, "2 0 1 10.5/10.5 0.5 111;late 60 2 60/90 0.25 600;");
    g_autoptr(Workload) counted =
        load_jobs("j.csv", "submit,runtime_s\n30,5\n", START_SETTING, NULL);
    assert_jobs(counted, "1 30 1 5/5 1 inf;");
}

static void test_swf(void)
{
    const char *log = "; MaxProcs: 8\n"
                      "  1 50 0 30 2 1.5 -1 4 60" SWF_TAIL "\n"
                      "1 50 0 10 2 -1 -1 4 60 -1 2 1 1 -1 1 -1 -1 -1\n"
                      "2\t10 0 0 -1 -1 -1 3 -1" SWF_TAIL "3 10 0 -1 1 -1 -1 1 9" SWF_TAIL
                      "4 10 0 5 -1 -1 -1 -1 9" SWF_TAIL "5 10 0 20 1 -1 -1 1 9" SWF_TAIL;
    const char *cases[][2] = {
        {START_SETTING, "2 10 3 0/0 1 inf;5 10 1 9/20 1 inf;1 50 2 60/30 1 inf;"},
        {START_SETTING ", runtimes: exact, slack_s: 5, cpu_bound: 0",
         "2 10 3 0/0 0 15;5 10 1 20/20 0 35;1 50 2 30/30 0 85;"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_expect_message(NULL, G_LOG_LEVEL_WARNING, "*skipped 2 jobs*line 6");
        g_autoptr(Workload) workload = load_jobs("j.swf.gz", log, cases[i][0], NULL);
        g_test_assert_expected_messages();
        assert_jobs(workload, cases[i][1]);
    }
}

static void test_bad_jobs_name_the_line(void)
{
    const char *cases[][3] = {
        {"j.csv", "submit,runtime_s,cores\n0,1,1\n", "*j.csv:1: unknown column \"cores\"*"},
        {"j.csv", "submit,tasks\n0,1\n", "*j.csv:1: the column runtime_s is required"},
        {"j.csv", "submit,runtime_s\n0,\n", "*j.csv:2: runtime_s: is required"},
        {"j.csv", "submit,runtime_s\n0,-1\n", "*j.csv:2: runtime_s: must be at least 0*"},
        {"j.csv", "submit,runtime_s\n2030-01-01 00:00,1\n", "*j.csv:2: submit: *set timezone*"},
        {"j.csv", "name,submit,runtime_s\na,0,1\na,0,1\n", "*j.csv:3: name: *line 2*"},
        {"j.csv", "submit,runtime_s,not_before,deadline\n0,1,9,5\n", "*j.csv:2: deadline: *"},
        {"j.swf", "; note\n1 0 0 5 1 -1", "*j.swf:2: the line is cut short*"},
        {"j.swf", "1 0 0 5x 1 -1 -1 1 9" SWF_TAIL, "*j.swf:1: field 4 must be a number*"},
        {"j.swf", "1 0 0 5 1e12 -1 -1 1 9" SWF_TAIL, "*j.swf:1: *processors must be at most*"},
        {"j.swf", "; note\n", "*j.swf: the log has no jobs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(load_jobs(cases[i][0], cases[i][1], START_SETTING, &error));
        assert_refused(&error, cases[i][2]);
    }
}

static void test_a_column_of_notes_is_no_mistyped_one(void)
{
    GError *error = NULL;
    g_autoptr(Workload) workload = load_jobs(
        "j.csv", "submit,runtime_s,Remarks,# owner\n0,60,urgent,Ada\n", START_SETTING, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(workload->jobs->len, ==, 1);
    g_assert_null(load_jobs("j.csv", "submit,runtime_s,dedline\n0,60,90\n", START_SETTING, &error));
    assert_refused(&error, "*unknown column*did you mean \"deadline\"?");
}

static void test_made_up_generation_is_labelled(void)
{
    g_autoptr(Fleet) fleet = load_fleet("    generation: {constant: 5, synthetic: true}\n",
                                        "sites.0.carbon.synthetic=false", NULL);
    g_assert_true(fleet_is_synthetic(fleet));
}

static void test_an_id_with_a_point_is_a_step_only_among_plain_ones(void)
{
    const char *const ids[][2] = {{"7.0", "8.0"}, {"7", "7.0"}, {"7.0", "7.batch"}};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        const char *rest = "2030-01-01 00:00:00|2030-01-01 00:00:05|00:01:00|4";
        g_autofree char *text = g_strdup_printf("JobID|Submit|Start|Elapsed|NCPUS\n%s|%s\n%s|%s\n",
                                                ids[i][0], rest, ids[i][1], rest);
        g_autoptr(Workload) workload = load_jobs("sacct.txt", text, "timezone: UTC", NULL);
        g_assert_cmpuint(workload->jobs->len, ==, i == 0 ? 2 : 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scenario/fleet-has-signals-and-paths", test_fleet_has_signals_and_paths);
    g_test_add_func("/scenario/a-shared-file-warns-once", test_a_shared_file_warns_once);
    g_test_add_func("/scenario/errors-name-the-line-or-override",
                    test_errors_name_the_line_or_override);
    g_test_add_func("/scenario/jobs-csv", test_jobs_csv);
    g_test_add_func("/scenario/swf", test_swf);
    g_test_add_func("/scenario/bad-jobs-name-the-line", test_bad_jobs_name_the_line);
    g_test_add_func("/scenario/notes", test_a_column_of_notes_is_no_mistyped_one);
    g_test_add_func("/scenario/made-up-generation", test_made_up_generation_is_labelled);
    g_test_add_func("/scenario/sacct-steps",
                    test_an_id_with_a_point_is_a_step_only_among_plain_ones);
    return scratch_run_tests();
}
