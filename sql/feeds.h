/* How each feed has fared, so that any controller can show it and the next leader keeps to the
 * services' limits. */
#pragma once

#include "models/timestamp.h"
#include "sql/database.h"

typedef struct {
    const char *site;
    const char *signal;
    const char *digest; /* of its settings */
} FeedName;

/* Times are TIME_NEVER until they are known. */
typedef struct {
    Time attempted;
    Time succeeded;
    Time due;
    Time service_free; /* until then its service gets no request from any feed */
    int failures;      /* in a row */
    char *note;
    char *error; /* the last, which may be over */
    Time error_at;
} FeedState;

/* What is stored under other settings counts as nothing, but for `service_free`. */
bool feed_state_read(Database *database, FeedName name, FeedState *state, GError **error);
bool feed_state_save(Database *database, FeedName name, const FeedState *state, GError **error);
void feed_state_clear(FeedState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FeedState, feed_state_clear)
