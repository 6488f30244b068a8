/* Prices scarce capacity. The waiting jobs and the expected ones bid, as divisible work, for each
 * pool's free cores in each hour, and an hour's price rises while it is oversubscribed: these are
 * the Lagrange multipliers of capacity. Jobs bid by kind, so the effort does not grow with their
 * number. */
#pragma once

#include "controller/scheduler/arrivals.h"
#include "controller/scheduler/outlook.h"
#include "controller/scheduler/timeline.h"

#define MARKET_HOURS 72

typedef struct Market Market;

/* What is on offer is what `timeline` has free. */
Market *market_new(const Fleet *fleet, const Timeline *timeline, const HostRoom *hosts, Time now);
void market_free(Market *market);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Market, market_free)

/* The demand must outlive the market, and so must the arrivals. */
void market_add_job(Market *market, const Demand *demand);
void market_add_expected(Market *market, const Arrivals *arrivals);

/* Finds the prices for the outlook's objective, starting from its `clearing` prices and leaving
 * the new ones there. More rounds are needed from a cold start. */
void market_clear(Market *market, Outlook *outlook, int rounds);

/* What the fleet would emit in each hour from the present one, as last cleared. */
const double *market_carbon_g(const Market *market);
