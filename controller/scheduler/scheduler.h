/* The schedulers that a policy can name. */
#pragma once

#include "models/error.h"

#define SCHEDULER_NAME_SIZE 64

typedef struct Planner Planner;
typedef struct Part Part;

/* A classic policy has one part of each kind. */
typedef enum {
    PART_ORDER,
    PART_PLACEMENT,
    PART_BACKFILLING,
    PART_KIND_COUNT,
} PartKind;

typedef struct {
    char name[SCHEDULER_NAME_SIZE];
    bool weighs_cost; /* with the virtual carbon tax; otherwise only its parts look at signals */
    bool replans;
    void (*place_waiting)(Planner *planner);
    const Part *parts[PART_KIND_COUNT]; /* NULL unless it is a classic policy */
} Scheduler;

/* Takes a scheduler's name, or parts' names joined by '+'. NULL gives the default. */
bool scheduler_from_name(const char *name, Scheduler *scheduler, GError **error);
