/* What the services' parsers share. */
#pragma once

#include "datacenter/formats/reply.h"

/* Fails if the text is no JSON object, or is any service's form of an error. */
json_t *reply_load_json(const char *text, GError **error);

const char *reply_text_at(const json_t *object, const char *key);

/* From RFC 3339 or Unix seconds. `zone` is that of a time that states none, or NULL. */
bool reply_time(const json_t *value, GTimeZone *zone, Time *time, GError **error);

/* Null is NAN. */
bool reply_number(const json_t *value, double *number, GError **error);

/* Says whose reply it is, and of what. Carbon is taken for an average. `zone` may be NULL. */
void reply_describe(Reply *reply, const char *service, SignalKind kind, const char *unit,
                    const char *zone);

/* Appends a sample that starts at `time`. Returns its point, or NULL. */
SeriesPoint *reply_add(Reply *reply, const json_t *time, const json_t *value, bool estimated,
                       GError **error);

/* Takes the time at `key`, if there is one, as the time of issue unless a later one is known. */
void reply_note_issue(Reply *reply, const json_t *object, const char *key);

bool reply_parse_services(const json_t *json, Reply *reply, GError **error);
bool reply_parse_entsoe(const char *text, Reply *reply, GError **error);
