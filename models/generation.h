/* A site's own solar or wind power. It is used first, has no price and no carbon, and what is left
 * over is neither stored nor sold. */
#pragma once

#include "models/fleet.h"

/* The share of `facility_w` that comes from the grid at `time`, and how long that holds. */
SeriesPoint generation_grid_share(const Site *site, Time time, double facility_w);

/* Writes, for each step, the share of work's energy that is expected from the grid. What the site
 * at rest leaves of the generation is spread over all the work that it could hold. */
void generation_forecast_grid_share(const Fleet *fleet, const Site *site,
                                    const ForecastWindow *window, double *shares);

/* The IT power of a site whose hosts all have this load. At no load, those that can sleep do. */
double site_it_power_w(const Fleet *fleet, const Site *site, double load);
