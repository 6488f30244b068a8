/* A view is a fleet with series of its own. It shares all else, and so its indices, with `base`. */
#pragma once

#include "models/quantity.h"

/* With the series that `fleet` has, which may be a view itself. */
Fleet *fleet_view_new(const Fleet *fleet);

/* Takes over `series`, which holds a series or NULL for each Quantity. NULL stands for the base's.
 * Nothing else may be reading the view's series or cooling. */
void fleet_view_set_series(Fleet *view, int site, Series *const *series);

/* Takes on the series of another view of the same base, under the same condition. */
void fleet_view_follow(Fleet *view, const Fleet *other);

/* For fleet_free. */
void fleet_view_clear(Fleet *view);
