/* Puts a period of readings in the place of the modelled energy that the ledger holds for it. */
#pragma once

#include "controller/metering/host_account.h"
#include "models/fleet.h"
#include "models/owner_hour.h"

/* `rows` are all of the host in the period's hour, and the first is its idle one, which also gets
 * what its own processes and unknown domains used. Their reported_change_j add up to the period's
 * total. */
void replace_modelled_energy(const Fleet *fleet, int host, const MeteredPeriod *period,
                             OwnerHour *rows, int count);

/* The row's modelled energy within the period. */
int64_t owner_hour_covered_j(const OwnerHour *row);

/* Puts `share` in the place of that. */
void replace_owner_energy(const Fleet *fleet, const Pool *pool, const MeteredPeriod *period,
                          Energy share, OwnerHour *row);
