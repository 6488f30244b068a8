#include <glib.h>

#include "api/http/duration.h"

static void test_reads_what_people_type(void)
{
    const struct {
        const char *text;
        double seconds;
    } cases[] = {
        {"90", 90},       {"0", 0},       {"45s", 45},        {"1.5h", 5400},    {"1h30m", 5400},
        {"1H 30M", 5400}, {"hour", 3600}, {"2 days", 172800}, {"1:30:05", 5405}, {" 1w ", 604800},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double seconds;
        g_assert_true(duration_parse(cases[i].text, &seconds));
        g_assert_cmpfloat(seconds, ==, cases[i].seconds);
    }
}

static void test_refuses_what_is_ambiguous_or_wrong(void)
{
    const char *const cases[] = {
        "",      "1:30", "1h30", "5ms",     "-5m",     "1,5h",
        "1.2.3", ".",    "1e3",  "1 month", "1:2:3:4", "s sec",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double seconds;
        g_assert_false(duration_parse(cases[i], &seconds));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/duration/reads", test_reads_what_people_type);
    g_test_add_func("/duration/refuses", test_refuses_what_is_ambiguous_or_wrong);
    return g_test_run();
}
