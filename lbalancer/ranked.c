#include "lbalancer/ranked.h"

#include <stdlib.h>

#include "models/compare.h"

static int compare_ranked(const void *one, const void *other)
{
    const Ranked *a = one;
    const Ranked *b = other;
    return a->key != b->key ? COMPARE(a->key, b->key) : a->index - b->index;
}

void ranked_sort(Ranked *ranked, int count)
{
    if (count > 1) {
        qsort(ranked, count, sizeof *ranked, compare_ranked);
    }
}
