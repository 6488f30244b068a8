#include "controller/scheduler/profile.h"
#include "models/random.h"

#define SPAN_S 60
#define TOTAL ((Amount){8, 16})

/* The same resource, kept second by second. */
typedef struct {
    Profile profile;
    Amount free[2 * SPAN_S];
} Twin;

static void take(Twin *twin, Time from, Time to, Amount amount)
{
    profile_take(&twin->profile, from, to, amount);
    for (Time second = from; second < to; second++) {
        twin->free[second].units -= amount.units;
        twin->free[second].memory -= amount.memory;
    }
}

static void fill(Twin *twin, Random *random)
{
    profile_reset(&twin->profile, TOTAL);
    for (int second = 0; second < 2 * SPAN_S; second++) {
        twin->free[second] = TOTAL;
    }
    for (int left = random_below(random, 20); left > 0; left--) {
        Time from = random_below(random, SPAN_S - 10);
        take(twin, from, from + random_below(random, 10),
             (Amount){random_below(random, 4), random_below(random, 8)});
    }
}

static bool fits(const Twin *twin, Time start, Time duration_s, Amount need)
{
    for (Time second = start; second < start + duration_s; second++) {
        if (twin->free[second].units < need.units || twin->free[second].memory < need.memory) {
            return false;
        }
    }
    return true;
}

static void test_starts_match_a_count_by_seconds(void)
{
    Random random = {1};
    for (int round = 0; round < 2000; round++) {
        Twin twin = {0};
        fill(&twin, &random);
        Amount need = {1 + random_below(&random, 9), random_below(&random, 12)};
        Time duration_s = 1 + random_below(&random, 15);
        Starts asked = {random_below(&random, SPAN_S / 2), random_below(&random, SPAN_S)};
        bool offered[SPAN_S] = {0};
        for (Starts run = asked; profile_next_starts(&twin.profile, need, duration_s, &run);
             run = (Starts){run.last + 1, asked.last}) {
            for (Time start = run.first; start <= run.last; start++) {
                offered[start] = true;
            }
        }
        for (Time start = 0; start < SPAN_S; start++) {
            bool room = fits(&twin, start, duration_s, need);
            g_assert_cmpint(offered[start], ==,
                            room && asked.first <= start && start <= asked.last);
            g_assert_cmpint(profile_room(&twin.profile, start, start + duration_s, need, 1), ==,
                            room);
        }
        profile_clear(&twin.profile);
    }
}

static void test_giving_back_leaves_no_steps(void)
{
    Profile profile = {0};
    profile_reset(&profile, TOTAL);
    profile_take(&profile, 10, 30, (Amount){2, 4});
    profile_take(&profile, 20, 40, (Amount){3, 1});
    g_assert_cmpint(profile_room(&profile, 0, 50, (Amount){1, 5}, 10), ==, 2);
    profile_take(&profile, 10, 30, (Amount){-2, -4});
    profile_take(&profile, 20, 40, (Amount){-3, -1});
    g_assert_cmpint(profile.count, ==, 1);
    profile_clear(&profile);
}

static void test_forgetting_keeps_the_future(void)
{
    Profile profile = {0};
    profile_reset(&profile, TOTAL);
    profile_take(&profile, 10, 30, (Amount){2, 0});
    profile_take(&profile, 20, 40, (Amount){3, 0});
    profile_forget(&profile, 25);
    g_assert_cmpint(profile.count, ==, 3);
    g_assert_cmpint(profile_at(&profile, 25).units, ==, 3);
    g_assert_cmpint(profile_least(&profile, 30).units, ==, 5);
    profile_clear(&profile);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/profile/starts", test_starts_match_a_count_by_seconds);
    g_test_add_func("/profile/giving-back", test_giving_back_leaves_no_steps);
    g_test_add_func("/profile/forgetting", test_forgetting_keeps_the_future);
    return g_test_run();
}
