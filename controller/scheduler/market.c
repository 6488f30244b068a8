#include "controller/scheduler/market_private.h"

#include <math.h>
#include <string.h>

#include "controller/scheduler/simd.h"

/* Real jobs pack less neatly than divisible work, and leave hosts partly filled. */
#define PACKING_LOSS 1.15

/* In typical costs of a busy core. */
#define FIRST_STEP 0.06F
#define PRICE_LIMIT 20
#define HEADROOM_STEP 2
#define HEADROOM_PRICE_LIMIT 3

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

/* `offers` holds the ways up to `slowest`. */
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
        for (guint i = 0; ways[way].ends_group && i < kind->bids->len; i++) {
            choose(&choices[i], &bids[i], &offers, &ways[way]);
        }
    }
    for (guint i = 0; i < kind->bids->len && choices[i].way != NO_INDEX; i++) {
        const Way *way = &ways[choices[i].way];
        Stall *stall = &market->stalls[way->pool];
        float cores = (float)(bids[i].core_hours * market->work_ratio) * way->cores_per_core_hour;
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

static void read_curve(const Market *market, const Outlook *outlook, const Curve *curve,
                       double unit, float *hourly)
{
    for (int hour = 0; hour < MARKET_HOURS; hour++) {
        hourly[hour] = (float)(hourly_mean(market, outlook, curve, hour) / unit);
    }
}

static void read_prices(Market *market, const Outlook *outlook, double unit)
{
    read_curve(market, outlook, &outlook->headroom, unit, market->headroom_price);
    for (int pool = 0; pool < market->fleet->pool_count; pool++) {
        read_curve(market, outlook, &outlook->pools[pool].clearing, unit,
                   market->stalls[pool].price);
    }
}

static void read_outlook(Market *market, const Outlook *outlook, double unit)
{
    memset(market->mean_headroom_price, 0, sizeof market->mean_headroom_price);
    for (int pool = 0; pool < market->fleet->pool_count; pool++) {
        int site = market->fleet->pools[pool].site;
        Stall *stall = &market->stalls[pool];
        float energy[MARKET_HOURS];
        read_curve(market, outlook, &outlook->sites[site].objective, unit, energy);
        sum_up(energy, stall->energy_sum);
        memset(stall->mean_price, 0, sizeof stall->mean_price);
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
            float excess = (cores - stall->free[hour]) / stall->cores;
            stall->price[hour] = CLAMP(stall->price[hour] + step * excess, 0, PRICE_LIMIT);
            stall->mean_price[hour] += weight * stall->price[hour];
            if (weight > 0) {
                market->carbon_g[hour] += weight * (stall->base_w[hour] + PACKING_LOSS * power_w) *
                                          HOUR_S * hourly_mean(market, outlook, carbon_g, hour);
            }
        }
    }
    for (int hour = 0; hour < MARKET_HOURS; hour++) {
        float *price = &market->headroom_price[hour];
        float excess = (market->wanted_headroom - spare_cores[hour]) / fleet_cores;
        *price = market->wanted_headroom > 0
                     ? MIN(*price + step * HEADROOM_STEP * excess, HEADROOM_PRICE_LIMIT)
                     : 0;
        *price = MAX(*price, market->least_headroom_price);
        market->mean_headroom_price[hour] += weight * *price;
    }
}

void market_clear(Market *market, Outlook *outlook, int rounds)
{
    double unit = outlook_core_cost_per_s(outlook);
    if (!market->is_open) {
        market_open(market, outlook);
        read_prices(market, outlook, unit);
    }
    guint most_bids = 0;
    for (guint i = 0; i < market->kinds->len; i++) {
        most_bids = MAX(most_bids, ((Kind *)market->kinds->pdata[i])->bids->len);
    }
    g_autofree Choice *choices = g_new(Choice, most_bids);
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
