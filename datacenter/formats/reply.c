#include "datacenter/formats/reply_parts.h"

#include <math.h>
#include <string.h>

#include "models/codec.h"

#define LATEST_UNIX_TIME 1e10
#define OUTAGE_S (6 * HOUR_S)

static char first_character(const char *text)
{
    return text[strspn(text, " \t\r\n")];
}

bool reply_is_likely(const char *path, const char *text)
{
    return first_character(text) == '{' || first_character(text) == '<' ||
           g_str_has_suffix(path, ".json");
}

const char *reply_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool refuse_json(const char *expected, const json_t *value, GError **error)
{
    g_autofree char *text = value ? json_dumps(value, JSON_STYLE | JSON_ENSURE_ASCII) : NULL;
    return fail(error, ERROR_INPUT, "the reply has %.80s where %s belongs", text ? text : "nothing",
                expected);
}

/* Services spread their complaint over these keys, and NESO nests two of them in `error`. */
static bool check_no_complaint(const json_t *json, GError **error)
{
    static const char *const keys[] = {"error", "message", "reason", "detail"};
    json_auto_t *complaint = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_t *value = json_object_get(json, keys[i]);
        if (json_string_length(value) + json_object_size(value) + json_array_size(value) > 0) {
            json_object_set(complaint, keys[i], value);
        }
    }
    if (json_object_size(complaint) == 0) {
        return true;
    }
    g_autofree char *text = json_dumps(complaint, JSON_STYLE | JSON_ENSURE_ASCII);
    return fail(error, ERROR_INPUT, REPLY_COMPLAINT "%.500s", text);
}

json_t *reply_load_json(const char *text, GError **error)
{
    json_error_t problem;
    json_auto_t *json = json_loads(text, 0, &problem);
    if (!json) {
        fail(error, ERROR_INPUT, "line %d is not valid JSON: %s", problem.line, problem.text);
        return NULL;
    }
    if (json_object_size(json) == 0) {
        fail(error, ERROR_INPUT, "the reply is empty");
        return NULL;
    }
    return check_no_complaint(json, error) ? json_incref(json) : NULL;
}

bool reply_time(const json_t *value, GTimeZone *zone, Time *time, GError **error)
{
    if (json_is_string(value)) {
        return time_parse(json_string_value(value), zone, time, error);
    }
    double seconds = json_number_value(value);
    if (seconds <= 0 || seconds > LATEST_UNIX_TIME) {
        return refuse_json("a time", value, error);
    }
    *time = (Time)seconds;
    return true;
}

bool reply_number(const json_t *value, double *number, GError **error)
{
    *number = json_is_number(value) ? json_number_value(value) : NAN;
    return !value || json_is_null(value) || json_is_number(value) ||
           refuse_json("a number", value, error);
}

void reply_describe(Reply *reply, const char *service, SignalKind kind, const char *unit,
                    const char *zone)
{
    reply->provenance.service = service;
    reply->provenance.accounting = kind == SIGNAL_CARBON ? ACCOUNTING_AVERAGE : ACCOUNTING_UNSTATED;
    reply->kind = kind;
    reply->unit = g_strdup(unit);
    reply->zone = g_strdup(zone);
}

SeriesPoint *reply_add(Reply *reply, const json_t *time, const json_t *value, bool estimated,
                       GError **error)
{
    Sample sample = {.point.estimated = estimated};
    if (!reply_time(time, NULL, &sample.point.start, error) ||
        !reply_number(value, &sample.point.value, error)) {
        return NULL;
    }
    sample.point.estimated &= !isnan(sample.point.value);
    g_array_append_val(reply->samples, sample);
    return &g_array_index(reply->samples, Sample, reply->samples->len - 1).point;
}

void reply_note_issue(Reply *reply, const json_t *object, const char *key)
{
    Time *issued_at = &reply->provenance.issued_at;
    Time time = 0;
    if (reply_time(json_object_get(object, key), NULL, &time, NULL) &&
        (*issued_at == TIME_NEVER || time > *issued_at)) {
        *issued_at = time;
    }
}

/* Carbon services have answered with zeros all through an outage. Zeros among other values, and
 * for a short while, are real: renewables are then being curtailed. */
static bool check_values(const Reply *reply, GError **error)
{
    Time first = TIME_NEVER;
    Time last = 0;
    bool all_zero = reply->kind == SIGNAL_CARBON;
    for (guint i = 0; i < reply->samples->len; i++) {
        const SeriesPoint *point = &g_array_index(reply->samples, Sample, i).point;
        if (!isnan(point->value)) {
            first = MIN(first, point->start);
            last = MAX(last, point->start);
            all_zero &= point->value == 0;
        }
    }
    if (first == TIME_NEVER) {
        return fail(error, ERROR_INPUT, "the reply holds no values");
    }
    return !all_zero || last - first < OUTAGE_S ||
           fail(error, ERROR_INPUT,
                "every value from %s to %s is 0, as in an outage of the service; fetch it again, "
                "or set constant: 0 if it is true",
                time_format(first).text, time_format(last).text);
}

bool reply_parse(const char *text, ReplyReader read, Reply *reply, GError **error)
{
    *reply = (Reply){.provenance.issued_at = TIME_NEVER,
                     .samples = g_array_new(FALSE, TRUE, sizeof(Sample))};
    bool parsed;
    if (!read && first_character(text) == '<') {
        parsed = reply_parse_entsoe(strchr(text, '<'), reply, error);
    } else {
        json_auto_t *json = reply_load_json(text, error);
        parsed = json && (read ? read : reply_parse_services)(json, reply, error);
    }
    parsed = parsed && check_values(reply, error);
    if (!parsed && reply->provenance.service) {
        g_prefix_error(error, "%s: ", reply->provenance.service);
    }
    return parsed;
}

void reply_clear(Reply *reply)
{
    g_free(reply->zone);
    g_free(reply->unit);
    g_clear_pointer(&reply->samples, g_array_unref);
}
