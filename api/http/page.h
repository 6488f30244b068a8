/* Lists, a page at a time. A cursor is the key of the last item on the page before. */
#pragma once

#include "api/http/request.h"

#define PAGE_DEFAULT 50 /* of lists that grow with time; the fleet's own come in full pages */
#define PAGE_LIMIT 1000

/* A list's query string. Each list's table of fields takes the filters that it knows. */
typedef struct {
    char *cursor;
    int limit;
    char *state;
    char *host;
    char *site;
    char *vm;
    double workflow;
    char *project;
    char *name;
    bool at_risk;
    bool kept_disks;
} ListQuery;

// clang-format off
#define PAGE_FIELDS                                                                                \
    {FIELD(ListQuery, cursor, FIELD_TEXT)},                                                        \
    {FIELD(ListQuery, limit, FIELD_INT), .min = 1, .max = PAGE_LIMIT}
// clang-format on

void list_query_clear(ListQuery *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ListQuery, list_query_clear)

/* A bit for each of `names` that the query's state lists, or for all if it has none. */
bool list_query_states(const ListQuery *query, const char *const *names, unsigned *states,
                       GError **error);

/* For a list by id, newest first. */
bool list_query_below_id(const ListQuery *query, int64_t *below_id, GError **error);

bool refuse_cursor(GError **error);

/* Takes over `items`, whose key is the first that they have of "id", "uuid" and "name". */
bool reply_page(Request *request, const char *name, json_t *items, bool more);

/* The same for `items` that hold one more than `limit` if there are more. */
bool reply_overfull_page(Request *request, const char *name, json_t *items, int limit);
