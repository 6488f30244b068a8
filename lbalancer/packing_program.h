/* The linear program of Gilmore and Gomory: cover the items with the fewest patterns, a pattern
 * being a way to fill one bin, where patterns may be used in fractions. */
#pragma once

#include <glib.h>

#include "models/random.h"

#define PATTERN_LENGTH_LIMIT 23
#define PATTERN_KIND_LIMIT 400

typedef struct {
    short count;
    short kinds[PATTERN_LENGTH_LIMIT]; /* a kind repeats for each of its items */
} Pattern;

/* Items in one dimension and in whole units, gathered by size. */
typedef struct {
    int capacity;
    int kind_count;
    int sizes[PATTERN_KIND_LIMIT];
    Random random;
    int64_t steps;
    int64_t step_limit;
} Stock;

typedef struct {
    Pattern pattern;
    double amount;
} PatternUse;

/* Solves the program for `counts` items of each kind, and returns a number of bins that no packing
 * is below. It stops early once that exceeds `cutoff`, or at the step limit. `patterns` holds
 * patterns to start from and is left with the promising ones; `uses` receives the solution. */
int program_solve(Stock *stock, const int *counts, int cutoff, GArray *patterns, GArray *uses);

/* Takes the pattern's items from `counts`, if they are all there. */
gboolean pattern_take(const Pattern *pattern, int *counts);
void pattern_return(const Pattern *pattern, int *counts);
