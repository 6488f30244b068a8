#include "controller/scheduler/market.h"

#include <math.h>
#include <string.h>

#include "controller/scheduler/simd.h"
#include "models/admission.h"

/* Work that runs past the market's end pays the prices of its last day. */
#define LONGEST_RUN_HOURS 72
#define PRICED_HOURS (MARKET_HOURS + LONGEST_RUN_HOURS + 1)

/* The smallest kinds stay out, as long as together they are this share of the work. */
#define NEGLIGIBLE_SHARE 0.01
#define KIND_LIMIT 128

/* Later arrivals bid in groups of more hours: one more for each of these. */
#define GROUPING_HOURS 8

/* No more is expected than a fleet could run for long. */
#define EXPECTED_LOAD_LIMIT 0.9

/* In typical costs of a busy core. */
#define FIRST_STEP 0.06
#define PRICE_LIMIT 20

/* Work that may start from hour `first`, and `slack_hours` later at the top frequency. */
typedef struct {
    int first;
    int slack_hours; /* negative: at once and at the top frequency */
    double core_hours;
} Bid;

/* One pool at one frequency, for a kind of job. */
typedef struct {
    int pool;
    int extra_hours; /* what it takes beyond the runtime */
    bool is_top;
    float hours;
    float stretch;
    float power_w;
    float footprint; /* per core */
} Way;

typedef struct {
    uint64_t key;
    const Demand *example;
    double core_hours;
    double runtime_s; /* summed, weighted by work */
    double cpu_bound; /* likewise */
    GArray *bids;
    GArray *ways; /* by extra hours */
} Kind;

typedef struct {
    float cores;
    float operating_cost; /* per core-hour, in the market's unit */
    float free[MARKET_HOURS];
    float price[MARKET_HOURS];      /* per core-hour, in the market's unit */
    float mean_price[MARKET_HOURS]; /* over the later rounds */
    float energy_sum[PRICED_HOURS + 1];
    float price_sum[PRICED_HOURS + 1];
    float core_change[PRICED_HOURS + 1]; /* how the cores in use change from hour to hour */
    float power_change[PRICED_HOURS + 1];
} Stall;

struct Market {
    const Fleet *fleet;
    Time start; /* of the present hour */
    Time now;
    Stall *stalls; /* by pool */
    GPtrArray *kinds;
    GHashTable *kinds_by_key;
    float wanted_headroom; /* cores */
    float headroom_price[MARKET_HOURS];
    float mean_headroom_price[MARKET_HOURS];
    double work_ratio;
    bool is_open;
    double carbon_g[MARKET_HOURS];
};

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

Market *market_new(const Fleet *fleet, const Timeline *timeline, Time now)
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
        double unfed = stall->cores * (1 - fed_share(fleet, pool->site) * 1.0);
        for (int hour = 0; hour < MARKET_HOURS; hour++) {
            Time from = market->start + hour * HOUR_S;
            double free =
                mean_free(timeline_pool_profile(timeline, index), MAX(from, now), from + HOUR_S);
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
    double daily_core_s = 0;
    double cores = 0;
    for (guint i = 0; i < arrivals->streams->len; i++) {
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            daily_core_s += arrivals_expected_core_s(
                arrivals, &g_array_index(arrivals->streams, Stream, i), hour * HOUR_S);
        }
    }
    for (int pool = 0; pool < market->fleet->pool_count; pool++) {
        cores += market->stalls[pool].cores;
    }
    market->wanted_headroom = (float)MIN(1 * arrivals->widest_cores, 0.2 * cores);
    market->work_ratio = pow(arrivals_work_ratio(arrivals), 1);
    double scale =
        MIN(1, EXPECTED_LOAD_LIMIT * cores * DAY_S / (market->work_ratio * daily_core_s + 1));
    for (guint i = 0; i < arrivals->streams->len; i++) {
        const Stream *stream = &g_array_index(arrivals->streams, Stream, i);
        Kind *kind = kind_for(market, stream->kind, stream->example);
        for (int hour = 0, span = 1; hour < MARKET_HOURS; hour += span) {
            span = MIN(1 + hour / GROUPING_HOURS, MARKET_HOURS - hour);
            double core_s = 0;
            for (int later = 0; later < span; later++) {
                Time from = market->start + (hour + later) * HOUR_S;
                core_s += arrivals_expected_core_s(arrivals, stream, from) *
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

static void list_ways(const Fleet *fleet, Kind *kind)
{
    double runtime_hours = kind->runtime_s / kind->core_hours / HOUR_S;
    for (int index = 0; index < fleet->pool_count; index++) {
        const Pool *pool = &fleet->pools[index];
        const Numbers *frequencies_ghz = &pool->model->frequencies_ghz;
        for (int i = pool_lowest_frequency(pool);
             demand_may_use(kind->example, index) && i < frequencies_ghz->count; i++) {
            double ghz = frequencies_ghz->values[i];
            double stretch = server_stretch(pool->model, ghz, kind->cpu_bound / kind->core_hours);
            Way way = {
                .pool = index,
                .extra_hours = (int)lround(runtime_hours * (stretch - 1)),
                .is_top = i == frequencies_ghz->count - 1,
                .hours = (float)CLAMP(runtime_hours * stretch, 1, LONGEST_RUN_HOURS),
                .stretch = (float)stretch,
                .power_w = (float)pool_core_power_w(pool, ghz),
                .footprint =
                    (float)(demand_footprint(kind->example, fleet, index) / kind->example->cores),
            };
            g_array_append_val(kind->ways, way);
        }
    }
    g_array_sort(kind->ways, compare_ways);
}

static int compare_work(const void *a, const void *b)
{
    double excess = (*(Kind *const *)b)->core_hours - (*(Kind *const *)a)->core_hours;
    return (excess > 0) - (excess < 0);
}

static void open_market(Market *market)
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
        list_ways(market->fleet, kinds->pdata[kept]);
    }
    g_ptr_array_set_size(kinds, (int)kept);
    market->is_open = true;
}

/* The cheapest way to start in each hour, among the ways seen so far. */
typedef struct {
    float cost[MARKET_HOURS];
    int way[MARKET_HOURS];
} Offers;

FOR_EACH_CPU static void add_offers(Offers *restrict offers, const Stall *restrict stall,
                                    const Way *way, int index)
{
    int whole = (int)way->hours;
    float part = way->hours - (float)whole;
    float energy_weight = way->power_w * way->stretch / way->hours;
    float price_weight = way->footprint * way->stretch / way->hours;
    const float *energy = stall->energy_sum;
    const float *price = stall->price_sum;
#pragma omp simd
    for (int hour = 0; hour < MARKET_HOURS; hour++) {
        int end = hour + whole;
        float cost =
            way->stretch * stall->operating_cost +
            energy_weight * (energy[end] + part * (energy[end + 1] - energy[end]) - energy[hour]) +
            price_weight * (price[end] + part * (price[end + 1] - price[end]) - price[hour]);
        int is_cheaper = -(cost < offers->cost[hour]);
        offers->way[hour] = (index & is_cheaper) | (offers->way[hour] & ~is_cheaper);
        offers->cost[hour] = cost < offers->cost[hour] ? cost : offers->cost[hour];
    }
}

typedef struct {
    float cost;
    int hour;
    int way;
} Choice;

static void choose(Choice *choice, const Bid *bid, const Offers *offers, const Way *slowest)
{
    int spare_hours =
        bid->slack_hours < 0 ? slowest->is_top - 1 : bid->slack_hours - slowest->extra_hours;
    int last = MIN(bid->first + spare_hours, MARKET_HOURS - 1);
    int best_hour = NO_INDEX;
    float best_cost = choice->cost;
    for (int hour = bid->first; hour <= last; hour++) {
        best_hour = offers->cost[hour] < best_cost ? hour : best_hour;
        best_cost = MIN(offers->cost[hour], best_cost);
    }
    if (best_hour != NO_INDEX) {
        *choice = (Choice){best_cost, best_hour, offers->way[best_hour]};
    }
}

static void add_run(float *changes, int hour, float hours, float amount)
{
    int whole = (int)hours;
    float part = hours - (float)whole;
    changes[hour] += amount;
    changes[hour + whole] -= amount * (1 - part);
    changes[hour + whole + 1] -= amount * part;
}

static void place_bids(Market *market, const Kind *kind, Choice *choices)
{
    const Way *ways = (const Way *)kind->ways->data;
    const Bid *bids = (const Bid *)kind->bids->data;
    Offers offers = {0};
    for (int hour = 0; hour < MARKET_HOURS; hour++) {
        offers.cost[hour] = INFINITY;
    }
    for (guint i = 0; i < kind->bids->len; i++) {
        choices[i] = (Choice){.cost = INFINITY, .way = NO_INDEX};
    }
    for (guint way = 0; way < kind->ways->len; way++) {
        add_offers(&offers, &market->stalls[ways[way].pool], &ways[way], (int)way);
        bool ends_group = way + 1 == kind->ways->len || compare_ways(&ways[way], &ways[way + 1]);
        for (guint i = 0; ends_group && i < kind->bids->len; i++) {
            choose(&choices[i], &bids[i], &offers, &ways[way]);
        }
    }
    for (guint i = 0; i < kind->bids->len && choices[i].way != NO_INDEX; i++) {
        const Way *way = &ways[choices[i].way];
        Stall *stall = &market->stalls[way->pool];
        float cores = (float)(bids[i].core_hours * market->work_ratio) * way->stretch / way->hours;
        add_run(stall->core_change, choices[i].hour, way->hours, cores * way->footprint);
        add_run(stall->power_change, choices[i].hour, way->hours, cores * way->power_w);
    }
}

static void sum_up(const float *rates, float *sums)
{
    sums[0] = 0;
    for (int hour = 0; hour < PRICED_HOURS; hour++) {
        int source =
            hour < MARKET_HOURS ? hour : MARKET_HOURS - HOURS_PER_DAY + hour % HOURS_PER_DAY;
        sums[hour + 1] = sums[hour] + rates[source];
    }
}

/* The curve's mean over what is left of the market's hour. */
static double hourly_mean(const Market *market, const Outlook *outlook, const Curve *curve,
                          int hour)
{
    Time to_s = market->start + (hour + 1) * HOUR_S - outlook->start;
    Time from_s = MAX(to_s - HOUR_S, 0);
    return curve_sum(curve, from_s, to_s) / (double)(to_s - from_s);
}

static void read_outlook(Market *market, const Outlook *outlook, double unit)
{
    for (int hour = 0; hour < MARKET_HOURS; hour++) {
        double price = hourly_mean(market, outlook, &outlook->headroom, hour) / unit;
        market->headroom_price[hour] = (float)CLAMP(price, 0, PRICE_LIMIT);
        market->mean_headroom_price[hour] = 0;
    }
    for (int pool = 0; pool < market->fleet->pool_count; pool++) {
        int site = market->fleet->pools[pool].site;
        Stall *stall = &market->stalls[pool];
        float energy[MARKET_HOURS];
        for (int hour = 0; hour < MARKET_HOURS; hour++) {
            energy[hour] =
                (float)(hourly_mean(market, outlook, &outlook->sites[site].objective, hour) / unit);
            double price =
                hourly_mean(market, outlook, &outlook->pools[pool].clearing, hour) / unit;
            stall->price[hour] = (float)CLAMP(price, 0, PRICE_LIMIT);
            stall->mean_price[hour] = 0;
        }
        sum_up(energy, stall->energy_sum);
        stall->operating_cost =
            (float)(market->fleet->sites[site].operating_cost_per_core_hour / HOUR_S / unit);
    }
}

/* The market's last hours are priced too low, as nothing arrives after them. */
static void write_prices(Curve *curve, const float *prices, Time lead_s, double unit)
{
    for (int slot = 0; slot < curve->slots; slot++) {
        Time hour = (lead_s + slot * SLOT_S) / HOUR_S;
        curve->rate[slot] = hour < MARKET_HOURS - HOURS_PER_DAY / 2
                                ? unit * prices[hour]
                                : curve->rate[slot - SLOTS_PER_DAY];
    }
    curve_finish(curve);
}

static void write_outlook(const Market *market, Outlook *outlook, double unit)
{
    Time lead_s = outlook->start - market->start;
    write_prices(&outlook->headroom, market->mean_headroom_price, lead_s, unit);
    for (int pool = 0; pool < market->fleet->pool_count; pool++) {
        write_prices(&outlook->pools[pool].clearing, market->stalls[pool].mean_price, lead_s, unit);
    }
}

/* `weight` is this round's share in the means. */
static void adjust_prices(Market *market, const Outlook *outlook, float step, float weight)
{
    float spare_cores[MARKET_HOURS] = {0};
    float fleet_cores = 0;
    for (int pool = 0; pool < market->fleet->pool_count; pool++) {
        Stall *stall = &market->stalls[pool];
        const Curve *carbon_g = &outlook->sites[market->fleet->pools[pool].site].carbon_g;
        fleet_cores += stall->cores;
        float cores = 0;
        float power_w = 0;
        for (int hour = 0; hour < MARKET_HOURS; hour++) {
            cores += stall->core_change[hour];
            power_w += stall->power_change[hour];
            spare_cores[hour] += stall->free[hour] - cores;
            float excess = MIN((cores - stall->free[hour]) / stall->cores, (float)100);
            stall->price[hour] = CLAMP(stall->price[hour] + step * excess, 0, PRICE_LIMIT);
            stall->mean_price[hour] += weight * stall->price[hour];
            if (weight > 0) {
                market->carbon_g[hour] +=
                    weight * power_w * HOUR_S * hourly_mean(market, outlook, carbon_g, hour);
            }
        }
    }
    for (int hour = 0; market->wanted_headroom > 0 && hour < MARKET_HOURS; hour++) {
        float *price = &market->headroom_price[hour];
        float excess = (market->wanted_headroom - spare_cores[hour]) / fleet_cores;
        *price = CLAMP(*price + step * 2 * excess, 0, 3);
        market->mean_headroom_price[hour] += weight * *price;
    }
}

void market_clear(Market *market, Outlook *outlook, int rounds)
{
    if (!market->is_open) {
        open_market(market);
    }
    guint most_bids = 0;
    for (guint i = 0; i < market->kinds->len; i++) {
        most_bids = MAX(most_bids, ((Kind *)market->kinds->pdata[i])->bids->len);
    }
    g_autofree Choice *choices = g_new(Choice, most_bids);
    double unit = outlook_core_cost_per_s(outlook);
    read_outlook(market, outlook, unit);
    memset(market->carbon_g, 0, sizeof market->carbon_g);
    int averaged = rounds / 2;
    for (int round = 0; round < rounds; round++) {
        for (Stall *stall = market->stalls; stall < market->stalls + market->fleet->pool_count;
             stall++) {
            float prices[MARKET_HOURS];
            for (int hour = 0; hour < MARKET_HOURS; hour++) {
                prices[hour] = stall->price[hour] + market->headroom_price[hour];
            }
            sum_up(prices, stall->price_sum);
            memset(stall->core_change, 0, sizeof stall->core_change);
            memset(stall->power_change, 0, sizeof stall->power_change);
        }
        for (guint i = 0; i < market->kinds->len; i++) {
            place_bids(market, market->kinds->pdata[i], choices);
        }
        float step = FIRST_STEP * (float)(rounds - round) / (float)rounds;
        adjust_prices(market, outlook, step,
                      round >= rounds - averaged ? 1.0F / (float)averaged : 0);
    }
    write_outlook(market, outlook, unit);
}

const double *market_carbon_g(const Market *market)
{
    return market->carbon_g;
}
