/* The hours of the ledger whose signals have changed since they were priced. For the leader, within
 * one transaction for each piece of an hour. An hour that is broken off is begun again. */
#pragma once

#include "models/figures.h"
#include "models/job.h"
#include "sql/database.h"

typedef struct {
    int64_t version;
    Time hour;       /* TIME_NEVER if none is left */
    Time until;      /* where the changes end; no job submitted later is touched by them */
    unsigned *stale; /* by site, a bit for each Quantity that has changed within the hour */
    double *site_it_j;
} Correction;

/* The earliest hour that series up to `version` bear on. */
bool corrections_find(Database *database, const Fleet *fleet, int64_t version,
                      Correction *correction, GError **error);
void correction_clear(Correction *correction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Correction, correction_clear)

typedef struct {
    char *place; /* of the row */
    int site;
    Attempt attempt; /* of that hour, without shares; its times are TIME_NEVER if there is none */
    Job *job;        /* NULL if the row has no baseline run, or its host has left */
    Comparison comparison;
    Figures figures;
    bool estimated;
    unsigned traits; /* as they are to be */
} StoredEntry;

/* StoredEntry: of the hour's next few rows, those at sites that are stale and those of jobs that
 * may be touched. It goes on after `last_key` and replaces it; NULL is the start and the end. */
GArray *corrections_read(Database *database, const Fleet *fleet, const Correction *correction,
                         char **last_key, GError **error);

/* Stores what the signals decide of each. */
bool corrections_save(Database *database, const GArray *entries, GError **error);

bool corrections_finish_hour(Database *database, const Correction *correction, GError **error);
