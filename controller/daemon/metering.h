/* The leader's side of hosts' reports: it counts their readings into the ledger, learns from them,
 * and tells the core which hosts set frequencies. */
#pragma once

#include "controller/core/core.h"
#include "sql/database.h"

typedef struct Metering Metering;

/* Borrows all three. */
Metering *metering_new(const Fleet *fleet, Database *database, Core *core, GError **error);
void metering_free(Metering *metering);

/* Does a bounded piece of what is due, in a transaction of its own. The stored ledger must be
 * complete up to `settled_until`. After a failure it may only be freed. */
bool metering_advance(Metering *metering, Time now, Time settled_until, GError **error);

/* When metering_advance next has something to do. */
Time metering_due(const Metering *metering);

/* Whether readings wait for the ledger to be settled. */
bool metering_awaits_settling(const Metering *metering);

/* Notes the migrations that have started or ended in a turn. */
void metering_follow(Metering *metering, const CoreOutput *output);
