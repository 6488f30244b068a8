/* From a site's IT power to its facility power, by a constant PUE or by a plant in the site's
 * weather. This is all that the ledger and the planners know of cooling. A plant is tabulated when
 * it gets its weather, so that a question takes tens of nanoseconds. Immutable from then on. */
#pragma once

#include "models/forecast.h"
#include "models/plant.h"
#include "models/weather.h"

#define PUE_LIMIT 10

typedef struct Cooling Cooling;

typedef struct {
    double facility_w;   /* with IT; a plant draws some even when IT draws none */
    double marginal_pue; /* facility watts for one more watt of IT */
    double water_l_per_s;
    double capacity_w; /* the IT power that it can cool; INFINITY with a constant PUE */
    Time until;        /* when the weather next changes; TIME_NEVER with a constant PUE */
    bool clamped;      /* the weather or the load is outside the model's curves */
    bool estimated;    /* the weather is */
} CoolingState;

/* In any weather, and up to the hosts' peak, facility power is at most fixed_w + pue * IT power. */
typedef struct {
    double fixed_w;
    double pue;
} CoolingBound;

/* `json` holds `pue`, or `plant` with overrides. `peak_it_w` is that of all the site's hosts. */
Cooling *cooling_from_json(const json_t *json, const char *path, double peak_it_w, GError **error);
void cooling_free(Cooling *cooling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cooling, cooling_free)

/* A plant needs this once before any question below. `weather` must outlive it. An altitude of NAN
 * means the weather's elevation, or else sea level. */
void cooling_set_weather(Cooling *cooling, const Weather *weather, double altitude_m);

/* A copy for other weather at the same place. `weather` must outlive it. */
Cooling *cooling_in_weather(const Cooling *cooling, const Weather *weather);

/* NULL with a constant PUE. */
const Plant *cooling_plant(const Cooling *cooling);

CoolingState cooling_at(const Cooling *cooling, Time time, double it_w);

/* Writes the marginal PUE at `it_w` and the capacity for each step, from the weather that is known
 * and its forecast. `capacity_w` may be NULL. */
void cooling_forecast(const Cooling *cooling, const ForecastWindow *window, double it_w,
                      double *marginal_pue, double *capacity_w);

CoolingBound cooling_bound(const Cooling *cooling);
