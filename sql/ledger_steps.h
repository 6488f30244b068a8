/* The ledger summed by step and group, for the dashboards. */
#pragma once

#include "sql/ledger.h"

typedef struct {
    LedgerFilter filter;
    Time step_s; /* whole hours */
    LedgerGrouping group_by;
    int64_t job_id;       /* 0 for all */
    const char *vm_uuid;  /* NULL for all; with its migrations */
    int group_limit;      /* so many jobs or VMs get a group each */
    bool rank_by_revenue; /* and not by carbon */
} LedgerQuery;

typedef struct {
    Time start;  /* of the step; steps count from a Monday's midnight, UTC */
    char *group; /* a site, a project ("" for none), a job's id, a VM's UUID, or a kind */
    char *vm;    /* the name that goes with a UUID */
    int64_t row_count;
    Tally tally;
} LedgerRow;

/* LedgerRow, by time and then group, for the steps that hold anything. */
GArray *ledger_read(Database *database, const LedgerQuery *request, GError **error);
