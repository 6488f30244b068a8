/* Bounds and packings from the linear program, for the scarcest dimension alone. */
#pragma once

#include "lbalancer/packing.h"

typedef struct Diver Diver;

/* NULL unless the sizes in that dimension are few, and multiples of a unit that is not too fine. */
Diver *diver_new(const Packing *packing);
void diver_free(Diver *diver);

/* Looks for a packing into `target` bins of the largest size, within about `*steps`, which it sets
 * to those that it took. It raises `*bound` where it proves more. On success `slot_of` numbers each
 * item's bin from 0; the other dimensions and the rules are the caller's to check. */
bool diver_search(Diver *diver, int target, int64_t *steps, int *bound, int *slot_of);
