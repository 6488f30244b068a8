#include "models/route.h"

MigrationPath route_between(const Fleet *fleet, int from_host, int to_host)
{
    int storage = fleet->hosts[from_host].storage;
    bool shared = storage != NO_INDEX && storage == fleet->hosts[to_host].storage;
    return migration_path(fleet->network, &fleet->limits, fleet_pool_of(fleet, from_host)->site,
                          fleet_pool_of(fleet, to_host)->site, !shared);
}
