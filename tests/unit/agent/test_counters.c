#include "datacenter/agent/counters.h"

#include <linux/perf_event.h>
#include <math.h>

/* Software event 0 counts a CPU's nanoseconds, so the sum can be checked against a clock. */
static void test_counts_since_last_call(void)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    Counters *counters = counters_new(&one, PERF_TYPE_SOFTWARE);
    g_autoptr(HostReading) reading = host_reading_new();
    g_usleep(G_USEC_PER_SEC / 10);
    double start_s = uptime_s();
    counters_sample(counters, reading);
    g_usleep(G_USEC_PER_SEC / 20);
    counters_sample(counters, reading);
    double elapsed_s = uptime_s() - start_s;
    g_autoptr(HostReport) report = host_report_new();
    counters_describe(counters, report);
    counters_free(counters);
    if (g_array_index(report->abilities, Ability, 0).state != ABILITY_WORKS) {
        g_test_skip("the kernel lets this user count nothing");
        return;
    }
    g_assert_cmpfloat(reading->cycles / 1e9, >, 0.045);
    g_assert_cmpfloat(reading->cycles / 1e9, <, elapsed_s * 1.05);
}

static void test_none_is_unknown(void)
{
    Counters *counters = counters_new(&(cpu_set_t){{1}}, G_MAXINT);
    g_autoptr(HostReading) reading = host_reading_new();
    reading->instructions = 0;
    counters_sample(counters, reading);
    counters_free(counters);
    g_assert_true(isnan(reading->instructions));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/counters/counts-since-last-call", test_counts_since_last_call);
    g_test_add_func("/counters/none-is-unknown", test_none_is_unknown);
    return g_test_run();
}
