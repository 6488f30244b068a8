/* Who takes part in the market, and what is on offer. */
#include "controller/scheduler/market_private.h"

#include <math.h>

#include "models/admission.h"
#include "models/compare.h"

/* The smallest kinds stay out, as long as together they are this share of the work. */
#define NEGLIGIBLE_SHARE 0.01
#define KIND_LIMIT 128

/* Later arrivals bid in groups of more hours: one more for each of these. */
#define GROUPING_HOURS 8

/* No more is expected than a fleet could run for long. */
#define EXPECTED_LOAD_LIMIT 0.9

/* Room is kept for the widest job that came in a hurry, up to this share of the fleet. */
#define HEADROOM_LIMIT 0.1

/* Bids are for the mean day. Where a heavy one would not fit the fleet even at full speed, all
 * capacity has a price in proportion to the excess, which keeps jobs fast and queues short. */
#define HEAVY_DAY_DEVIATIONS 4
#define PRICE_PER_EXCESS 4

/* So it has while jobs have lately been late. */
#define PRICE_PER_LATE_JOB 0.2
#define LATENESS_PRICE_LIMIT 3

static void kind_free(void *data)
{
    Kind *kind = data;
    g_array_unref(kind->bids);
    g_array_unref(kind->ways);
    g_free(kind);
}

static double mean_free(const Profile *profile, Time from, Time to)
{
    double sum = 0;
    for (int i = profile_find(profile, from); i < profile->count && profile->steps[i].time < to;
         i++) {
        Time end = i + 1 < profile->count ? MIN(profile->steps[i + 1].time, to) : to;
        sum += MAX(profile->steps[i].free.units, 0) *
               (double)(end - MAX(profile->steps[i].time, from));
    }
    return sum / (double)(to - from);
}

/* Under a power cap, the share of the site's cores that it can feed at a middling frequency. */
static double fed_share(const Fleet *fleet, int site_index)
{
    const Site *site = &fleet->sites[site_index];
    double full_w = 0;
    for (int i = 0; i < site->pool_count; i++) {
        const Pool *pool = &fleet->pools[site->first_pool + i];
        const Numbers *frequencies_ghz = &pool->model->frequencies_ghz;
        double ghz =
            frequencies_ghz->values[(pool_lowest_frequency(pool) + frequencies_ghz->count) / 2];
        full_w += pool->host_count * pool->model->cores * admission_core_power_w(fleet, pool, ghz);
    }
    return full_w > 0 ? CLAMP(admission_spare_power_w(fleet, site_index) / full_w, 0, 1) : 1;
}

Market *market_new(const Fleet *fleet, const Timeline *timeline, const HostRoom *hosts, Time now)
{
    Market *market = g_new(Market, 1);
    *market = (Market){
        .fleet = fleet,
        .start = time_floor(now, HOUR_S),
        .now = now,
        .work_ratio = 1,
        .stalls = g_new0(Stall, fleet->pool_count),
        .kinds = g_ptr_array_new_with_free_func(kind_free),
        .kinds_by_key = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    for (int index = 0; index < fleet->pool_count; index++) {
        const Pool *pool = &fleet->pools[index];
        Stall *stall = &market->stalls[index];
        stall->cores = (float)pool->host_count * (float)pool->model->cores;
        double unfed = stall->cores * (1 - fed_share(fleet, pool->site));
        double rest_w =
            pool->host_count * (pool->sleeps ? pool->model->sleep_w : server_idle_w(pool->model));
        double offered = 0;
        for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
            rest_w += hosts[host].vm_power_w;
            offered += hosts[host].cores;
        }
        double core_w = pool_core_power_w(pool, server_top_ghz(pool->model));
        for (int hour = 0; hour < MARKET_HOURS; hour++) {
            Time from = market->start + hour * HOUR_S;
            double free =
                mean_free(timeline_pool_profile(timeline, index), MAX(from, now), from + HOUR_S);
            stall->base_w[hour] = (float)(rest_w + (offered - free) * core_w);
            stall->free[hour] = (float)MAX(free - unfed, 0);
        }
    }
    return market;
}

void market_free(Market *market)
{
    if (market) {
        g_hash_table_unref(market->kinds_by_key);
        g_ptr_array_unref(market->kinds);
        g_free(market->stalls);
        g_free(market);
    }
}

static Kind *kind_for(Market *market, uint64_t key, const Demand *example)
{
    Kind *kind = g_hash_table_lookup(market->kinds_by_key, &key);
    if (!kind) {
        kind = g_new(Kind, 1);
        *kind = (Kind){.key = key,
                       .example = example,
                       .bids = g_array_new(FALSE, FALSE, sizeof(Bid)),
                       .ways = g_array_new(FALSE, FALSE, sizeof(Way))};
        g_ptr_array_add(market->kinds, kind);
        g_hash_table_insert(market->kinds_by_key, &kind->key, kind);
    }
    return kind;
}

static Bid bid_of(int first, Time slack_s, double core_s)
{
    int slack_hours = (int)((MIN(slack_s, HORIZON_S) + HOUR_S / 2) / HOUR_S);
    return (Bid){first, slack_s < 0 ? -1 : slack_hours, core_s / HOUR_S};
}

static void weigh(Kind *kind, const Demand *demand, double core_hours)
{
    kind->core_hours += core_hours;
    kind->runtime_s += core_hours * demand->runtime_s;
    kind->cpu_bound += core_hours * demand->cpu_bound;
}

void market_add_job(Market *market, const Demand *demand)
{
    Time from = MAX(demand->release, market->now);
    Bid bid = bid_of((int)MIN((from - market->start) / HOUR_S, MARKET_HOURS - 1),
                     demand_slack_s(demand, from), demand->cores * demand->runtime_s);
    Kind *kind = kind_for(market, demand_kind(demand, market->fleet), demand);
    weigh(kind, demand, bid.core_hours);
    for (Bid *other = (Bid *)kind->bids->data, *end = other + kind->bids->len; other < end;
         other++) {
        if (other->first == bid.first && other->slack_hours == bid.slack_hours) {
            other->core_hours += bid.core_hours;
            return;
        }
    }
    g_array_append_val(kind->bids, bid);
}

void market_add_expected(Market *market, const Arrivals *arrivals)
{
    double cores = 0;
    for (int pool = 0; pool < market->fleet->pool_count; pool++) {
        cores += market->stalls[pool].cores;
    }
    market->work_ratio = arrivals_work_ratio(arrivals);
    double expected_cores = market->work_ratio * arrivals_mean_cores(arrivals);
    market->wanted_headroom = (float)MIN(arrivals_widest_cores(arrivals), HEADROOM_LIMIT * cores);
    double heavy_day_cores = expected_cores + HEAVY_DAY_DEVIATIONS * market->work_ratio *
                                                  arrivals_deviation_cores(arrivals);
    market->least_headroom_price =
        (float)(PRICE_PER_EXCESS * CLAMP(heavy_day_cores / cores - 1, 0, 1) +
                MIN(PRICE_PER_LATE_JOB * arrivals->late_jobs, LATENESS_PRICE_LIMIT));
    double scale = MIN(1, EXPECTED_LOAD_LIMIT * cores / expected_cores);
    for (guint i = 0; expected_cores > 0 && i < arrivals->streams->len; i++) {
        const Stream *stream = &g_array_index(arrivals->streams, Stream, i);
        Kind *kind = kind_for(market, stream->kind, stream->example);
        double expected_core_s[HOURS_PER_DAY];
        arrivals_expect(arrivals, stream, expected_core_s);
        for (int hour = 0, span = 1; hour < MARKET_HOURS; hour += span) {
            span = MIN(1 + hour / GROUPING_HOURS, MARKET_HOURS - hour);
            double core_s = 0;
            for (int later = 0; later < span; later++) {
                Time from = market->start + (hour + later) * HOUR_S;
                core_s += expected_core_s[hour_of_day(from)] *
                          (double)(from + HOUR_S - MAX(from, market->now)) / HOUR_S;
            }
            /* Streams take different hours of a group, so that together they arrive evenly. */
            Bid bid = bid_of(hour + (int)(i % span), stream->slack_s, scale * core_s);
            weigh(kind, stream->example, bid.core_hours);
            g_array_append_val(kind->bids, bid);
        }
    }
}

static int compare_ways(const void *a, const void *b)
{
    const Way *left = a;
    const Way *right = b;
    return left->is_top != right->is_top ? right->is_top - left->is_top
                                         : left->extra_hours - right->extra_hours;
}

static void list_ways(const Outlook *outlook, Kind *kind)
{
    const Fleet *fleet = outlook->fleet;
    double runtime_hours = kind->runtime_s / kind->core_hours / HOUR_S;
    for (int index = 0; index < fleet->pool_count; index++) {
        const Pool *pool = &fleet->pools[index];
        const Numbers *frequencies_ghz = &pool->model->frequencies_ghz;
        for (int i = outlook->pools[index].lowest_frequency;
             demand_may_use(kind->example, index) && i < frequencies_ghz->count; i++) {
            double ghz = frequencies_ghz->values[i];
            double stretch = server_stretch(pool->model, ghz, kind->cpu_bound / kind->core_hours);
            Way way = {
                .pool = index,
                .extra_hours = (int)lround(runtime_hours * (stretch - 1)),
                .is_top = i == frequencies_ghz->count - 1,
                .hours = (float)CLAMP(runtime_hours * stretch, 1, LONGEST_RUN_HOURS),
                .cores_per_core_hour = (float)(stretch / MAX(runtime_hours * stretch, 1)),
                .stretch = (float)stretch,
                .power_w = (float)pool_core_power_w(pool, ghz),
                .footprint =
                    (float)(demand_footprint(kind->example, fleet, index) / kind->example->cores),
            };
            g_array_append_val(kind->ways, way);
        }
    }
    g_array_sort(kind->ways, compare_ways);
    Way *ways = (Way *)kind->ways->data;
    for (guint i = 0; i < kind->ways->len; i++) {
        ways[i].ends_group = i + 1 == kind->ways->len || compare_ways(&ways[i], &ways[i + 1]) != 0;
    }
}

static int compare_work(const void *a, const void *b)
{
    return COMPARE((*(Kind *const *)b)->core_hours, (*(Kind *const *)a)->core_hours);
}

void market_open(Market *market, const Outlook *outlook)
{
    GPtrArray *kinds = market->kinds;
    g_hash_table_remove_all(market->kinds_by_key);
    g_ptr_array_sort(kinds, compare_work);
    double total = 0;
    for (guint i = 0; i < kinds->len; i++) {
        total += ((Kind *)kinds->pdata[i])->core_hours;
    }
    guint kept = 0;
    for (double left = total; kept < MIN(kinds->len, KIND_LIMIT) && left > NEGLIGIBLE_SHARE * total;
         kept++) {
        left -= ((Kind *)kinds->pdata[kept])->core_hours;
        list_ways(outlook, kinds->pdata[kept]);
    }
    g_ptr_array_set_size(kinds, (int)kept);
    market->is_open = true;
}
