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
    GROUP_BY_VM,
} LedgerGrouping;

/* The groups for what a grouping does not tell apart are their kind in brackets, which no name
 * has: "(idle)", "(jobs)", "(vms)", "(migrations)", and "(other)" for those beyond the limit. */
#define GROUP_KIND_MARK '('

typedef struct {
    Time from; /* these three are whole hours */
    Time to;
    Time step_s;
    LedgerGrouping group_by;
    const char *site;     /* NULL for all */
    int64_t job_id;       /* 0 for all */
    const char *vm_uuid;  /* NULL for all; with its migrations */
    int group_limit;      /* so many jobs or VMs get a group each */
    bool rank_by_revenue; /* and not by carbon */
    int row_limit;
} LedgerQuery;

typedef struct {
    Time start;  /* of the step; steps count from a Monday's midnight, UTC */
    char *group; /* a site, a project ("" for none), a job's id, a VM's UUID, or a kind */
    char *vm;    /* the name that goes with a UUID */
    Tally tally;
} LedgerRow;

/* LedgerRow, by time and then group, for the steps that hold anything. */
GArray *ledger_read(Database *database, const LedgerQuery *request, GError **error);

/* From the start of the hour that holds `since`. */
bool ledger_carbon_since(Database *database, Time since, double *carbon_g, GError **error);
