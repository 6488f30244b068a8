/* Stores the ledger's entries. A large settlement is committed whole, in a form that is quick to
 * write, and goes into the ledger and its sums a piece at a time between later turns. */
#pragma once

#include "controller/core/core.h"
#include "sql/database.h"

typedef struct Backlog Backlog;

/* Borrows both. It first posts all that an earlier leader has left. */
Backlog *backlog_new(const Fleet *fleet, Database *database, GError **error);
void backlog_free(Backlog *backlog);

bool backlog_has_news(const Backlog *backlog, const CoreOutput *output);

/* Within the turn's transaction; if that fails, the backlog is of no more use. Nothing is left of
 * a job whose attempt has ended, and nothing at all unless `may_wait`. */
bool backlog_store(Backlog *backlog, const CoreOutput *output, bool may_wait, GError **error);

/* Posts one piece, if any waits, in a transaction of its own. */
bool backlog_advance(Backlog *backlog, GError **error);

bool backlog_is_empty(const Backlog *backlog);

/* The stored ledger is complete up to here. It is 0 before the first turn. */
Time backlog_complete_until(const Backlog *backlog);
