/* One host's readings on their way to the ledger. They are shared among domains as they come, and
 * summed into periods, so that the ledger is written once for each settlement and not for each
 * report. */
#pragma once

#include "controller/metering/attribution.h"
#include "controller/metering/intake.h"
#include "models/inventory.h"

typedef struct {
    Uuid uuid;
    double cpu_s;
    int64_t busy_j; /* its part of the energy above idle */
} DomainEnergy;

/* Readings without a gap, within one hour of UTC. */
typedef struct {
    Time start;
    Time end;
    Energy total;
    int64_t idle_j;
    bool knows_usage; /* not where a meter reports without an agent */
    GArray *domains;  /* DomainEnergy */
} MeteredPeriod;

/* All zeros is a new account. */
typedef struct {
    Intake intake;
    GQueue periods; /* MeteredPeriod, oldest first */
} HostAccount;

void host_account_clear(HostAccount *account);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HostAccount, host_account_clear)

void period_free(MeteredPeriod *period);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeteredPeriod, period_free)

/* `reading` is from the account's intake, and `total` its reading_energy. A period that is ready
 * for a ledger settled until `settled_until` stays so. */
void host_account_add(HostAccount *account, const HostReading *reading, Energy total,
                      const ServerModel *model, Time settled_until);

/* The oldest period, once the modelled energy that it replaces is in the ledger; or NULL. */
MeteredPeriod *host_account_take(HostAccount *account, Time settled_until);

json_t *host_account_to_json(const HostAccount *account);
bool host_account_from_json(const json_t *json, HostAccount *account, GError **error);
