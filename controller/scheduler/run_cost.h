/* What a run costs the planner, as a function of its start. Billed work is fixed per job, so the
 * least cost is the most profit per core-hour-GHz. */
#pragma once

#include "controller/scheduler/outlook.h"
#include "controller/scheduler/timeline.h"

typedef struct {
    Request request;
    Time origin; /* of the curves */
    const Curve *objective;
    const Curve *scarcity;
    double power_w;
    double paid_power_w; /* what counts while energy has a negative cost */
    double footprint;
    double fixed_cost;
    double delay_cost_per_s;
} RunCost;

typedef struct {
    Time start;
    double cost;
} PricedStart;

/* `frequency` indexes the model's frequencies. */
RunCost run_cost_of(const Outlook *outlook, const Demand *demand, int pool, int frequency);

/* A negative price pays only for the least energy that the job could do with, so that no run is
 * chosen for wasting more. */
void run_cost_limit_reward(RunCost *run, double least_energy_j);

double run_cost_at(const RunCost *run, Time start);

/* The exact minimum; the earliest of equals. */
PricedStart run_cost_cheapest(const RunCost *run, Starts starts);

/* The cheapest of the first start and those at a slot's start, avoiding runs that touch a full
 * slot. `full_before` is NULL, or counts the full slots before each. The runs must end within the
 * curves. */
PricedStart run_cost_cheapest_open(const RunCost *run, Starts starts, const int *full_before);
