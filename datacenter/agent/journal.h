/* Changes to the host that can always be taken back. Each is planned with its original, and the
 * plan is on disk before any is made, so an agent that was killed undoes them when it starts. */
#pragma once

#include "datacenter/agent/guests.h"

typedef struct Journal Journal;

/* Undoes what the file at `path` holds from this boot. */
Journal *journal_open(const char *path, GError **error);

/* Undoes everything first. */
void journal_free(Journal *journal);

/* The host's own value of a setting, or -1. */
int64_t journal_original(Journal *journal, const char *directory, const char *name);

void journal_plan_setting(Journal *journal, const char *directory, const char *name, int64_t value);
void journal_plan_pin(Journal *journal, const Guest *guest, const GuestThread *thread,
                      const cpu_set_t *cpus);

/* Makes the planned changes: all of them or, after a failure, none. */
bool journal_commit(Journal *journal, GError **error);

/* What cannot be undone stays in the journal, to be tried at the next call. */
void journal_undo(Journal *journal);

bool journal_is_empty(const Journal *journal);

/* Whether someone else has moved a thread that the journal pinned. */
bool journal_pins_moved(const Journal *journal);
