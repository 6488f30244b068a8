#include "datacenter/feeds/quarantine.h"

/* `hours` has a digit for each hour's value. Returns those that are believed. */
static void assert_keeps(CarbonAccounting accounting, bool estimated, const char *hours,
                         const char *kept)
{
    g_autoptr(GArray) points = points_new();
    for (Time hour = 0; hours[hour]; hour++) {
        SourcedPoint point = {{hour * HOUR_S, (hour + 1) * HOUR_S, hours[hour] - '0', estimated},
                              {.accounting = accounting}};
        g_array_append_val(points, point);
    }
    g_autofree char *note = quarantine_zeros(points);
    g_autoptr(GString) left = g_string_new(NULL);
    for (guint i = 0; i < points->len; i++) {
        g_string_append_printf(left, "%g", points_at(points, i)->point.value);
    }
    g_assert_cmpstr(left->str, ==, kept);
    g_assert_cmpint(note == NULL, ==, g_str_equal(hours, kept));
}

static void test_zeros(void)
{
    assert_keeps(ACCOUNTING_MARGINAL, false, "50000000005", "50000000005");
    assert_keeps(ACCOUNTING_MARGINAL, false, "500000000005", "55");
    assert_keeps(ACCOUNTING_AVERAGE, false, "00000050500", "505");
    assert_keeps(ACCOUNTING_AVERAGE, true, "500", "500");
    assert_keeps(ACCOUNTING_AVERAGE, false, "0", "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/quarantine/zeros", test_zeros);
    return g_test_run();
}
