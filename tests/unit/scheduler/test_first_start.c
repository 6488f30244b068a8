/* The first start in a large pinned pool, against trying every host at every moment. */
#include "controller/scheduler/timeline_private.h"
#include "models/random.h"

#define NOW 1893456000
#define HOSTS 70
#define CORES 12
#define JOBS 700

/* Everything begins and ends on a multiple of this, so that few moments need trying. */
#define TICK_S 300

static Fleet *make_fleet(void)
{
    json_auto_t *json =
        json_pack("{s{s{si si s[f] s[ii]}} s[{ss s{} s{} s{sf} s[{ss ss si}]}]}", "server_models",
                  "m", "cores", CORES, "memory_gib", 48, "frequencies_ghz", 2.0, "power_w", 40, 200,
                  "sites", "name", "a", "carbon", "price", "cooling", "pue", 1.0, "hosts", "name",
                  "a", "model", "m", "count", HOSTS);
    return fleet_from_json(json, FLEET_SIMULATED, NULL);
}

static Request draw_request(const Fleet *fleet, Random *random, int id)
{
    JobSpec spec = job_spec_defaults();
    spec.tasks = 1 + random_below(random, random_below(random, 8) ? 3 : HOSTS);
    spec.cores_per_task = 2 + random_below(random, CORES - 1);
    spec.memory_gib = random_below(random, 30);
    spec.runtime_s = TICK_S * (1 + random_below(random, 12));
    return (Request){demand_new(fleet, id, &spec, NOW), 0, 2, (Time)spec.runtime_s};
}

/* It reads the hosts' own profiles, and none of what speeds the searches up. */
static Time first_by_trying(const Timeline *timeline, const Request *request, Time start)
{
    for (;; start += TICK_S) {
        int tasks = 0;
        for (int host = 0; host < HOSTS; host++) {
            tasks += profile_room(&timeline->hosts[host], start, start + request->duration_s,
                                  task_amount(request->demand, 0), CORES);
        }
        if (tasks >= request->demand->tasks) {
            return start;
        }
    }
}

static bool own_hosts_fit_at(const Timeline *timeline, Booking booking, Time start)
{
    placement_delay(&booking.placement, start);
    return timeline_own_hosts_fit(timeline, &booking);
}

static void check_first_on_own_hosts(Timeline *timeline, Booking *booking)
{
    Request request = booking_request(booking);
    Time expected = NOW;
    Time start;
    timeline_release(timeline, booking);
    while (!own_hosts_fit_at(timeline, *booking, expected)) {
        expected += TICK_S;
    }
    g_assert_true(
        timeline_first_start_on(timeline, &request, booking, (Starts){NOW, expected}, &start));
    g_assert_cmpint(start, ==, expected);
    g_assert_false(
        timeline_first_start_on(timeline, &request, booking, (Starts){NOW, expected - 1}, &start));
}

static void release_some(Timeline *timeline, Booking *bookings, int count, Random *random)
{
    /* Now and then more hosts gain room between two searches than the pool has. */
    for (int left = count % 200 == 0 ? HOSTS : random_below(random, 3) / 2; left > 0; left--) {
        Booking *booking = &bookings[random_below(random, count)];
        if (booking_is_held(booking)) {
            timeline_release(timeline, booking);
        }
    }
}

static void test_no_start_is_missed(void)
{
    g_autoptr(Fleet) fleet = make_fleet();
    HostRoom rooms[HOSTS];
    for (int host = 0; host < HOSTS; host++) {
        rooms[host] = (HostRoom){.cores = CORES};
    }
    g_autoptr(Timeline) timeline = timeline_new(fleet, rooms);
    timeline_forget(timeline, NOW);
    g_autofree Booking *bookings = g_new0(Booking, JOBS);
    Random random = {1};
    for (int i = 0; i < JOBS; i++) {
        Request request = draw_request(fleet, &random, i + 1);
        Time first = NOW + (random_below(&random, 5) ? 0 : TICK_S * random_below(&random, 200));
        Time start;
        g_assert_true(
            timeline_first_start(timeline, &request, (Starts){first, TIME_NEVER}, &start));
        g_assert_cmpint(start, ==, first_by_trying(timeline, &request, first));
        g_assert_false(
            timeline_first_start(timeline, &request, (Starts){first, start - 1}, &(Time){0}));
        bookings[i] =
            (Booking){(Demand *)request.demand, .placement = request_placement(&request, start)};
        g_assert_true(timeline_try_book(timeline, &bookings[i]));
        release_some(timeline, bookings, i + 1, &random);
    }
    for (int i = 0; i < JOBS; i++) {
        if (booking_is_held(&bookings[i])) {
            check_first_on_own_hosts(timeline, &bookings[i]);
        }
        demand_unref(bookings[i].demand);
        booking_drop_hosts(&bookings[i]);
    }
}

static void test_a_job_that_fragments_always_shut_out_has_no_start(void)
{
    g_autoptr(Fleet) fleet = make_fleet();
    HostRoom rooms[HOSTS];
    for (int host = 0; host < HOSTS; host++) {
        rooms[host] = (HostRoom){.cores = host == 0 ? CORES : CORES - 1};
    }
    g_autoptr(Timeline) timeline = timeline_new(fleet, rooms);
    timeline_forget(timeline, NOW);
    JobSpec spec = job_spec_defaults();
    spec.cores_per_task = CORES;
    spec.runtime_s = TICK_S;
    for (spec.tasks = 1; spec.tasks <= 2; spec.tasks++) {
        g_autoptr(Demand) demand = demand_new(fleet, spec.tasks, &spec, NOW);
        bool found = timeline_first_start(timeline, &(Request){demand, 0, 2, TICK_S},
                                          (Starts){NOW, TIME_NEVER}, &(Time){0});
        g_assert_cmpint(found, ==, spec.tasks == 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/first-start/exact", test_no_start_is_missed);
    g_test_add_func("/first-start/never", test_a_job_that_fragments_always_shut_out_has_no_start);
    return g_test_run();
}
