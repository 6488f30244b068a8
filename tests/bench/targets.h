/* For benchmarks in C, what `report` of figures.py is to the others. */
#pragma once

#include <stdio.h>

static inline void report_at_most(const char *trial, const char *name, double value,
                                  const char *unit, double limit)
{
    printf("| %s: %s | %.4g %s | at most %g %s%s | |\n", trial, name, value, unit, limit, unit,
           value <= limit ? "" : ": **MISS**");
}
