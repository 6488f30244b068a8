/* What ledger.c and ledger_vms.c share. */
#pragma once

#include "controller/core/holdings.h"
#include "controller/core/ledger.h"
#include "controller/core/meters.h"

struct Ledger {
    const Fleet *fleet;
    GArray *entries;
    GArray *closed_vms;  /* LedgerEntry: see ledger_close_vm */
    LedgerEntry *blanks; /* by site; copying one is faster than clearing so large a struct */
    Meters meters;
    Holding *holdings;        /* by host */
    PeakMeter *settled_peaks; /* by site */
    Time settled_until;
    Time period_s;
    bool joins_hosts;
    GQueue accounts;
    GQueue vm_accounts;
};

/* Leaves the fractions of joules in `usage`. The entry is valid until the next is added. */
LedgerEntry *ledger_add_entry(Ledger *ledger, int host, Time start, Usage *usage);

/* Writes the VMs' entries, just before the meters restart. */
void ledger_settle_vms(Ledger *ledger);
