/* Lays the series that feeds and the API have delivered over those that are configured. */
#pragma once

#include "sql/series.h"

/* What the builtin forecast looks back on, and a little more. */
#define SERIES_HISTORY_S (35 * DAY_S)

/* Gives a site of `view` its stored values within the period. */
bool stored_series_load(Database *database, Fleet *view, int site, Period period, GError **error);

/* The same for each site whose series have changed since `version`. */
bool stored_series_update(Database *database, Fleet *view, int64_t version, Period period,
                          GError **error);

/* All that the carbon series of the fleet's sites state of their kind. */
Provenance fleet_carbon_kind(const Fleet *fleet);
