/* Turns hosts' power into entries. A job is charged what it causes: the power above idle of its
 * cores and, where an empty host would sleep, their share of keeping it awake. The rest of a
 * host's energy is idle, so the entries of a host add up to all that it drew. */
#pragma once

#include "models/figures.h"
#include "models/job.h"

typedef struct Ledger Ledger;

/* A running attempt's account. */
typedef struct Account Account;

/* Appends to `entries`, which it borrows. */
Ledger *ledger_new(const Fleet *fleet, Time now, GArray *entries);
void ledger_free(Ledger *ledger);

/* Settles at each full hour that it passes. */
void ledger_set_time(Ledger *ledger, Time now);

/* Writes entries for all that has been used so far. */
void ledger_settle(Ledger *ledger);
Time ledger_settled_until(const Ledger *ledger);

/* When all the attempt's hosts would be awake, if it were launched now. */
Time ledger_hosts_ready(const Ledger *ledger, const Job *job);

/* Charges the job's attempt from now on. `job` must outlive the account. */
Account *ledger_open(Ledger *ledger, const Job *job);
void ledger_close(Ledger *ledger, Account *account);
