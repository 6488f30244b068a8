/* The changes of state that clients can follow. They are numbered from 1, without gaps. */
#pragma once

#include "sql/database.h"

typedef struct {
    int64_t last_id;
    int64_t jobs_succeeded;
    int64_t jobs_failed;
} EventCounts;

bool events_read_counts(Database *database, EventCounts *counts, GError **error);

/* Adds the `count` lines that lead up to `counts`. A line is the project or nothing, the kind and
 * JSON, with tabs between. */
bool events_append(Database *database, const char *lines, int count, const EventCounts *counts,
                   GError **error);

/* Leaves the newest, which holds the counts. */
bool events_forget_before(Database *database, Time time, GError **error);

typedef struct {
    int64_t first_id;
    GString *lines;
} EventPage;

/* Some of those after `after_id`, and perhaps a few before. `page->lines` is appended to. */
bool events_read(Database *database, int64_t after_id, EventPage *page, GError **error);
