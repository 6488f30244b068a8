/* What people ask of the core, through a short-lived row. The leader takes the row, and answers
 * in the transaction that stores the effect. A call that nobody waits for any more is never taken.
 */
#pragma once

#include <jansson.h>

#include "sql/database.h"

/* Controllers of different versions may share a database, so add to the end only. */
typedef enum {
    CALL_QUOTE,       /* a job's spec; answered with its explanation */
    CALL_REQUEST,     /* a VmRequest; answered with a record */
    CALL_FLEET,       /* a change for world_answer; answered with an empty object */
    CALL_RESERVATION, /* see core_reserve */
    CALL_KIND_COUNT,
} CallKind;

/* The leader's answer or its refusal. ERROR_UNAVAILABLE if none has come by `deadline_us` of the
 * monotonic clock; the message then says whether the call may have taken effect. */
json_t *calls_make(Database *database, CallKind kind, const json_t *body, gint64 deadline_us,
                   GError **error);

typedef struct {
    int64_t id;
    CallKind kind;
    json_t *body;
    json_t *answer; /* the leader sets one of these two */
    GError *refusal;
} Call;

/* Call, oldest first. Each is given out once, even if its leader dies before it answers. */
GArray *calls_take(Database *database, GError **error);

/* The same for CALL_FLEET, which calls_take leaves, since it is answered between turns. */
GArray *calls_take_for_fleet(Database *database, GError **error);

bool calls_answer(Database *database, const GArray *calls, GError **error);
