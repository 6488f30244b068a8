/* The JSON forms that several routes share. */
#pragma once

#include "sql/jobs.h"

typedef struct {
    struct {
        const char *name;
        bool holds;
    } members[5];
} NamedLabels;

NamedLabels tally_labels(const Tally *tally);
double tally_measured_share(const Tally *tally);

/* The figures and their labels. `total` is the sum that the tally is part of. */
json_t *tally_to_json(const Tally *tally, const Tally *total);

json_t *job_record_to_json(const JobRecord *record, const Fleet *fleet);

/* Takes over `value`. The key must be UTF-8. */
static inline void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value ? value : json_null());
}

/* An explanation with no choice in it. */
json_t *bare_explanation(const char *summary);
