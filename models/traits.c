#include "models/traits.h"

#include <math.h>

unsigned site_carbon_traits(const Fleet *fleet, int site)
{
    Provenance kind = fleet->sites[site].carbon.provenance;
    for (int other = 0; !kind.accounting && other < fleet->site_count; other++) {
        if (fleet->sites[other].carbon.provenance.accounting == ACCOUNTING_MARGINAL) {
            kind.accounting = ACCOUNTING_MARGINAL;
        }
    }
    return TRAIT_ACCOUNTING(kind.accounting) | TRAIT_BASIS(kind.basis);
}

unsigned pool_traits(const Fleet *fleet, const Pool *pool)
{
    return site_carbon_traits(fleet, pool->site) |
           (isnan(pool->model->embodied_kg) ? TRAIT_NO_EMBODIED : 0) |
           (cooling_plant(fleet->sites[pool->site].cooling) ? 0 : TRAIT_NO_WATER);
}
