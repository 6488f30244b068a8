/* The JSON forms that several routes share. */
#pragma once

#include "sql/jobs.h"

double tally_measured_share(const Tally *tally);

/* Takes over `value`. The key must be UTF-8. */
static inline void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value ? value : json_null());
}

/* An explanation with no choice in it. */
json_t *bare_explanation(const char *summary);
