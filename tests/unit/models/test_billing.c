#include "models/demand_charge.h"

static Time at(const char *text)
{
    Time time;
    g_assert_true(time_parse(text, NULL, &time, NULL));
    return time;
}

static void test_periods(void)
{
    static const struct {
        BillingKind kind;
        const char *start;
        const char *end;
    } cases[] = {
        {BILLING_DAY, "2030-03-30T23:00:00Z", "2030-03-31T22:00:00Z"}, /* clocks go forward */
        {BILLING_WEEK, "2030-03-24T23:00:00Z", "2030-03-31T22:00:00Z"},
        {BILLING_MONTH, "2030-02-28T23:00:00Z", "2030-03-31T22:00:00Z"},
        {BILLING_YEAR, "2029-12-31T23:00:00Z", "2030-12-31T23:00:00Z"},
    };
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("Europe/Berlin");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Time within[] = {at(cases[i].start), at(cases[i].end) - 1};
        for (size_t edge = 0; edge < G_N_ELEMENTS(within); edge++) {
            BillingPeriod period = billing_period_at(cases[i].kind, zone, within[edge]);
            g_assert_cmpstr(time_format(period.start).text, ==, cases[i].start);
            g_assert_cmpstr(time_format(period.end).text, ==, cases[i].end);
        }
    }
}

/* The second half of a day at 1 kW, with 3 kW for five minutes on either side of a restart. */
static void test_peak_outlasts_a_restart(void)
{
    const DemandCharge charge = {.per_kw = 10, .period = BILLING_DAY, .interval_s = 15 * MINUTE_S};
    Time noon = at("2030-01-01T12:00:00Z");
    Time restart = noon + HOUR_S + 5 * MINUTE_S;
    PeakMeter before = {0};
    peak_meter_add(&before, &charge, noon, restart - 5 * MINUTE_S, 1000);
    peak_meter_add(&before, &charge, restart - 5 * MINUTE_S, restart, 3000);
    json_auto_t *stored = peak_meter_to_json(&before);
    PeakMeter after = {0};
    g_assert_true(peak_meter_from_json(stored, &after, NULL));
    peak_meter_add(&after, &charge, restart, restart + 5 * MINUTE_S, 3000);
    peak_meter_add(&after, &charge, restart + 5 * MINUTE_S, noon + 12 * HOUR_S, 1000);
    g_assert_cmpfloat_with_epsilon(after.peak_w, 7000.0 / 3, 1e-9);
    g_assert_cmpfloat_with_epsilon(before.owed + after.owed, 10 * 7.0 / 3 / 2, 1e-9);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/billing/periods", test_periods);
    g_test_add_func("/billing/peak-outlasts-a-restart", test_peak_outlasts_a_restart);
    return g_test_run();
}
