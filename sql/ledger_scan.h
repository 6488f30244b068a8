/* All of a period of the ledger, part by part, for reports. Use these within a LedgerSnapshot. */
#pragma once

#include "sql/ledger.h"

/* The hours from the ledger's first to its last; both are TIME_NEVER while it is empty. */
bool ledger_read_extent(Database *database, Time *from, Time *to, GError **error);

/* Adds the site's energy from the grid to `kwh`, which has a place for each hour of the period. */
bool ledger_read_grid_kwh(Database *database, const LedgerFilter *filter, double *kwh,
                          GError **error);

/* Whether any job has had this project. */
bool ledger_knows_project(Database *database, const char *project, bool *known, GError **error);

/* Its texts last until the visit ends. */
typedef struct {
    Time start; /* of a time within one stretch */
    const char *site;
    const char *project; /* or a kind */
    int64_t job_id;      /* 0 unless the scan is by job */
    const char *vm_uuid; /* "" unless it is by VM */
    const char *name;    /* of the job or the VM, or NULL */
    Tally tally;
} LedgerPart;

typedef struct {
    LedgerFilter filter;
    const GArray
        *edges; /* Time, rising from filter.from to filter.to; no part reaches across one */
    /* By job or VM gives only theirs, each one's parts together. The others give everything. */
    LedgerGrouping group_by;
    void (*visit)(const LedgerPart *part, void *context);
    void *context;
} LedgerScan;

/* Holds few parts at a time, however many there are. */
bool ledger_scan(Database *database, const LedgerScan *scan, GError **error);
