/* Options' values as people type them, turned into what the API takes. Errors are bad input. */
#pragma once

#include "models/timestamp.h"

typedef json_t *(*TypedReader)(const char *text, GError **error);

json_t *typed_text(const char *text, GError **error);
json_t *typed_number(const char *text, GError **error);

/* Separated by commas. */
json_t *typed_list(const char *text, GError **error);

/* In seconds, from "90", "45m" or "1h30m". */
json_t *typed_duration(const char *text, GError **error);

/* In GiB, from "8", "8G" or "512MiB". */
json_t *typed_memory(const char *text, GError **error);

/* From "+6h", "08:00" (the next one), "tomorrow 08:00", "2030-01-01 08:00" or RFC 3339. A time
 * without an offset is local. */
json_t *typed_time(const char *text, GError **error);

/* The same, but a time of day is the next one after `after`. */
json_t *typed_time_after(const char *text, Time after, GError **error);

/* Sets `key` to the value of a string option, if it was given. The error names the option. */
bool typed_set(json_t *object, const char *key, const GOptionEntry *option, TypedReader read,
               GError **error);
