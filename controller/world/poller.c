#include "controller/world/poller.h"

#include "controller/ticker/ticker.h"
#include "datacenter/feeds/fetch.h"
#include "sql/series.h"
#include "sql/world.h"

#define FIRST_RETRY_S 30
#define DOUBLING_LIMIT 12
#define DATABASE_RETRY_S 10

typedef struct {
    const Feed *feed;
    FeedState state;
} Watch;

/* The feeds of one service. */
typedef struct {
    Poller *poller;
    GArray *watches; /* Watch */
    Time free_at;
    bool is_restored;
    GHashTable *tokens;
    Database *database;
    Ticker *ticker;
} Line;

struct Poller {
    Fleet *fleet;
    GArray *feeds;
    GHashTable *lines; /* by FeedService */
    int stopping;      /* atomic */
};

FeedName feed_name(const Fleet *fleet, const Feed *feed)
{
    return (FeedName){fleet->sites[feed->site].name, feed_signal_name(feed), feed->digest};
}

static bool restore(Line *line, GError **error)
{
    for (guint i = 0; i < line->watches->len; i++) {
        Watch *watch = &g_array_index(line->watches, Watch, i);
        FeedState *state = &watch->state;
        feed_state_clear(state);
        if (!feed_state_read(line->database, feed_name(line->poller->fleet, watch->feed), state,
                             error)) {
            return false;
        }
        state->due = state->due == TIME_NEVER || state->failures > 0 ? 0 : state->due;
        if (state->service_free != TIME_NEVER) {
            line->free_at = MAX(line->free_at, state->service_free);
        }
    }
    line->is_restored = true;
    return true;
}

static void log_change(const Fetch *fetch, const FeedState *before)
{
    FeedName name = feed_name(fetch->fleet, fetch->feed);
    const char *service = fetch->feed->service->name;
    if (fetch->error && (before->failures == 0 || g_strcmp0(before->error, fetch->error) != 0)) {
        g_warning("the %s feed of %s (%s) fails: %s", name.signal, name.site, service,
                  fetch->error);
    } else if (!fetch->error && before->failures > 0) {
        g_message("the %s feed of %s (%s) works again", name.signal, name.site, service);
    }
}

static void note_outcome(Fetch *fetch, FeedState *state)
{
    const Feed *feed = fetch->feed;
    Time now = wall_clock();
    Time retry_s = (Time)FIRST_RETRY_S << MIN(state->failures, DOUBLING_LIMIT);
    state->attempted = now;
    state->due = now + (fetch->may_pass ? MIN(retry_s, feed->interval_s) : feed->interval_s);
    state->service_free = now + 1 + MAX(fetch->ban_s, feed->service->pause_s);
    state->failures = fetch->error ? state->failures + 1 : 0;
    g_free(state->note);
    state->note = g_steal_pointer(&fetch->note);
    if (fetch->error) {
        g_free(state->error);
        state->error = g_steal_pointer(&fetch->error);
        state->error_at = now;
    } else {
        state->succeeded = now;
    }
}

static bool store(Line *line, const Fetch *fetch, const FeedState *state, GError **error)
{
    FeedName name = feed_name(fetch->fleet, fetch->feed);
    bool stored = database_connect(line->database, error) && world_begin(line->database, error);
    for (guint i = 0; stored && i < fetch->deliveries->len; i++) {
        const Delivery *delivery = &g_array_index(fetch->deliveries, Delivery, i);
        stored = series_save(line->database, (SeriesName){name.site, delivery->quantity},
                             delivery->points, error);
    }
    return stored && feed_state_save(line->database, name, state, error) &&
           database_commit(line->database, error);
}

static bool visit(Line *line, Watch *watch, GError **error)
{
    g_auto(Fetch) fetch = {
        .fleet = line->poller->fleet,
        .feed = watch->feed,
        .now = wall_clock(),
        .last_success = watch->state.succeeded,
        .tokens = line->tokens,
        .stopping = &line->poller->stopping,
    };
    fetch_run(&fetch);
    if (fetch.error && fetch.ban_s == 0 && g_atomic_int_get(fetch.stopping)) {
        return true; /* it was cut off, through no fault of the service */
    }
    log_change(&fetch, &watch->state);
    note_outcome(&fetch, &watch->state);
    line->free_at = watch->state.service_free;
    return store(line, &fetch, &watch->state, error);
}

/* Visits the feed that is due first, if its time has come. Sets when to be called again. */
static bool step(Line *line, Time *next, GError **error)
{
    if (!line->is_restored && !(database_connect(line->database, error) && restore(line, error))) {
        return false;
    }
    Watch *first = &g_array_index(line->watches, Watch, 0);
    for (guint i = 1; i < line->watches->len; i++) {
        Watch *watch = &g_array_index(line->watches, Watch, i);
        first = watch->state.due < first->state.due ? watch : first;
    }
    *next = MAX(first->state.due, line->free_at);
    return *next > wall_clock() || visit(line, first, error);
}

/* It looks at the clock each minute, since the clock may be set. */
static gint64 tick(void *context)
{
    Line *line = context;
    Time next = 0;
    g_autoptr(GError) error = NULL;
    if (!step(line, &next, &error)) {
        g_warning("feeds: %s; trying again", error->message);
        database_disconnect(line->database);
        line->is_restored = false;
        next = wall_clock() + DATABASE_RETRY_S;
    }
    if (g_atomic_int_get(&line->poller->stopping)) {
        return NO_MORE_TICKS;
    }
    gint64 left_us = next * G_USEC_PER_SEC - g_get_real_time();
    return CLAMP(left_us, 0, G_TIME_SPAN_MINUTE);
}

static void watch_clear(void *watch)
{
    feed_state_clear(&((Watch *)watch)->state);
}

static Line *line_new(Poller *poller, const Database *database)
{
    Line *line = g_new(Line, 1);
    *line = (Line){
        .poller = poller,
        .watches = g_array_new(FALSE, FALSE, sizeof(Watch)),
        .tokens = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .database = database_new_like(database),
    };
    g_array_set_clear_func(line->watches, watch_clear);
    return line;
}

static void line_start(G_GNUC_UNUSED void *service, void *line, G_GNUC_UNUSED void *unused)
{
    ((Line *)line)->ticker = ticker_start("feeds", 0, tick, line);
}

static void line_free(void *element)
{
    Line *line = element;
    ticker_stop(line->ticker);
    g_array_unref(line->watches);
    g_hash_table_unref(line->tokens);
    database_free(line->database);
    g_free(line);
}

Poller *poller_new(const Fleet *fleet, const Database *database)
{
    Poller *poller = g_new0(Poller, 1);
    poller->fleet = fleet_share(fleet);
    poller->feeds = feeds_of(fleet);
    poller->lines = g_hash_table_new_full(NULL, NULL, NULL, line_free);
    for (guint i = 0; i < poller->feeds->len; i++) {
        const Feed *feed = &g_array_index(poller->feeds, Feed, i);
        if (!feed->service->fetch) {
            continue;
        }
        Line *line = g_hash_table_lookup(poller->lines, feed->service);
        if (!line) {
            line = line_new(poller, database);
            g_hash_table_insert(poller->lines, (void *)feed->service, line);
        }
        g_array_append_vals(line->watches, &(Watch){.feed = feed}, 1);
    }
    g_hash_table_foreach(poller->lines, line_start, NULL);
    return poller;
}

void poller_free(Poller *poller)
{
    g_atomic_int_set(&poller->stopping, true);
    g_hash_table_unref(poller->lines);
    g_array_unref(poller->feeds);
    fleet_free(poller->fleet);
    g_free(poller);
}
