/* What the core makes of finished transfers: entries in the ledger, and better bandwidths. */
#include "controller/core/core_private.h"

#include <math.h>

#include "controller/core/baseline.h"
#include "controller/scheduler/demand_staging.h"
#include "models/money.h"

/* Waiting jobs are placed again when a bandwidth moves by more than this factor. */
#define SURPRISE_FACTOR 1.5

static Stage stage_at(const Core *core, const Job *job, int site)
{
    return (Stage){core->fleet, &job->spec, site, &core->bandwidths};
}

/* The network's energy is priced at the grid of the job's site. */
static LedgerEntry entry_for(const Core *core, const Job *job, const Pool *pool, Staging staging)
{
    const Site *site = &core->fleet->sites[pool->site];
    SeriesPoint carbon = series_at(site->carbon.series, core->now);
    SeriesPoint price = series_at(site->price.series, core->now);
    double energy_kwh = staging.energy_j / J_PER_KWH;
    LedgerEntry entry = {
        .host = job->attempt.shares[0].host,
        .owner = OWNER_KIND_JOB,
        .job_id = job->id,
        .start = core->now,
        .end = core->now,
        .source = pool->driver == DRIVER_SIMULATED ? SOURCE_SIMULATED : SOURCE_MODELLED,
        .synthetic = site_is_synthetic(site),
        .estimated = energy_kwh > 0 && (carbon.estimated || price.estimated),
        .figures.energy_j = llround(staging.energy_j),
        .figures.network_j = llround(staging.energy_j),
        .figures.carbon_g = energy_kwh * carbon.value,
        .figures.energy_cost = energy_kwh * price.value / KWH_PER_MWH,
    };
    money_settle(core->fleet, pool, &(Work){.egress_cost = staging.egress_cost}, &entry.figures);
    return entry;
}

static LedgerEntry entry_at(const Core *core, const Job *job, const Pool *pool,
                            const Transfer *transfer)
{
    Stage stage = stage_at(core, job, pool->site);
    SitePair route = staging_route(&stage, transfer->direction, transfer->index);
    return entry_for(core, job, pool,
                     staging_of_bytes(core->fleet, route, (double)transfer->size_bytes));
}

static double cost_of(const Figures *figures)
{
    return figures->energy_cost + figures->carbon_tax + figures->operating_cost;
}

/* The baseline would have moved the file too, to or from its own sites. */
static void compare_with_baseline(const Core *core, const Job *job, const Transfer *transfer,
                                  LedgerEntry *entry)
{
    const Fleet *fleet = core->fleet;
    double total_cores = 0;
    Figures sum = {0};
    for (const Pool *pool = fleet->pools; pool < fleet->pools + fleet->pool_count; pool++) {
        if (baseline_counts_site(fleet, &job->spec, pool->site)) {
            double cores = (double)pool->host_count * pool->model->cores;
            Figures there = entry_at(core, job, pool, transfer).figures;
            sum.carbon_g += cores * there.carbon_g;
            sum.cost_saved += cores * cost_of(&there);
            sum.operating_cost += cores * there.operating_cost;
            total_cores += cores;
        }
    }
    if (total_cores > 0) {
        Figures *figures = &entry->figures;
        figures->carbon_saved_g = sum.carbon_g / total_cores - figures->carbon_g;
        figures->cost_saved = sum.cost_saved / total_cores - cost_of(figures);
        entry->operating_saved = sum.operating_cost / total_cores - figures->operating_cost;
    }
}

static void book(Core *core, const Job *job, const Transfer *transfer)
{
    LedgerEntry entry = entry_at(core, job, &core->fleet->pools[job->placement.pool], transfer);
    compare_with_baseline(core, job, transfer, &entry);
    const Figures *figures = &entry.figures;
    if (figures->energy_j || figures->operating_cost != 0 || figures->carbon_saved_g != 0 ||
        figures->cost_saved != 0) {
        g_array_append_val(core->output.entries, entry);
    }
}

void transfers_charge(Core *core, const Job *job, double energy_j, double egress_cost)
{
    LedgerEntry entry = entry_for(core, job, &core->fleet->pools[job->placement.pool],
                                  (Staging){.energy_j = energy_j, .egress_cost = egress_cost});
    entry.figures.carbon_saved_g = -entry.figures.carbon_g;
    entry.figures.cost_saved = -cost_of(&entry.figures);
    entry.operating_saved = -entry.figures.operating_cost;
    g_array_append_vals(core->output.entries, &entry, energy_j > 0 || egress_cost > 0);
}

static void learn(Core *core, SitePair route, const Transfer *transfer)
{
    core->bandwidths.now = core->now;
    double before = bandwidth_gbit_per_s(&core->bandwidths, core->fleet, route);
    if (bandwidths_learn(&core->bandwidths, core->fleet, route, (double)transfer->size_bytes,
                         transfer->duration_s)) {
        double after = bandwidth_gbit_per_s(&core->bandwidths, core->fleet, route);
        core->output.bandwidths = &core->bandwidths;
        core->bandwidth_surprised |= fmax(after / before, before / after) > SURPRISE_FACTOR;
    }
}

void transfers_note(Core *core, const Job *job, const Transfer *transfer)
{
    if (transfer->index >= job_file_count(job->spec.data, transfer->direction)) {
        return;
    }
    book(core, job, transfer);
    const Pool *pool = &core->fleet->pools[job->placement.pool];
    if (pool->driver != DRIVER_SIMULATED) {
        Stage stage = stage_at(core, job, pool->site);
        learn(core, staging_route(&stage, transfer->direction, transfer->index), transfer);
    }
}

void transfers_begin_epilog(Core *core, OpenJob *open, Time time)
{
    Attempt *attempt = &open->job->attempt;
    heap_remove(&core->time_limits, &open->time_limit);
    if (attempt->started != TIME_NEVER && !attempt->epilog_began) {
        attempt->epilog_began = CLAMP(time, attempt->started, core->now);
        attempts_note_command_end(core, open);
        lifecycle_record(core, open);
    }
}

void transfers_estimate(Core *core, Demand *demand, const JobSpec *spec)
{
    if (demand->staging_offset && core->bandwidths.links) {
        core->bandwidths.now = core->now;
        demand_staging_estimate(demand, core->fleet, spec, &core->bandwidths);
    }
}

void core_restore_bandwidths(Core *core, Bandwidths *bandwidths)
{
    core->bandwidths.links = g_steal_pointer(&bandwidths->links);
}

static bool is_planned_with_files(G_GNUC_UNUSED const Core *core, const OpenJob *open)
{
    return open->job->state == JOB_PLANNED && open->ticket.booking.demand->staging_offset;
}

void transfers_follow_bandwidths(Core *core)
{
    if (!core->bandwidth_surprised) {
        return;
    }
    core->bandwidth_surprised = false;
    g_autoptr(GPtrArray) planned = lifecycle_select(core, is_planned_with_files);
    for (guint i = 0; i < planned->len; i++) {
        OpenJob *open = planned->pdata[i];
        planner_remove(core->planner, &open->ticket);
        Demand *stale = open->ticket.booking.demand;
        Demand *fresh = demand_copy(stale);
        transfers_estimate(core, fresh, &open->job->spec);
        open->ticket.booking.demand = fresh;
        demand_unref(stale);
        planner_add(core->planner, &open->ticket);
    }
}
