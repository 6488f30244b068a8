#include <glib.h>

#include "lbalancer/packing.h"
#include "models/random.h"

#define ITEM_LIMIT 150
#define SMALL_COUNT 9
#define TEST_STEPS 300000

typedef struct {
    Packing packing;
    double sizes[ITEM_LIMIT * 2];
    double capacities[ITEM_LIMIT * 2];
} Instance;

static void instance_init(Instance *instance, int dimensions, int count)
{
    instance->packing = (Packing){.dimensions = dimensions,
                                  .item_count = count,
                                  .sizes = instance->sizes,
                                  .bin_count = count,
                                  .capacities = instance->capacities};
    for (int i = 0; i < dimensions * count; i++) {
        instance->capacities[i] = 1;
    }
}

static bool fits(const Packing *packing, const int *bin_of, int count, int bin)
{
    for (int d = 0; d < packing->dimensions; d++) {
        double sum = 0;
        for (int item = 0; item < count; item++) {
            sum += bin_of[item] == bin ? packing->sizes[item * packing->dimensions + d] : 0;
        }
        if (sum > packing->capacities[bin * packing->dimensions + d] + 1e-9) {
            return false;
        }
    }
    return true;
}

static PackingResult solve_and_check(const Packing *packing, int64_t steps)
{
    int bin_of[ITEM_LIMIT];
    PackingResult result = packing_solve(packing, steps, bin_of);
    bool used[ITEM_LIMIT] = {0};
    int count = 0;
    for (int item = 0; item < packing->item_count; item++) {
        g_assert_cmpint(bin_of[item], >=, 0);
        g_assert_true(fits(packing, bin_of, packing->item_count, bin_of[item]));
        count += !used[bin_of[item]];
        used[bin_of[item]] = true;
    }
    g_assert_cmpint(count, ==, result.bins);
    return result;
}

static int try_everything(const Packing *packing, int *bin_of, int item, int used)
{
    int least = item == packing->item_count ? used : packing->item_count;
    for (int bin = 0; item < packing->item_count && bin <= used; bin++) {
        bin_of[item] = bin;
        if (fits(packing, bin_of, item + 1, bin)) {
            int bins = try_everything(packing, bin_of, item + 1, MAX(used, bin + 1));
            least = MIN(least, bins);
        }
    }
    return least;
}

static void test_against_exhaustive_search(void)
{
    Random random = {7};
    for (int round = 0; round < 300; round++) {
        Instance instance;
        int dimensions = 1 + round % 2;
        instance_init(&instance, dimensions, SMALL_COUNT);
        for (int i = 0; i < dimensions * SMALL_COUNT; i++) {
            instance.sizes[i] = (2 + random_below(&random, 12)) / 20.0;
        }
        int bin_of[SMALL_COUNT];
        int optimum = try_everything(&instance.packing, bin_of, 0, 0);
        PackingResult result = solve_and_check(&instance.packing, TEST_STEPS);
        g_assert_cmpint(result.bins, ==, optimum);
        g_assert_cmpint(result.lower_bound, <=, optimum);
    }
}

/* Every bin must be filled exactly, by three decimal sizes. */
static void test_exact_triplets(void)
{
    Random random = {3};
    Instance instance;
    instance_init(&instance, 1, ITEM_LIMIT);
    for (int item = 0; item < ITEM_LIMIT; item += 3) {
        int first = 380 + random_below(&random, 110);
        int second = 250 + random_below(&random, (1000 - first) / 2 - 250);
        instance.sizes[item] = first / 1000.0;
        instance.sizes[item + 1] = second / 1000.0;
        instance.sizes[item + 2] = (1000 - first - second) / 1000.0;
    }
    g_assert_cmpint(solve_and_check(&instance.packing, PACKING_STEPS).bins, ==, ITEM_LIMIT / 3);
}

static void test_prefers_large_bins(void)
{
    Instance instance;
    instance_init(&instance, 1, 8);
    for (int item = 0; item < 8; item++) {
        instance.sizes[item] = 0.7;
    }
    instance.capacities[3] = instance.capacities[6] = 2.8;
    g_assert_cmpint(solve_and_check(&instance.packing, TEST_STEPS).bins, ==, 2);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/packing/exhaustive", test_against_exhaustive_search);
    g_test_add_func("/packing/triplets", test_exact_triplets);
    g_test_add_func("/packing/large-bins", test_prefers_large_bins);
    return g_test_run();
}
