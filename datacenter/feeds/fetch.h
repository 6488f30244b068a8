/* One visit to a feed's service: a few blocking requests, and the values that they bring. No text
 * that comes out of it holds a key. */
#pragma once

#include "datacenter/feeds/feed.h"
#include "datacenter/web/web.h"

typedef struct {
    Quantity quantity;
    GArray *points; /* SourcedPoint, of one provenance */
} Delivery;

struct Fetch {
    /* Set by the caller: */
    const Fleet *fleet;
    const Feed *feed;
    Time now;
    Time last_success;   /* TIME_NEVER if there was none */
    GHashTable *tokens;  /* from key to session token, both owned; kept between visits */
    const int *stopping; /* see WebSettings */

    /* The outcome. There may be deliveries even after a failure. */
    GArray *deliveries; /* Delivery */
    char *note;         /* something that the operator should know, or NULL */
    char *error;        /* the first failure, or NULL */
    bool may_pass;      /* it is worth trying again before the usual interval */
    Time ban_s;         /* for which the service wants no request at all */

    /* For the services: */
    char *key;
    Web *web;
    GPtrArray *secrets;
    bool halted; /* further requests would fail too */
};

void fetch_run(Fetch *fetch);
void fetch_clear(Fetch *fetch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fetch, fetch_clear)

/* The rest is for the services. */

/* From when to ask for values: far enough for revisions and for the time of an outage, and at the
 * first visit for the builtin forecast to learn from. */
Time fetch_since(const Fetch *fetch, Time longest_s);

/* The feed's address with `format` after it. */
char *fetch_url(const Fetch *fetch, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `time` in UTC, by a format of g_date_time_format. */
char *fetch_time_text(Time time, const char *format);

/* Strikes `secret` from all messages. */
void fetch_hide(Fetch *fetch, const char *secret);

void fetch_fail(Fetch *fetch, bool may_pass, const char *format, ...) G_GNUC_PRINTF(3, 4);
void fetch_note(Fetch *fetch, const char *note);

/* A reply of any status. NULL if none came, or the visit is halted. */
const WebReply *fetch_get(Fetch *fetch, const WebRequest *request);

/* Whether there is a reply and it succeeded. If not, the visit has failed. */
bool fetch_accepts(Fetch *fetch, const WebReply *reply);

/* Whether the service has refused what a key's plan may lack. */
bool reply_is_withheld(const WebReply *reply);

/* Deliver the values in `reply`, which may be NULL, or fail. `zone` is what the reply must be for,
 * or NULL if it names none. */
void fetch_take_signal(Fetch *fetch, const WebReply *reply, const char *zone);
void fetch_take_weather(Fetch *fetch, const WebReply *reply);
