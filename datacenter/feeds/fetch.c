#include "datacenter/feeds/fetch.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "datacenter/feeds/quarantine.h"
#include "datacenter/formats/signal.h"

#define TIMEOUT_S 60L
#define REPLY_LIMIT_BYTES (16UL * 1024 * 1024)
#define REVISED_S (2 * DAY_S)
#define FIRST_HISTORY_S (28 * DAY_S)
#define LONGEST_BAN_S DAY_S
#define HTTP_UNAUTHORIZED 401
#define HTTP_FORBIDDEN 403
#define HTTP_NOT_FOUND 404
#define HTTP_REQUEST_TIMEOUT 408
#define HTTP_SERVER_ERROR 500

Time fetch_since(const Fetch *fetch, Time longest_s)
{
    Time since = fetch->last_success == TIME_NEVER ? fetch->now - FIRST_HISTORY_S
                                                   : fetch->last_success - REVISED_S;
    return time_ceil(MAX(since, fetch->now - longest_s), HOUR_S);
}

char *fetch_url(const Fetch *fetch, const char *format, ...)
{
    GString *url = g_string_new(fetch->feed->url);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(url, format, arguments);
    va_end(arguments);
    return g_string_free(url, FALSE);
}

char *fetch_time_text(Time time, const char *format)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(time);
    return g_date_time_format(moment, format);
}

/* Services quote a key back as they got it, in whatever encoding. */
void fetch_hide(Fetch *fetch, const char *secret)
{
    if (*secret) {
        g_ptr_array_add(fetch->secrets, g_base64_encode((const guchar *)secret, strlen(secret)));
        g_ptr_array_add(fetch->secrets, g_uri_escape_string(secret, NULL, FALSE));
        g_ptr_array_add(fetch->secrets, g_markup_escape_text(secret, -1));
        g_ptr_array_add(fetch->secrets, g_strescape(secret, NULL));
        g_ptr_array_add(fetch->secrets, g_strdup(secret));
    }
}

static char *without_secrets(const Fetch *fetch, const char *text)
{
    GString *shown = g_string_new(text);
    for (guint i = 0; i < fetch->secrets->len; i++) {
        g_string_replace(shown, fetch->secrets->pdata[i], "[key]", 0);
    }
    return g_string_free(shown, FALSE);
}

static char *fit_to_show(const Fetch *fetch, const char *text)
{
    g_autofree char *hidden = without_secrets(fetch, text);
    char *shown = g_utf8_make_valid(hidden, -1);
    for (char *next = shown; *next; next++) {
        *next = g_ascii_iscntrl(*next) ? ' ' : *next;
    }
    return shown;
}

void fetch_fail(Fetch *fetch, bool may_pass, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!fetch->error) {
        fetch->error = fit_to_show(fetch, message);
        fetch->may_pass = may_pass;
    }
}

void fetch_note(Fetch *fetch, const char *note)
{
    g_free(fetch->note);
    fetch->note = fit_to_show(fetch, note);
}

const WebReply *fetch_get(Fetch *fetch, const WebRequest *request)
{
    g_autoptr(GError) error = NULL;
    const WebReply *reply = fetch->halted ? NULL : web_fetch(fetch->web, request, &error);
    if (error) {
        fetch_fail(fetch, error->code == ERROR_UNAVAILABLE, "%s", error->message);
        fetch->halted = true;
    }
    return reply;
}

/* The parser's complaint about a reply whose secrets are struck out first, since it may cut one
 * short. NULL if it has none. */
static char *find_complaint(const Fetch *fetch, const WebReply *reply)
{
    g_autofree char *text = without_secrets(fetch, reply->body->str);
    g_autoptr(GError) error = NULL;
    if (quantity_is_weather(fetch->feed->quantity)) {
        g_auto(Weather) weather = {0};
        fetch->feed->read_weather(text, fetch->feed->service->name, &weather, &error);
    } else {
        g_auto(Reply) parsed;
        reply_parse(text, fetch->feed->read_reply, &parsed, &error);
    }
    return error ? g_strdup(error->message) : NULL;
}

bool reply_is_withheld(const WebReply *reply)
{
    return reply && (reply->status == HTTP_UNAUTHORIZED || reply->status == HTTP_FORBIDDEN ||
                     reply->status == HTTP_NOT_FOUND);
}

bool fetch_accepts(Fetch *fetch, const WebReply *reply)
{
    if (!reply || web_succeeded(reply)) {
        return reply != NULL;
    }
    bool is_limited = reply->status == WEB_TOO_MANY_REQUESTS;
    bool is_denied = reply->status == HTTP_UNAUTHORIZED || reply->status == HTTP_FORBIDDEN;
    Time ban_s = is_limited && !reply->retry_after_s ? fetch->feed->service->ban_s
                                                     : MIN(reply->retry_after_s, LONGEST_BAN_S);
    fetch->ban_s = MAX(fetch->ban_s, ban_s);
    fetch->halted |= ban_s > 0 || is_denied;
    g_autofree char *complaint = find_complaint(fetch, reply);
    const char *words = complaint ? strstr(complaint, REPLY_COMPLAINT) : NULL;
    fetch_fail(fetch,
               is_limited || reply->status == HTTP_REQUEST_TIMEOUT ||
                   reply->status >= HTTP_SERVER_ERROR,
               "HTTP status %ld%s%s%s", reply->status,
               is_denied ? "; check the key, and that its plan covers the zone" : "",
               words ? ": " : "", words ? words + strlen(REPLY_COMPLAINT) : "");
    return false;
}

static void fail_to_parse(Fetch *fetch, const WebReply *reply)
{
    g_autofree char *complaint = find_complaint(fetch, reply);
    fetch_fail(fetch, true, "%s", complaint ? complaint : "the reply cannot be read");
}

static void deliver(Fetch *fetch, Quantity quantity, const SeriesPoint *points, size_t count,
                    Provenance provenance)
{
    provenance.service = fetch->feed->service->name;
    provenance.issued_at = MIN(provenance.issued_at, fetch->now);
    g_autoptr(GArray) sourced = points_new();
    for (size_t i = 0; i < count; i++) {
        SourcedPoint point = {points[i], provenance};
        g_autoptr(GError) error = NULL;
        if (!point_admit(&point.point, quantity, fetch->now, &error)) {
            fetch_fail(fetch, false, "%s", error->message);
            return;
        }
        g_array_append_val(sourced, point);
    }
    g_autofree char *held = quantity == QUANTITY_CARBON ? quarantine_zeros(sourced) : NULL;
    if (held) {
        fetch_note(fetch, held);
    }
    g_array_append_vals(fetch->deliveries, &(Delivery){quantity, g_steal_pointer(&sourced)}, 1);
}

static bool check_subject(const Feed *feed, const Reply *reply, const char *zone, GError **error)
{
    if (zone && (!reply->zone || g_ascii_strcasecmp(zone, reply->zone) != 0)) {
        return fail(error, ERROR_INPUT, "the reply is for the zone %s, not %s",
                    reply->zone ? reply->zone : "(none)", zone);
    }
    g_autofree char *kind = provenance_kind(&reply->provenance);
    return provenance_is_comparable(&reply->provenance, &feed->kind) ||
           fail(error, ERROR_INPUT, "the reply holds %s intensity, which was not asked for", kind);
}

void fetch_take_signal(Fetch *fetch, const WebReply *reply, const char *zone)
{
    if (!fetch_accepts(fetch, reply)) {
        return;
    }
    g_auto(Reply) parsed;
    if (!reply_parse(reply->body->str, fetch->feed->read_reply, &parsed, NULL)) {
        fail_to_parse(fetch, reply);
        return;
    }
    static const SignalKind kinds[] = {[QUANTITY_CARBON] = SIGNAL_CARBON,
                                       [QUANTITY_PRICE] = SIGNAL_PRICE,
                                       [QUANTITY_GENERATION] = SIGNAL_GENERATION};
    const Feed *feed = fetch->feed;
    SignalSettings settings = {
        .kind = kinds[feed->quantity],
        .exchange_rate = feed->exchange_rate,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) points =
        check_subject(feed, &parsed, zone, &error) &&
                signal_convert_reply(&parsed, &settings, fetch->fleet->currency, &error)
            ? samples_to_points(parsed.samples, parsed.timing, NULL, &error)
            : NULL;
    if (!points) {
        fetch_fail(fetch, false, "%s", error->message);
        return;
    }
    Provenance provenance = feed->kind;
    provenance.issued_at = parsed.provenance.issued_at;
    deliver(fetch, feed->quantity, (SeriesPoint *)points->data, points->len, provenance);
}

void fetch_take_weather(Fetch *fetch, const WebReply *reply)
{
    g_auto(Weather) weather = {0};
    if (!fetch_accepts(fetch, reply)) {
        return;
    }
    if (!fetch->feed->read_weather(reply->body->str, fetch->feed->service->name, &weather, NULL)) {
        fail_to_parse(fetch, reply);
        return;
    }
    size_t count;
    const SeriesPoint *points = series_points(weather.temperature_c, &count);
    deliver(fetch, QUANTITY_TEMPERATURE, points, count, weather.provenance);
    points = series_points(weather.humidity_percent, &count);
    deliver(fetch, QUANTITY_HUMIDITY, points, count, weather.provenance);
}

/* Errors quote neither setting, since people paste the key itself there. */
static char *read_key(const Fetch *fetch, GError **error)
{
    const Feed *feed = fetch->feed;
    bool is_login = feed->service->key == KEY_LOGIN;
    if (feed->key_env) {
        const char *text = g_getenv(feed->key_env);
        return web_parse_secret(text ? text : "", "the variable that key_env names", is_login,
                                error);
    }
    g_autofree char *path = g_canonicalize_filename(feed->key_file, fetch->fleet->directory);
    if (access(path, R_OK) != 0) {
        fail(error, ERROR_INPUT, "key_file cannot be read: %s", g_strerror(errno));
        return NULL;
    }
    return web_read_secret(path, is_login, error);
}

static void delivery_clear(void *delivery)
{
    g_array_unref(((Delivery *)delivery)->points);
}

void fetch_run(Fetch *fetch)
{
    const Feed *feed = fetch->feed;
    fetch->deliveries = g_array_new(FALSE, FALSE, sizeof(Delivery));
    g_array_set_clear_func(fetch->deliveries, delivery_clear);
    fetch->secrets = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    if ((feed->key_file || feed->key_env) && !(fetch->key = read_key(fetch, &error))) {
        fetch_fail(fetch, true, "%s", error->message);
        return;
    }
    fetch_hide(fetch, fetch->key ? fetch->key : "");
    g_autofree char *ca_path =
        feed->ca_file ? g_canonicalize_filename(feed->ca_file, fetch->fleet->directory) : NULL;
    fetch->web = web_new(&(WebSettings){.ca_file = ca_path,
                                        .timeout_s = TIMEOUT_S,
                                        .limit_bytes = REPLY_LIMIT_BYTES,
                                        .uses_proxy = true,
                                        .stopping = fetch->stopping});
    feed->service->fetch(fetch);
    g_clear_pointer(&fetch->web, web_free);
}

void fetch_clear(Fetch *fetch)
{
    g_clear_pointer(&fetch->deliveries, g_array_unref);
    g_clear_pointer(&fetch->secrets, g_ptr_array_unref);
    g_free(fetch->note);
    g_free(fetch->error);
    g_free(fetch->key);
}
