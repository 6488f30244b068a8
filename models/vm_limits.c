#include "models/vm_limits.h"

#define DAILY_MOVES_PER_VM 2.5
#define DAILY_MOVES_OF_SMALL_FLEET 24

const Field balancer_limits_fields[] = {
    {FIELD(BalancerLimits, round_interval_s, FIELD_INT), .min = 1, .max = DAY_S},
    {FIELD(BalancerLimits, cooldown_s, FIELD_INT), .max = YEAR_S},
    {FIELD(BalancerLimits, payback_s, FIELD_INT), .min = MINUTE_S, .max = 7 * DAY_S},
    {FIELD(BalancerLimits, max_moves_per_host, FIELD_INT), .min = 1, .max = 100},
    {FIELD(BalancerLimits, max_moves_per_link, FIELD_INT), .min = 1, .max = 1e4},
    {FIELD(BalancerLimits, max_moves_per_day, FIELD_INT), .max = 1e9},
    {FIELD(BalancerLimits, spare_hosts, FIELD_INT), .max = 1e6},
    {FIELD(BalancerLimits, move_penalty_wh, FIELD_NUMBER), .max = 1e6},
    {FIELD(BalancerLimits, downtime_penalty_wh_per_s, FIELD_NUMBER), .max = 1e6},
    {0},
};

BalancerLimits balancer_limits_default(void)
{
    return (BalancerLimits){
        .round_interval_s = 5 * MINUTE_S,
        .cooldown_s = 15 * MINUTE_S,
        .payback_s = 4 * HOUR_S,
        .max_moves_per_host = 1,
        .max_moves_per_link = 10,
        .max_moves_per_day = -1,
        .move_penalty_wh = 3,
        .downtime_penalty_wh_per_s = 5,
    };
}

int balancer_limits_daily_moves(const BalancerLimits *limits, int vm_count)
{
    if (limits->max_moves_per_day >= 0) {
        return limits->max_moves_per_day;
    }
    return MAX((int)(DAILY_MOVES_PER_VM * vm_count), DAILY_MOVES_OF_SMALL_FLEET);
}
