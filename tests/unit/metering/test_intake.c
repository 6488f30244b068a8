#include "controller/metering/intake.h"

#include <math.h>

#include "models/host_orders.h"

#define NOON 1893499200

static json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    return json_loads(quoted, 0, NULL);
}

/* A report of one reading, through its JSON. Times count from noon. */
static GPtrArray *take(Intake *intake, const char *stream, int number, Time start, Time end,
                       Time skew_s)
{
    g_autoptr(HostReport) sent = host_report_new();
    HostReading *reading = host_reading_new();
    reading->number = stream ? (double)number : NAN;
    reading->start = NOON + start + skew_s;
    reading->end = NOON + end + skew_s;
    reading->duration_s = (double)(end - start);
    *(stream ? &reading->package_j : &reading->wall_j) = reading->duration_s * (stream ? 100 : 300);
    if (stream) {
        host_reading_add_domain(reading, "a", reading->duration_s / 2, 2);
    }
    g_ptr_array_add(sent->readings, reading);
    sent->stream = g_strdup(stream);
    sent->clock = reading->end;
    json_auto_t *json = host_report_to_json(sent);
    g_autoptr(GError) error = NULL;
    g_autoptr(HostReport) report = host_report_from_json(json, &error);
    g_assert_no_error(error);
    return intake_take(intake, report, NOON + end);
}

static void expect_none(GPtrArray *fresh)
{
    g_assert_cmpuint(fresh->len, ==, 0);
    g_ptr_array_unref(fresh);
}

static void expect(GPtrArray *fresh, Time start, Time end, double package_j, double wall_j)
{
    g_assert_cmpuint(fresh->len, ==, 1);
    const HostReading *reading = fresh->pdata[0];
    g_assert_cmpint(reading->start - NOON, ==, start);
    g_assert_cmpint(reading->end - NOON, ==, end);
    g_assert_cmpfloat(fmax(reading->package_j, -1), ==, package_j);
    g_assert_cmpfloat(fmax(reading->wall_j, -1), ==, wall_j);
    g_ptr_array_unref(fresh);
}

static void test_nothing_counts_twice(void)
{
    g_auto(Intake) intake = {0};
    expect(take(&intake, "first", 1, 0, 10, 0), 0, 10, 1000, -1);
    json_auto_t *stored = codec_encode(intake_fields, &intake);
    g_auto(Intake) restarted = {0};
    g_assert_true(codec_decode(intake_fields, stored, "", &restarted, NULL));
    expect_none(take(&restarted, "first", 1, 0, 10, 0));
    expect(take(&restarted, "second", 1, 20, 30, 0), 20, 30, 1000, -1);
    expect_none(take(&restarted, "first", 1, 0, 10, 0));
    expect(take(&restarted, "second", 2, 30, 40, -HOUR_S), 30, 40, 1000, -1);
}

static void test_a_meter_takes_over_and_hands_back(void)
{
    g_auto(Intake) intake = {0};
    expect(take(&intake, "agent", 1, 0, 10, 0), 0, 10, 1000, -1);
    expect(take(&intake, NULL, 0, 0, 20, 0), 10, 20, -1, 3000);
    expect_none(take(&intake, NULL, 0, 0, 20, 0));
    expect_none(take(&intake, "agent", 2, 20, 30, 0));
    GPtrArray *merged = take(&intake, NULL, 0, 20, 40, 0);
    const HostReading *reading = merged->pdata[0];
    g_assert_cmpfloat(g_array_index(reading->domains, DomainUsage, 0).cpu_s, ==, 10);
    expect(merged, 20, 40, 2000, 6000);
    expect_none(take(&intake, "agent", 3, 40, 300, 0));
    expect(take(&intake, "agent", 4, 300, 500, 0), 40, 500, 46000, -1);
    expect(take(&intake, "agent", 5, 500, 510, 0), 500, 510, 1000, -1);
}

static void test_watts_become_joules(void)
{
    json_auto_t *json = parse(
        "{'readings': [{'end': '2030-01-01T12:01:00Z', 'duration_s': 60, 'power_w': 310.5}]}");
    g_autoptr(HostReport) report = host_report_from_json(json, NULL);
    g_auto(Intake) intake = {0};
    expect(intake_take(&intake, report, NOON + 61), 0, 60, -1, 18630);
}

static void test_bad_reports_name_the_field(void)
{
    static const char *const cases[][2] = {
        {"'power_w': 1", "readings[0].start"},
        {"'duration_s': 1", "readings[0].power_w"},
        {"'duration_s': 1, 'power_w': -1", "readings[0].power_w"},
        {"'duration_s': 1, 'power_w': 1, 'wall_j': 1", "readings[0].power_w"},
        {"'start': '2030-01-02T00:00:00Z', 'wall_j': 1", "readings[0].end"},
        {"'duration_s': 1, 'domains': [{'uuid': 'a'}]", "readings[0].domains[0].cpu_s"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strdup_printf("{'readings': [{'end': '2030-01-01T12:00:00Z', %s}]}", cases[i][0]);
        json_auto_t *json = parse(text);
        g_autoptr(GError) error = NULL;
        g_assert_null(host_report_from_json(json, &error));
        g_autofree char *field = error_field(error);
        g_assert_cmpstr(field, ==, cases[i][1]);
    }
}

static void test_tasks_of_a_job_share_a_lease(void)
{
    g_autoptr(HostOrders) orders = host_orders_new();
    host_orders_add_task(orders, 7, "a", 2, 1.5);
    host_orders_add_task(orders, 7, "b", 2, 1.5);
    json_auto_t *json = host_orders_to_json(orders);
    json_auto_t *expected = parse("{'term': 0, 'valid_s': 60, 'package_limit_w': null,"
                                  "'leases': [{'job': '7',"
                                  "'cores': 4, 'frequency_ghz': 1.5, 'domains': ['a', 'b']}]}");
    g_assert_true(json_equal(json, expected));
}

static void test_a_broken_driver_is_not_counted_on(void)
{
    for (AbilityState state = ABILITY_WORKS; state <= ABILITY_BROKEN; state++) {
        g_autoptr(HostReport) report = host_report_new();
        host_report_add_ability(report, ABILITY_CPUFREQ, state, NULL, NULL);
        g_assert_cmpint(host_report_shows(report, ABILITY_CPUFREQ), ==, state == ABILITY_WORKS);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/intake/nothing-counts-twice", test_nothing_counts_twice);
    g_test_add_func("/intake/meter", test_a_meter_takes_over_and_hands_back);
    g_test_add_func("/report/watts", test_watts_become_joules);
    g_test_add_func("/report/bad", test_bad_reports_name_the_field);
    g_test_add_func("/report/broken-driver", test_a_broken_driver_is_not_counted_on);
    g_test_add_func("/orders/tasks", test_tasks_of_a_job_share_a_lease);
    return g_test_run();
}
