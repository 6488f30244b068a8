/* The schedulers that a policy can name. */
#pragma once

#include "models/error.h"

typedef struct Planner Planner;

typedef struct {
    const char *name;
    bool weighs_cost; /* otherwise it is blind to carbon and prices */
    bool replans;
    void (*place_waiting)(Planner *planner);
} Scheduler;

/* A NULL name gives the default. */
const Scheduler *scheduler_find(const char *name, GError **error);
