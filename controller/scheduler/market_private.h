/* What market_bids.c collects and market.c clears. */
#pragma once

#include "controller/scheduler/market.h"

/* Work that runs past the market's end pays the prices of its last day. */
#define LONGEST_RUN_HOURS 72
#define PRICED_HOURS (MARKET_HOURS + LONGEST_RUN_HOURS + 1)

/* Work that may start from hour `first`, and `slack_hours` later at the top frequency. */
typedef struct {
    int first;
    int slack_hours; /* negative: at once and at the top frequency */
    double core_hours;
} Bid;

/* One pool at one frequency, for a kind of job. */
typedef struct {
    int pool;
    bool ends_group; /* the next way needs more slack */
    int extra_hours; /* what it takes beyond the runtime */
    bool is_top;
    float hours;               /* that are priced */
    float cores_per_core_hour; /* that it keeps busy, for each core-hour of work */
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
    GArray *ways; /* the top frequencies first, then by extra hours */
} Kind;

typedef struct {
    float cores;
    float operating_cost; /* per core-hour, in the market's unit */
    float free[MARKET_HOURS];
    float base_w[MARKET_HOURS];     /* what it draws without the bidders */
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
    float least_headroom_price;
    float headroom_price[MARKET_HOURS];
    float mean_headroom_price[MARKET_HOURS];
    double work_ratio;
    bool is_open;
    double carbon_g[MARKET_HOURS];
};

/* Ends the bidding. */
void market_open(Market *market, const Outlook *outlook);
