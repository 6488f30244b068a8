/* The values that feeds and the API have delivered, each with its source, kind and time of issue.
 */
#pragma once

#include "models/quantity.h"
#include "sql/database.h"

#define FORECASTS_KEPT_S (35 * DAY_S)

typedef struct {
    const char *site;
    Quantity quantity;
} SeriesName;

/* SourcedPoint: those that overlap the period. */
GArray *series_read_points(Database *database, SeriesName name, Period period, GError **error);

/* Merges `given` (SourcedPoint, of one provenance) into the stored points, after world_begin. If
 * that changes anything, all controllers are told, and the ledger is marked for correction. */
bool series_save(Database *database, SeriesName name, const GArray *given, GError **error);

/* The last delivery that changed a series. */
typedef struct {
    int64_t version; /* 0 if nothing is stored */
    Provenance provenance;
    Time received;
    Time end; /* of its last point */
} SeriesHead;

/* QUANTITY_COUNT for each of the fleet's sites. */
SeriesHead *series_read_heads(Database *database, const Fleet *fleet, GError **error);

/* The points of the last forecast issued by then, as JSON, or ERROR_NOT_FOUND. */
json_t *series_read_forecast(Database *database, SeriesName name, Time issued_by,
                             Provenance *provenance, GError **error);
