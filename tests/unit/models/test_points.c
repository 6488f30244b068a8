#include "models/quantity.h"

#define SPAN 60
#define ROUNDS 500

static GArray *random_points(GRand *random)
{
    GArray *points = points_new();
    for (Time time = g_rand_int_range(random, 0, SPAN); time < SPAN;) {
        Time length = g_rand_int_range(random, 1, 10);
        SourcedPoint point = {{time, time + length, g_rand_double(random), g_rand_boolean(random)},
                              {.issued_at = g_rand_int_range(random, 0, 3)}};
        g_array_append_val(points, point);
        time += length + (g_rand_boolean(random) ? 0 : g_rand_int_range(random, 1, 5));
    }
    return points;
}

static const SourcedPoint *holder_of(const GArray *points, Time time)
{
    const SourcedPoint *found = NULL;
    for (guint i = 0; i < points->len; i++) {
        const SourcedPoint *point = points_at(points, i);
        if (point->point.start <= time && time < point->point.end) {
            g_assert_null(found);
            found = point;
        }
    }
    return found;
}

static double value_of(const SourcedPoint *point)
{
    return point ? point->point.value : -1;
}

static int rank_of(const SourcedPoint *point)
{
    return point ? (point->point.estimated ? 0 : 10) + (int)point->provenance.issued_at : -1;
}

static void test_each_second_has_the_value_that_ranks_highest(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GArray) stored = random_points(random);
        g_autoptr(GArray) given = random_points(random);
        g_autoptr(GArray) merged = points_merge(stored, given);
        g_autoptr(GArray) laid = points_overlay(given, stored);
        Period change;
        points_find_change(stored, merged, &change);
        for (Time time = 0; time < SPAN; time++) {
            const SourcedPoint *old = holder_of(stored, time);
            const SourcedPoint *new = holder_of(given, time);
            double value = value_of(holder_of(merged, time));
            g_assert_cmpfloat(value, ==, value_of(rank_of(new) >= rank_of(old) ? new : old));
            g_assert_cmpfloat(value_of(holder_of(laid, time)), ==, value_of(new ? new : old));
            g_assert_true(value == value_of(old) || (change.from <= time && time < change.to));
        }
    }
}

static void test_a_repeat_changes_nothing(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GArray) stored = random_points(random);
        g_autoptr(GArray) merged = points_merge(stored, stored);
        Period change;
        g_assert_false(points_find_change(stored, merged, &change));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/points/ranks", test_each_second_has_the_value_that_ranks_highest);
    g_test_add_func("/points/repeat", test_a_repeat_changes_nothing);
    return g_test_run();
}
