/* The search for one job's slot, against closed forms and brute force. */
#include <math.h>

#include "controller/scheduler/search.h"
#include "models/random.h"

#define NOW 1893456000 /* a midnight */
#define CORES 4
#define IDLE_W 40.0
#define FULL_W 200.0
#define TOP_GHZ 4.0
#define FINE_STEP_GHZ 0.05
#define PUE 1.25

typedef struct {
    Fleet *fleet;
    HostRoom rooms[4];
    Timeline *timeline;
    Outlook *outlook;
} Bench;

/* Two sites of two hosts. `daily` holds each site's 24 prices; carbon is zero. */
static void bench_open(Bench *bench, double step_ghz, double operating_cost, double daily[2][24])
{
    json_t *frequencies = json_array();
    for (int i = (int)round(3 / step_ghz); i >= 0; i--) {
        json_array_append_new(frequencies, json_real(TOP_GHZ - i * step_ghz));
    }
    json_auto_t *json = json_pack(
        "{s{sb sf} s{s{si si so s[ff]}} s[]}", "policy", "host_sleep", true,
        "operating_cost_per_core_hour", operating_cost, "server_models", "m", "cores", CORES,
        "memory_gib", 8, "frequencies_ghz", frequencies, "power_w", IDLE_W, FULL_W, "sites");
    for (const char *const *name = (const char *[]){"a", "b", NULL}; *name; name++) {
        json_array_append_new(json_object_get(json, "sites"),
                              json_pack("{ss s{} s{} s{sf} s[{ss ss si}]}", "name", *name, "carbon",
                                        "price", "cooling", "pue", PUE, "hosts", "name", *name,
                                        "model", "m", "count", 2));
    }
    *bench =
        (Bench){fleet_from_json(json, FLEET_SIMULATED, NULL),
                .rooms = {{.cores = CORES}, {.cores = CORES}, {.cores = CORES}, {.cores = CORES}}};
    for (int site = 0; site < 2; site++) {
        bench->fleet->sites[site].carbon.series = series_new_daily((double[]){0}, 1);
        bench->fleet->sites[site].price.series = series_new_daily(daily[site], 24);
    }
    g_autoptr(CarbonPolicy) policy = carbon_policy_new(bench->fleet);
    bench->timeline = timeline_new(bench->fleet, bench->rooms);
    bench->outlook = outlook_new(bench->fleet, PLANNING_SLOTS);
    outlook_forecast(bench->outlook, NOW, TIME_NEVER);
    outlook_set_taxes(bench->outlook, policy, 0);
}

static void bench_open_flat(Bench *bench, double operating_cost, double price_a, double price_b)
{
    double daily[2][24];
    for (int hour = 0; hour < 24; hour++) {
        daily[0][hour] = price_a;
        daily[1][hour] = price_b;
    }
    bench_open(bench, FINE_STEP_GHZ, operating_cost, daily);
}

static void bench_close(Bench *bench)
{
    timeline_free(bench->timeline);
    outlook_free(bench->outlook);
    fleet_free(bench->fleet);
}

static void set_scarcity(Bench *bench, int pool, double per_core_hour, Random *noise)
{
    Curve *scarcity = &bench->outlook->pools[pool].scarcity;
    for (int slot = 0; slot < scarcity->slots; slot++) {
        scarcity->rate[slot] = per_core_hour / HOUR_S * (noise ? random_ratio(noise) : 1);
    }
    curve_finish(scarcity);
}

static Search search_of(const Bench *bench)
{
    return (Search){bench->timeline, bench->fleet, bench->outlook, NOW, .pool = NO_INDEX};
}

static Placement place_patient_job(const Bench *bench, double cpu_bound)
{
    JobSpec spec = job_spec_defaults();
    spec.runtime_s = 10 * HOUR_S;
    spec.cpu_bound = cpu_bound;
    spec.deadline = NOW + 2 * DAY_S;
    g_autoptr(Demand) demand = demand_new(bench->fleet, 1, &spec, NOW);
    Search search = search_of(bench);
    Option option;
    g_assert_true(search_best(&search, demand, &option));
    return option.placement;
}

/* With P = Ps + c f^3 and A = Ps + (o + L) / e, the best f solves
 * 3c(1 - b) f^4 + 2cb fmax f^3 = A b fmax, which for b = 1 is f = (A / 2c)^(1/3). */
static double closed_form_ghz(double price, double per_core_hour, double cpu_bound)
{
    double c = (FULL_W - IDLE_W) / CORES / 1000 / pow(TOP_GHZ, 3);
    double a = IDLE_W / CORES / 1000 + per_core_hour / (PUE * price / KWH_PER_MWH);
    if (cpu_bound == 1) {
        return CLAMP(cbrt(a / (2 * c)), 1, TOP_GHZ);
    }
    double f = 1;
    while (f < TOP_GHZ &&
           3 * c * (1 - cpu_bound) * pow(f, 4) + 2 * c * cpu_bound * TOP_GHZ * pow(f, 3) <
               a * cpu_bound * TOP_GHZ) {
        f += 1e-3;
    }
    return f;
}

static void test_frequency_follows_the_closed_forms(void)
{
    const double prices[] = {30, 120};
    const double costs[] = {0, 0.001, 0.004};
    const double cpu_bounds[] = {1, 0.8, 0.4};
    for (int i = 0; i < 2 * 3 * 3 * 3; i++) {
        double price = prices[i % 2];
        double operating = costs[i / 2 % 3];
        double scarcity = costs[i / 6 % 3];
        double cpu_bound = cpu_bounds[i / 18];
        Bench bench;
        bench_open_flat(&bench, operating, price, price);
        set_scarcity(&bench, 0, scarcity, NULL);
        set_scarcity(&bench, 1, scarcity, NULL);
        Placement placement = place_patient_job(&bench, cpu_bound);
        g_assert_cmpfloat_with_epsilon(placement.frequency_ghz,
                                       closed_form_ghz(price, operating + scarcity, cpu_bound),
                                       FINE_STEP_GHZ);
        g_assert_cmpint(placement.start, ==, NOW);
        bench_close(&bench);
    }
}

static void test_negative_prices_burn_nothing_extra(void)
{
    Bench bench;
    bench_open_flat(&bench, 0, -10, -200);
    Placement placement = place_patient_job(&bench, 1);
    g_assert_cmpint(placement.pool, ==, 1);
    g_assert_cmpfloat_with_epsilon(placement.frequency_ghz, closed_form_ghz(1, 0, 1),
                                   FINE_STEP_GHZ);
    bench_close(&bench);
}

/* Sizes and times in whole minutes put every corner of the cost on the brute force's grid. */
static Demand *random_demand(const Bench *bench, int id, Random *random)
{
    JobSpec spec = job_spec_defaults();
    spec.cores_per_task = 1 + random_below(random, 3);
    spec.tasks = 1 + random_below(random, 2);
    spec.memory_gib = random_below(random, 6);
    spec.runtime_s = 6 * MINUTE_S * (1 + random_below(random, 20));
    spec.deadline = NOW + (Time)spec.runtime_s + MINUTE_S * random_below(random, 8 * 60);
    return demand_new(bench->fleet, id, &spec, NOW);
}

static bool hosts_have_room(const Booking *others, int count, const Request *request, Time start)
{
    const Demand *demand = request->demand;
    int memory_mib = MAX(demand->task_memory_mib[request->pool], 1);
    int room = 0;
    for (int host = 2 * request->pool; host < 2 * request->pool + 2; host++) {
        int least = G_MAXINT;
        for (Time time = start; time < start + request->duration_s; time += MINUTE_S) {
            Amount free = {CORES, 8 * MIB_PER_GIB};
            for (const Booking *other = others; other < others + count; other++) {
                for (int i = 0; other->placement.start <= time && time < other->placement.end &&
                                i < other->share_count;
                     i++) {
                    int tasks = other->shares[i].host == host ? other->shares[i].tasks : 0;
                    free.units -= tasks * other->demand->cores_per_task;
                    free.memory -= tasks * other->demand->task_memory_mib[request->pool];
                }
            }
            least = MIN(least, free.units / demand->cores_per_task);
            least = memory_mib > 1 ? MIN(least, free.memory / memory_mib) : least;
        }
        room += least;
    }
    return room >= demand->tasks;
}

static double brute_force_cost(const Bench *bench, const Demand *demand, const Booking *others,
                               int count)
{
    double least = INFINITY;
    for (int choice = 0; choice < 2 * 4; choice++) {
        int pool = choice / 4;
        double ghz = 1 + choice % 4;
        Request request = {demand, pool, ghz, lround(demand->runtime_s * TOP_GHZ / ghz)};
        double kw =
            demand->cores * (IDLE_W + (FULL_W - IDLE_W) * pow(ghz / TOP_GHZ, 3)) / CORES / 1000;
        for (Time start = NOW; start + request.duration_s <= demand->deadline; start += MINUTE_S) {
            Time end = start + request.duration_s;
            double cost =
                kw * PUE / HOUR_S / KWH_PER_MWH *
                    series_integral(bench->fleet->sites[pool].price.series, start, end) +
                demand_footprint(demand, bench->fleet, pool) *
                    curve_sum(&bench->outlook->pools[pool].scarcity, start - NOW, end - NOW);
            least = cost < least && hosts_have_room(others, count, &request, start) ? cost : least;
        }
    }
    return least;
}

static void test_search_matches_brute_force(void)
{
    Random random = {7};
    int placed = 0;
    int shut_out = 0;
    for (int round = 0; round < 20; round++) {
        double daily[2][24];
        for (int i = 0; i < 48; i++) {
            daily[i / 24][i % 24] = 10 + 200 * random_ratio(&random);
        }
        Bench bench;
        bench_open(&bench, 1, 0, daily);
        set_scarcity(&bench, 0, 0.005, &random);
        Search search = search_of(&bench);
        Booking bookings[16] = {0};
        for (int i = 0; i < 16; i++) {
            Option option;
            bookings[i].demand = random_demand(&bench, i + 1, &random);
            timeline_host_peak(bench.timeline, 0,
                               NOW); /* pins both pools, so bookings name hosts */
            timeline_host_peak(bench.timeline, 2, NOW);
            double expected = brute_force_cost(&bench, bookings[i].demand, bookings, i);
            bool found =
                search_cheapest(&search, bookings[i].demand, bookings[i].demand->deadline, &option);
            g_assert_cmpint(found, ==, isfinite(expected));
            if (found) {
                g_assert_cmpfloat_with_epsilon(option.cost / expected, 1, 1e-5);
                bookings[i].placement = option.placement;
                g_assert_true(timeline_try_book(bench.timeline, &bookings[i]));
            }
            placed += found;
            shut_out += !found;
        }
        for (int i = 0; i < 16; i++) {
            booking_drop_hosts(&bookings[i]);
            demand_unref(bookings[i].demand);
        }
        bench_close(&bench);
    }
    g_assert_cmpint(placed, >, 200);
    g_assert_cmpint(shut_out, >, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/search/closed-forms", test_frequency_follows_the_closed_forms);
    g_test_add_func("/search/negative-prices", test_negative_prices_burn_nothing_extra);
    g_test_add_func("/search/brute-force", test_search_matches_brute_force);
    return g_test_run();
}
