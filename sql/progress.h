/* Jobs as the leader claims them, records their progress, and gets them back after a restart.
 * Rows are claimed by their state, since ids commit out of order. */
#pragma once

#include "models/step.h"
#include "sql/database.h"

/* Takes over `job`. */
typedef void (*JobVisitor)(void *context, Job *job);

typedef struct {
    const Fleet *fleet;
    JobVisitor visit;
    void *context;
    /* A cohort that need not be read again, or NULL. Without this, jobs are read without steps. */
    Cohort *(*find_cohort)(void *context, int64_t id);
} JobReader;

/* The claimed jobs that have not ended: the running ones first, in order of launch. Their
 * cancel requests become unclaimed again, for the new core to hear. */
bool progress_read_open(Database *database, const JobReader *reader, GError **error);

/* The claimed jobs that were submitted since then, oldest first, as they were on arrival. Only
 * the newest 100,000 are looked at, so that a start takes no longer as history grows. */
bool progress_read_arrivals(Database *database, const JobReader *reader, Time since,
                            GError **error);

/* The oldest unclaimed jobs, at most `limit`. */
bool progress_read_new(Database *database, const JobReader *reader, int limit, GError **error);

/* Appends the ids (int64_t) of the jobs whose cancel request is unclaimed. */
bool progress_read_cancels(Database *database, GArray *ids, GError **error);

/* Mark what was read as claimed. Call them after progress_save, in the same transaction. */
bool progress_claim_new(Database *database, const GArray *ids, GError **error);
bool progress_claim_cancels(Database *database, const GArray *ids, GError **error);

/* Stores `jobs` (const Job *) with their attempts and explanations. One that the API has cancelled
 * in the meantime is left as it is and added to the set `withdrawn`: it must not start. */
bool progress_save(Database *database, const Fleet *fleet, const GPtrArray *jobs,
                   GHashTable *withdrawn, GError **error);
