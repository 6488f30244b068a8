#include "datacenter/formats/contracts.h"

#include "datacenter/formats/signal.h"
#include "models/sharing.h"

static bool load_demand_charge(DemandCharge *charge, int site, GError **error)
{
    g_autofree char *path = g_strdup_printf("sites[%d].demand_charge", site);
    return demand_charge_decode(charge, path, error) &&
           settings_find_zone(charge->source, path, &charge->zone, error);
}

static bool load_sharing(Fleet *fleet, GError **error)
{
    g_autoptr(GTimeZone) zone = NULL;
    if (settings_find_zone(fleet->sharing_source, "sharing", &zone, error)) {
        fleet->sharing = sharing_from_json(fleet->sharing_source, fleet, zone, error);
    }
    return fleet->sharing != NULL;
}

bool contracts_load(Fleet *fleet, GError **error)
{
    for (int site = 0; site < fleet->site_count; site++) {
        DemandCharge *charge = &fleet->sites[site].demand_charge;
        if (charge->source && !load_demand_charge(charge, site, error)) {
            return false;
        }
    }
    return !fleet->sharing_source || load_sharing(fleet, error);
}
