/* What the routes of the Carbon Aware SDK's Web API share. */
#pragma once

#include <math.h>

#include "api/http/request.h"

/* Any of the SDK's inputs, whose keys are in its own style. */
typedef struct {
    char **locations; /* from a query */
    char *location;   /* from a batch */
    Time from;
    Time to;
    Time requested;
    int window_minutes;
} EmissionsQuery;

#define EMISSIONS_QUERY_EMPTY                                                                      \
    {                                                                                              \
        .from = TIME_NEVER, .to = TIME_NEVER, .requested = TIME_NEVER                              \
    }
#define EMISSIONS_FIELD(key, member, field_kind)                                                   \
    .name = (key), .offset = offsetof(EmissionsQuery, member), .kind = (field_kind)
#define LOCATIONS_FIELD EMISSIONS_FIELD("location", locations, FIELD_TEXTS), .min = 1, .max = 100
#define LOCATION_FIELD EMISSIONS_FIELD("location", location, FIELD_TEXT), .required = true

void emissions_query_clear(EmissionsQuery *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmissionsQuery, emissions_query_clear)

/* Decodes the query string, which must name a location. */
bool emissions_read_query(const Request *request, const Field *fields, EmissionsQuery *query,
                          GError **error);

const Site *emissions_find_site(const Fleet *fleet, const char *name, GError **error);

typedef json_t *(*EmissionsAnswer)(const Fleet *fleet, const char *location,
                                   const EmissionsQuery *query, GError **error);

/* Answers each item of the list in the body. */
bool emissions_reply_batch(Request *request, const Field *fields, EmissionsAnswer answer,
                           GError **error);

/* Passes `handled` on. The SDK answers all bad input with 400. */
bool emissions_conclude(bool handled, GError **error);
