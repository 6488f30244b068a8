/* How much moving of VMs the operator allows. */
#pragma once

#include "models/codec.h"

typedef struct {
    int round_interval_s;
    int cooldown_s;         /* a VM rests this long before it moves again to save cost */
    int payback_s;          /* moves must earn back their cost within this time */
    int max_moves_per_host; /* at once, in and out together */
    int max_moves_per_link; /* at once, between two sites */
    int max_moves_per_day;  /* negative to follow the number of VMs */
    int spare_hosts;        /* at each site, kept free of VMs */
    double move_penalty_wh; /* what disturbing a VM counts as, while the day's moves are unspent */
    double downtime_penalty_wh_per_s;
} BalancerLimits;

extern const Field balancer_limits_fields[];

BalancerLimits balancer_limits_default(void);

/* The moves allowed in any 24 hours. */
int balancer_limits_daily_moves(const BalancerLimits *limits, int vm_count);
