#include "datacenter/feeds/services.h"

#include <string.h>

#define HISTORY_LIMIT_S (30 * DAY_S)
#define HTTP_UNAUTHORIZED 401

bool watttime_declare(Feed *feed, const char *path, GError **error)
{
    feed->kind.accounting = feed->kind.accounting ? feed->kind.accounting : ACCOUNTING_MARGINAL;
    feed->kind.basis = BASIS_DIRECT;
    return feed_check_zone(feed, "[A-Z0-9_-]+", "CAISO_NORTH", path, error);
}

static const char *log_in(Fetch *fetch)
{
    g_hash_table_remove(fetch->tokens, fetch->key);
    g_autofree char *url = fetch_url(fetch, "/login");
    const WebReply *reply = fetch_get(fetch, &(WebRequest){url, .login = fetch->key});
    json_auto_t *json = fetch_accepts(fetch, reply) ? json_loads(reply->body->str, 0, NULL) : NULL;
    const char *given = json_string_value(json_object_get(json, "token"));
    char *token = web_parse_secret(given ? given : "", "", false, NULL);
    if (!token) {
        fetch_fail(fetch, true, "the reply to the login holds no token");
        fetch->halted = true;
        return NULL;
    }
    g_hash_table_insert(fetch->tokens, g_strdup(fetch->key), token);
    return token;
}

static const WebReply *get_with(Fetch *fetch, const char *url, const char *token)
{
    if (!token) {
        return NULL;
    }
    fetch_hide(fetch, token);
    return fetch_get(fetch, &(WebRequest){url, .bearer = token});
}

/* A token lasts half an hour, and logins are limited, so one is used until it is refused. */
static const WebReply *get(Fetch *fetch, const char *route, const char *more)
{
    g_autofree char *region = g_ascii_strup(fetch->feed->zone, -1);
    bool is_marginal = fetch->feed->kind.accounting == ACCOUNTING_MARGINAL;
    g_autofree char *url = fetch_url(fetch, "/v3/%s?region=%s&signal_type=%s&%s", route, region,
                                     is_marginal ? "co2_moer" : "co2_aoer", more);
    const char *kept = g_hash_table_lookup(fetch->tokens, fetch->key);
    const WebReply *reply = get_with(fetch, url, kept);
    bool needs_login = !kept || (reply && reply->status == HTTP_UNAUTHORIZED);
    return needs_login ? get_with(fetch, url, log_in(fetch)) : reply;
}

void watttime_fetch(Fetch *fetch)
{
    fetch_hide(fetch, strchr(fetch->key, ':') + 1);
    g_autofree char *range =
        g_strdup_printf("start=%s&end=%s", time_format(fetch_since(fetch, HISTORY_LIMIT_S)).text,
                        time_format(fetch->now).text);
    fetch_take_signal(fetch, get(fetch, "historical", range), fetch->feed->zone);
    if (fetch->feed->kind.accounting == ACCOUNTING_MARGINAL) { /* the average has no forecast */
        fetch_take_signal(fetch, get(fetch, "forecast", "horizon_hours=72"), fetch->feed->zone);
    }
}
