/* Keeps each site's caps on heat and on its peak in step with the forecasts and the web VMs. */
#include "controller/scheduler/planner_private.h"

#include <math.h>

#include "controller/scheduler/caps.h"
#include "controller/scheduler/peaks.h"
#include "models/admission.h"
#include "models/generation.h"

static ForecastWindow window_of(const Planner *planner)
{
    return (ForecastWindow){fleet_signals_known_at(planner->fleet, planner->now),
                            time_floor(planner->now, SLOT_S), SLOT_S, PLANNING_SLOTS};
}

/* The IT power that web VMs may add to their hosts'. */
static double vm_power_w(const Planner *planner, const Site *site)
{
    double power_w = 0;
    for (int i = 0; i < site->pool_count; i++) {
        const Pool *pool = &planner->fleet->pools[site->first_pool + i];
        double core_w = admission_core_heat_w(pool, server_top_ghz(pool->model));
        for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
            power_w += planner->hosts[host].vm_cores * core_w;
        }
    }
    return power_w;
}

static void take_slot(Profile *total, const ForecastWindow *window, int slot, int watts)
{
    Time start = window->start + slot * window->step_s;
    if (watts != 0) {
        profile_take(total, start, start + window->step_s, (Amount){watts, 0});
    }
}

static int heat_room_w(const Planner *planner, int site, double capacity_w, double vm_w)
{
    double room_w = admission_heat_room_w(planner->fleet, site, capacity_w) - vm_w;
    return (int)CLAMP(room_w, -CAP_UNLIMITED / 2.0, CAP_UNLIMITED);
}

/* Beyond the forecast, the plant cools what it is rated for. */
static Profile heat_total(const Planner *planner, int index)
{
    const Site *site = &planner->fleet->sites[index];
    ForecastWindow window = window_of(planner);
    double pues[PLANNING_SLOTS];
    double capacities_w[PLANNING_SLOTS];
    cooling_forecast(site->cooling, &window, 0, pues, capacities_w);
    double rated_w = cooling_plant(site->cooling)->rated_it_w;
    double vm_w = vm_power_w(planner, site);
    int usual_w = heat_room_w(planner, index, rated_w, vm_w);
    Profile total = {0};
    profile_reset(&total, (Amount){usual_w, 0});
    for (int slot = 0; slot < window.count; slot++) {
        if (capacities_w[slot] < rated_w) {
            take_slot(&total, &window, slot,
                      usual_w - heat_room_w(planner, index, capacities_w[slot], vm_w));
        }
    }
    if (total.count == 1 && usual_w == CAP_UNLIMITED) {
        profile_clear(&total);
    }
    return total;
}

/* What the site generates does not count toward its peak. */
static Profile peak_total(const Planner *planner, const Site *site)
{
    Profile total = {0};
    profile_reset(&total, (Amount){CAP_UNLIMITED, 0});
    if (site->generation.series) {
        ForecastWindow window = window_of(planner);
        double generated_w[PLANNING_SLOTS];
        forecast_means(site->generation.series, &window, generated_w);
        for (int slot = 0; slot < window.count; slot++) {
            take_slot(&total, &window, slot, -(int)MIN(generated_w[slot], CAP_UNLIMITED / 2.0));
        }
    }
    return total;
}

void planner_reconsider_site(Planner *planner, int site)
{
    const Site *changed = &planner->fleet->sites[site];
    planner->sites_changed[site] = true;
    for (int i = 0; i < changed->pool_count; i++) {
        planner->pools[changed->first_pool + i].freed = true;
    }
}

void site_caps_refresh(Planner *planner)
{
    bool has_expired = planner->now >= planner->site_caps_expire;
    planner->site_caps_expire = time_floor(planner->now, SLOT_S) + SLOT_S;
    for (int index = 0; index < planner->fleet->site_count; index++) {
        const Site *site = &planner->fleet->sites[index];
        if ((has_expired || planner->sites_changed[index]) && cooling_plant(site->cooling)) {
            Profile total = heat_total(planner, index);
            if (timeline_set_cap(planner->timeline, (CapName){CAP_HEAT, index}, &total,
                                 planner->now)) {
                planner_reconsider_site(planner, index);
            }
        }
        if (has_expired && site->demand_charge.per_kw > 0 && planner->scheduler->weighs_cost) {
            Profile total = peak_total(planner, site);
            timeline_set_cap(planner->timeline, (CapName){CAP_PEAK, index}, &total, planner->now);
        }
    }
}

void planner_set_peak(Planner *planner, int site, const PeakMeter *meter)
{
    const Site *billed = &planner->fleet->sites[site];
    PeakMeter present = *meter;
    peak_meter_add(&present, &billed->demand_charge, planner->now, planner->now + 1, 0);
    double rest_it_w = site_it_power_w(planner->fleet, billed, 0) + vm_power_w(planner, billed);
    double rest_w = cooling_at(billed->cooling, planner->now, rest_it_w).facility_w;
    peaks_set(planner->timeline, site, present.peak_w - rest_w,
              peak_meter_daily_cost_per_w(&present, &billed->demand_charge));
}

double planner_spare_heat_w(const Planner *planner, int site)
{
    const Profile *heat = timeline_cap(planner->timeline, (CapName){CAP_HEAT, site});
    return heat ? (double)profile_least(heat, planner->now).units : INFINITY;
}
