/* Placements built in one sweep, each VM on the first host that takes it. */
#pragma once

#include "lbalancer/search.h"

/* First fit decreasing: every movable VM, the largest first. */
Placement *first_fit_decreasing(Search *search);

/* Keeps the best hosts as they are, as many as the demand is sure to fill, and pours in the VMs of
 * the others, in order of variability, so that like joins like. */
Placement *first_fit_refill(Search *search);
