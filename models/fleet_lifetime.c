/* A fleet is shared by reference, and freed with the last. */
#include "models/fleet.h"

#include "models/fleet_view.h"
#include "models/reporting.h"
#include "models/sharing.h"
#include "models/slurm.h"
#include "models/stores.h"

static void signal_clear(Signal *signal)
{
    json_decref(signal->source);
    series_free(signal->series);
}

static void fleet_clear(void *data)
{
    Fleet *fleet = data;
    if (fleet->base) {
        fleet_view_clear(fleet);
        return;
    }
    for (int i = 0; i < fleet->model_count; i++) {
        server_clear(&fleet->models[i]);
    }
    for (int i = 0; i < fleet->image_count; i++) {
        image_clear(&fleet->images[i]);
    }
    for (int i = 0; i < fleet->site_count; i++) {
        g_free(fleet->sites[i].name);
        g_free(fleet->sites[i].job_bridge);
        signal_clear(&fleet->sites[i].carbon);
        signal_clear(&fleet->sites[i].price);
        signal_clear(&fleet->sites[i].generation);
        demand_charge_clear(&fleet->sites[i].demand_charge);
        json_decref(fleet->sites[i].reporting_source);
        reporting_free(fleet->sites[i].reporting);
        cooling_free(fleet->sites[i].cooling);
        weather_clear(&fleet->sites[i].weather);
    }
    for (int i = 0; fleet->hosts && i < fleet->host_count; i++) {
        g_free(fleet->hosts[i].name);
        g_free(fleet->hosts[i].uri);
        g_free(fleet->hosts[i].peer_uri);
        g_free(fleet->hosts[i].migration_uri);
        power_control_free(fleet->hosts[i].power);
    }
    for (int i = 0; i < fleet->pool_count; i++) {
        slurm_settings_free(fleet->pools[i].slurm);
    }
    g_hash_table_unref(fleet->hosts_by_name);
    policy_clear(&fleet->policy);
    data_settings_free(fleet->data);
    sharing_free(fleet->sharing);
    json_decref(fleet->sharing_source);
    json_decref(fleet->workload);
    json_decref(fleet->simulated_vms);
    network_free(fleet->network);
    g_free(fleet->directory);
    g_free(fleet->currency);
    g_free(fleet->models);
    g_free(fleet->images);
    g_free(fleet->sites);
    g_free(fleet->pools);
    g_free(fleet->hosts);
    json_decref(fleet->document);
}

Fleet *fleet_share(const Fleet *fleet)
{
    return g_atomic_rc_box_acquire((Fleet *)fleet);
}

void fleet_free(Fleet *fleet)
{
    if (fleet) {
        g_atomic_rc_box_release_full(fleet, fleet_clear);
    }
}
