/* Turns hosts' power into entries. A job or VM is charged what it causes: the power above idle of
 * its cores and, where an empty host would sleep, their share of keeping it awake. The rest of a
 * host's energy is idle, so the entries of a host add up to all that it drew. */
#pragma once

#include "models/figures.h"
#include "models/job.h"
#include "models/records.h"

typedef struct Ledger Ledger;

/* A running attempt's account. */
typedef struct Account Account;

/* That of a web VM of one size on one host. */
typedef struct VmAccount VmAccount;

/* Appends to `entries`, which it borrows. */
Ledger *ledger_new(const Fleet *fleet, Time now, GArray *entries);
void ledger_free(Ledger *ledger);

/* Makes one entry of all of a job's hosts, and settles at this period in place of each hour. */
void ledger_coarsen(Ledger *ledger, Time period_s);

/* Settles at each full hour that it passes. */
void ledger_set_time(Ledger *ledger, Time now);

/* Writes entries for all that has been used so far. */
void ledger_settle(Ledger *ledger);
Time ledger_settled_until(const Ledger *ledger);

/* A site's demand charge as it was last metered, and as it stood at the last settlement. */
PeakMeter *ledger_peak(Ledger *ledger, int site);
const PeakMeter *ledger_settled_peak(const Ledger *ledger, int site);

/* What the site's hosts draw now, by the model. */
double ledger_site_it_w(const Ledger *ledger, int site);

/* For a host that sleeps by command. It is charged as on unless this says otherwise. */
void ledger_set_asleep(Ledger *ledger, int host, bool asleep);

/* By the model. */
double ledger_host_power_w(const Ledger *ledger, int host);
double ledger_site_power_w(const Ledger *ledger, int site);

int ledger_job_cores(const Ledger *ledger, int host);

/* Charges the job's attempt from now on. `job` must outlive the account. */
Account *ledger_open(Ledger *ledger, const Job *job);
void ledger_close(Ledger *ledger, Account *account);

/* Refunds what was billed for the time after the job's command ended. */
void ledger_refund(Ledger *ledger, Account *account);

/* It uses no CPU until told. */
VmAccount *ledger_open_vm(Ledger *ledger, const VmRecord *record);
void ledger_set_vm_use(Ledger *ledger, VmAccount *account, double ghz);

/* Returns the GHz that it was using. */
double ledger_close_vm(Ledger *ledger, VmAccount *account);

/* Adds the IT energy of a move to its two hosts, half each. */
void ledger_charge_migration(Ledger *ledger, const Migration *migration, double energy_j,
                             double egress_cost);
