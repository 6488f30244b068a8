/* From readings to changes of the ledger, limits on power, and the watching of moves. */
#include <math.h>

#include "controller/metering/move_watch.h"
#include "controller/metering/power_limits.h"
#include "controller/metering/replacement.h"

#define HOUR_START 1893456000

static Fleet *one_host(void)
{
    g_autofree char *text = g_strdelimit(
        g_strdup("{'server_models': {'node': {'cores': 8, 'memory_gib': 16, 'power_w': [100, 300],"
                 " 'frequencies_ghz': [2]}}, 'sites': [{'name': 'north', 'carbon': {},"
                 " 'price': {}, 'cooling': {'pue': 1.5},"
                 " 'hosts': [{'name': 'north', 'model': 'node', 'uri': 'test:///default'}]}]}"),
        "'", '"');
    json_auto_t *json = json_loads(text, 0, NULL);
    g_autoptr(GError) error = NULL;
    Fleet *fleet = fleet_from_json(json, FLEET_SERVED, &error);
    g_assert_no_error(error);
    return fleet;
}

static HostReading *reading_of(Time start, Time end, double wall_j)
{
    HostReading *reading = host_reading_new();
    reading->start = HOUR_START + start;
    reading->end = HOUR_START + end;
    reading->duration_s = (double)(end - start);
    reading->wall_j = wall_j;
    return reading;
}

static void add(HostAccount *account, const Fleet *fleet, HostReading *taken, Time settled)
{
    g_autoptr(HostReading) reading = taken;
    host_account_add(account, reading, reading_energy(reading, NULL, fleet->models), fleet->models,
                     HOUR_START + settled);
}

static HostReading *used(HostReading *reading, double job_s, double web_s)
{
    reading->cpu_s = job_s + web_s;
    host_reading_add_domain(reading, "job", job_s, NAN);
    host_reading_add_domain(reading, "web", web_s, NAN);
    return reading;
}

static OwnerHour modelled(OwnerKind owner, const char *const *domains, int64_t it_j)
{
    return (OwnerHour){
        .owner = owner,
        .domains = (char **)domains,
        .figures = {.it_energy_j = it_j, .energy_j = it_j * 3 / 2, .carbon_g = (double)it_j / 1e3},
        .unreported_s = 200,
        .covered_s = 100,
    };
}

static const char *const job[] = {"job", NULL};
static const char *const web[] = {"web", NULL};

static void test_each_owner_gets_what_it_drew_when_it_ran(void)
{
    g_autoptr(Fleet) fleet = one_host();
    g_auto(HostAccount) stored = {0};
    add(&stored, fleet, used(reading_of(0, 50, 5000 + 9000), 100, 0), 0);
    add(&stored, fleet, used(reading_of(50, 100, 5000 + 3001), 0, 100), 0);
    json_auto_t *json = host_account_to_json(&stored);
    g_auto(HostAccount) account = {0};
    g_assert_true(host_account_from_json(json, &account, NULL));
    g_assert_null(host_account_take(&account, HOUR_START + 99));
    g_autoptr(MeteredPeriod) period = host_account_take(&account, HOUR_START + 100);

    OwnerHour rows[] = {modelled(OWNER_KIND_IDLE, NULL, 20000), modelled(OWNER_KIND_JOB, job, 4000),
                        modelled(OWNER_KIND_VM, web, 8000),
                        modelled(OWNER_KIND_MIGRATION, NULL, 2400)};
    rows[1].figures.cost_saved = 5;
    rows[1].operating_saved = 1;
    replace_modelled_energy(fleet, 0, period, rows, G_N_ELEMENTS(rows));
    const int64_t shares_j[] = {10000, 8100, 2701, 1200};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Figures *change = &rows[i].change;
        g_assert_cmpint(rows[i].reported_change_j, ==, shares_j[i]);
        g_assert_cmpint(change->measured_j, ==, shares_j[i]);
        g_assert_cmpint(change->it_energy_j, ==, shares_j[i] - rows[i].figures.it_energy_j / 2);
        g_assert_cmpfloat_with_epsilon(change->energy_j, change->it_energy_j * 1.5, 1);
        g_assert_cmpfloat_with_epsilon(change->carbon_g, change->it_energy_j / 1e3, 1e-9);
    }
    g_assert_cmpfloat_with_epsilon(rows[1].change.cost_saved, 4 * 6100 / 4000.0, 1e-9);
}

static void test_a_meter_alone_is_shared_as_modelled(void)
{
    g_autoptr(Fleet) fleet = one_host();
    g_auto(HostAccount) account = {0};
    add(&account, fleet, reading_of(0, 100, 19000), 0);
    g_autoptr(MeteredPeriod) period = host_account_take(&account, TIME_NEVER);
    OwnerHour rows[] = {modelled(OWNER_KIND_IDLE, NULL, 20000), modelled(OWNER_KIND_JOB, job, 4000),
                        modelled(OWNER_KIND_VM, web, 8000)};
    replace_modelled_energy(fleet, 0, period, rows, G_N_ELEMENTS(rows));
    g_assert_cmpint(rows[0].reported_change_j, ==, 10000);
    g_assert_cmpint(rows[1].reported_change_j, ==, 3000);
    g_assert_cmpint(rows[2].reported_change_j, ==, 6000);
}

static void test_periods_end_at_hours_gaps_and_settlements(void)
{
    g_autoptr(Fleet) fleet = one_host();
    g_auto(HostAccount) account = {0};
    add(&account, fleet, reading_of(3590, 3620, 3001), 0);
    add(&account, fleet, reading_of(3620, 3630, 1000), 0);
    add(&account, fleet, reading_of(3630, 3640, 1000), 3635);
    add(&account, fleet, reading_of(3650, 3660, 1000), 3635);
    const int64_t totals_j[] = {1000, 3001, 1000, 1000};
    g_assert_cmpint(account.periods.length, ==, G_N_ELEMENTS(totals_j));
    for (size_t i = 0; i < G_N_ELEMENTS(totals_j); i++) {
        g_autoptr(MeteredPeriod) period = host_account_take(&account, TIME_NEVER);
        g_assert_cmpint(period->total.measured_j, ==, totals_j[i]);
    }
}

static void test_a_clock_ahead_leaves_no_gaps(void)
{
    g_auto(Intake) intake = {0};
    for (int number = 1; number <= 5; number++) {
        g_autoptr(HostReport) report = host_report_new();
        HostReading *sent = reading_of(10L * number + 3, 10L * number + 13, 1000);
        sent->number = number;
        report->stream = g_strdup("one");
        report->clock = sent->end;
        g_ptr_array_add(report->readings, sent);
        Time until = intake.until;
        g_autoptr(GPtrArray) taken = intake_take(&intake, report, sent->end - 3);
        g_assert_true(number == 1 || ((HostReading *)taken->pdata[0])->start == until);
    }
}

static void test_limits_come_ease_and_go(void)
{
    g_autoptr(Fleet) fleet = one_host();
    const Cooling *cooling = fleet->sites[0].cooling;
    LimitedHost hosts[] = {{300, 200, NAN}, {200, 100, NAN}, {200, NAN, NAN}};
    g_assert_false(power_limits_review(cooling, 1050, HOUR_START, hosts, 3));
    g_assert_true(power_limits_review(cooling, 900, HOUR_START, hosts, 3));
    g_assert_cmpfloat_with_epsilon(hosts[0].limit_w, 126, 1);
    g_assert_cmpfloat_with_epsilon(hosts[1].limit_w, 63, 1);
    g_assert_true(isnan(hosts[2].limit_w));
    hosts[0] = (LimitedHost){226, 126, 126};
    hosts[1] = (LimitedHost){120, 20, 63};
    g_assert_true(power_limits_review(cooling, 900, HOUR_START, hosts, 3));
    g_assert_cmpfloat(hosts[0].limit_w, >, 150);
    hosts[1].limit_w = 63;
    g_assert_true(power_limits_review(cooling, 900, HOUR_START, hosts, 3));
    g_assert_true(isnan(hosts[0].limit_w) && isnan(hosts[1].limit_w));
}

static void test_a_move_is_watched_until_the_bmc_shows_it(void)
{
    MoveWatch watch = {
        .ended = HOUR_START + 25,
        .ends = {watched_end_of(0, 100, HOUR_START), watched_end_of(1, 150, HOUR_START)}};
    for (Time start = 0; start < 90; start += 10) {
        for (int host = 0; host < 2; host++) {
            int64_t joules = 1000 + 500L * host + (start == 70 ? 400 : 0);
            g_autoptr(HostReading) reading = reading_of(start, start + 10, (double)joules);
            g_assert_cmpint(move_watch_observe(&watch, host, reading, joules), ==,
                            start == 80 && host == 1);
        }
    }
    MigrationPower power = {0};
    migration_power_observe(&power, 500, &watch.ends[0].drawn, &watch.ends[1].drawn);
    g_assert_cmpfloat(power.measured_j, ==, 800);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/replacement/owners", test_each_owner_gets_what_it_drew_when_it_ran);
    g_test_add_func("/replacement/meter-alone", test_a_meter_alone_is_shared_as_modelled);
    g_test_add_func("/account/periods", test_periods_end_at_hours_gaps_and_settlements);
    g_test_add_func("/intake/clock-ahead", test_a_clock_ahead_leaves_no_gaps);
    g_test_add_func("/limits/come-ease-go", test_limits_come_ease_and_go);
    g_test_add_func("/migration/watched", test_a_move_is_watched_until_the_bmc_shows_it);
    return g_test_run();
}
