/* A seeded generator that gives the same numbers on every machine, whatever the environment. */
#pragma once

#include <stdint.h>

/* Any state is a valid seed: `Random random = {seed}`. */
typedef struct {
    uint64_t state;
} Random;

uint64_t random_next(Random *random);

/* From 0 to `limit` - 1. `limit` is positive. */
int random_below(Random *random, int limit);

/* In [0, 1). */
double random_ratio(Random *random);

void random_shuffle(Random *random, int *values, int count);
