/* From a placement that the search wants to the moves that reach it. */
#pragma once

#include "lbalancer/search.h"

/* Orders the moves so that each is allowed in its turn, and takes out of the placement those that
 * no order allows or that exceed the day's moves. If `order` is not NULL it receives the moved VMs,
 * as many as the placement's `moves`. */
void sequence_order(Search *search, Placement *placement, int *order);

/* The same, and takes out the moves that do not pay, singly or with the others from their host. */
void sequence_settle(Search *search, Placement *placement);
