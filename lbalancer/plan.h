/* The plan that a placement stands for: its moves in order, their reasons, and what they gain. */
#pragma once

#include "lbalancer/balancer.h"
#include "lbalancer/search.h"

BalancerPlan *plan_describe(Search *search, Placement *placement);
