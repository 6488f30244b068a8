#include "api/http/feeds.h"

#include "api/http/documents.h"
#include "controller/world/poller.h"
#include "sql/series.h"

void put_carbon_kind(json_t *object, const Provenance *provenance)
{
    put(object, "accounting",
        provenance->accounting ? json_string(carbon_accounting_names[provenance->accounting])
                               : NULL);
    put(object, "basis",
        provenance->basis ? json_string(carbon_basis_names[provenance->basis]) : NULL);
}

static const char *state_of(const FeedState *state)
{
    if (state->failures > 0) {
        return "failing";
    }
    return state->succeeded == TIME_NEVER ? "waiting" : "ok";
}

static json_t *feed_to_json(const Fleet *fleet, const Feed *feed, const FeedState *state,
                            const SeriesHead *head)
{
    json_t *json = json_object();
    put(json, "site", json_string(fleet->sites[feed->site].name));
    put(json, "signal", json_string(feed_signal_name(feed)));
    put(json, "service", json_string(feed->service->name));
    put(json, "zone", json_string(feed->zone));
    put_carbon_kind(json, &feed->kind);
    put(json, "state", json_string(state_of(state)));
    put(json, "age_s",
        state->succeeded == TIME_NEVER ? NULL
                                       : json_integer(MAX(wall_clock() - state->succeeded, 0)));
    put(json, "last_success", time_to_json(state->succeeded));
    put(json, "last_attempt", time_to_json(state->attempted));
    put(json, "next_attempt", time_to_json(MAX(state->due, state->service_free)));
    put(json, "failures", json_integer(state->failures));
    put(json, "last_error", json_string(state->error));
    put(json, "last_error_at", time_to_json(state->error_at));
    put(json, "note", json_string(state->note));
    put(json, "issued_at", head->version ? time_to_json(head->provenance.issued_at) : NULL);
    put(json, "covers_until", head->version ? time_to_json(head->end) : NULL);
    return json;
}

json_t *read_feeds(const Request *request, GError **error)
{
    const Fleet *fleet = request->fleet;
    g_autoptr(GArray) feeds = feeds_of(fleet);
    json_auto_t *list = json_array();
    g_autofree SeriesHead *heads =
        feeds->len > 0 ? series_read_heads(request->database, fleet, error) : NULL;
    for (guint i = 0; i < feeds->len; i++) {
        const Feed *feed = &g_array_index(feeds, Feed, i);
        g_auto(FeedState) state = {0};
        if (!heads || !feed_state_read(request->database, feed_name(fleet, feed), &state, error)) {
            return NULL;
        }
        const SeriesHead *head = &heads[feed->site * QUANTITY_COUNT + feed->quantity];
        if (!feed->service->fetch && head->version) {
            state.succeeded = head->received;
        }
        json_array_append_new(list, feed_to_json(fleet, feed, &state, head));
    }
    return json_incref(list);
}

bool get_feeds(Request *request, GError **error)
{
    json_t *feeds = request_no_query(request, error) ? read_feeds(request, error) : NULL;
    return feeds && reply_json(request, MHD_HTTP_OK, json_pack("{so}", "feeds", feeds));
}
