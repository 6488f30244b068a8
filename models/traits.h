/* What a part of the ledger counts and lacks, as bits. They are stored, since the configuration may
 * change afterwards, and a sum has those of all its parts. */
#pragma once

#include "models/fleet.h"

#define TRAIT_ACCOUNTING(accounting) (1U << (accounting))
#define TRAIT_BASIS(basis) (8U << (basis))
#define TRAITS_OF_CARBON 63U
#define TRAITS_OF_BASIS 56U
#define TRAIT_NO_EMBODIED 64U
#define TRAIT_NO_WATER 128U

/* The kind of the site's carbon signal. One that states none is marginal among marginal ones. */
unsigned site_carbon_traits(const Fleet *fleet, int site);

unsigned pool_traits(const Fleet *fleet, const Pool *pool);
