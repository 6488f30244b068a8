/* How many cores a set of runs keeps busy. */
#pragma once

#include "models/timestamp.h"

typedef struct {
    int peak_cores;
    double typical_cores; /* the mean that a running core sees; quiet times count for little */
} CoreUse;

/* A list for the two functions below. */
GArray *core_use_list(void);
void core_use_add(GArray *list, Time start, Time end, int cores);
CoreUse core_use_of(GArray *list);
