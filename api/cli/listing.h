/* The commands that list what has an id, newest first, or show one in detail. */
#pragma once

#include "api/cli/cli.h"

#define LISTING_DEFAULT 50

typedef struct {
    const char *kind; /* such as "job" */
    void (*display_list)(const json_t *list);
    void (*display_one)(const json_t *item);
    const char *route; /* after /v1/; NULL for the plural of `kind` */
    char *states;
    int limit;
    gboolean all;
} Listing;

// clang-format off
#define LIMIT_OPTIONS(listing)                                                                     \
    {"limit", 0, 0, G_OPTION_ARG_INT, &(listing).limit,                                            \
     "So many of the newest (default " G_STRINGIFY(LISTING_DEFAULT) ")", "N"},                     \
    {"all", 0, 0, G_OPTION_ARG_NONE, &(listing).all, "No limit", NULL}
#define LISTING_OPTIONS(listing, state_names)                                                      \
    {"state", 0, 0, G_OPTION_ARG_STRING, &(listing).states, "Only those " state_names, "A,B"},     \
    LIMIT_OPTIONS(listing)
// clang-format on

/* `filters` is an object of texts for the query string, to which the states are added; NULL if
 * there can be neither. */
bool listing_run(const CliCall *call, const Listing *listing, json_t *filters, GError **error);
