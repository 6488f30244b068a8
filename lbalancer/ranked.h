/* Sorting by a number, with ties broken by index so that every run gives the same order. */
#pragma once

typedef struct {
    double key;
    int index;
} Ranked;

/* By rising key. */
void ranked_sort(Ranked *ranked, int count);
