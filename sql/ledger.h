/* The ledger, rolled up by hour, and the sums that reports are made of. */
#pragma once

#include "models/figures.h"
#include "models/fleet.h"
#include "sql/database.h"

/* A sum, and what went into any part of it. */
typedef struct {
    Figures figures;
    bool modelled;
    bool simulated;
    bool synthetic;
    bool estimated;
} Tally;

void tally_add(Tally *sum, const Tally *part);

/* Adds `entries` (LedgerEntry). */
bool ledger_save(Database *database, const Fleet *fleet, const GArray *entries, GError **error);

typedef enum {
    GROUP_BY_NONE,
    GROUP_BY_SITE,
    GROUP_BY_PROJECT,
    GROUP_BY_JOB,
} LedgerGrouping;

/* Groups that are no project and no job. No name can look like these. */
#define GROUP_IDLE "(idle)"
#define GROUP_OTHER "(other)"

typedef struct {
    Time from; /* these three are whole hours */
    Time to;
    Time step_s;
    LedgerGrouping group_by;
    const char *site;     /* NULL for all */
    int64_t job_id;       /* 0 for all */
    int job_limit;        /* so many jobs get a group each, and the rest share GROUP_OTHER */
    bool rank_by_revenue; /* and not by carbon */
    int row_limit;
} LedgerQuery;

typedef struct {
    Time start;  /* of the step; steps count from a Monday's midnight, UTC */
    char *group; /* a site, a project ("" for none), a job's id, or one of the above */
    Tally tally;
} LedgerRow;

/* LedgerRow, by time and then group, for the steps that hold anything. */
GArray *ledger_read(Database *database, const LedgerQuery *request, GError **error);

/* From the start of the hour that holds `since`. */
bool ledger_carbon_since(Database *database, Time since, double *carbon_g, GError **error);
