#include "controller/core/baseline.h"

#include "models/admission.h"
#include "models/course.h"
#include "models/generation.h"
#include "models/model_runtimes.h"
#include "models/step.h"

bool baseline_counts_site(const Fleet *fleet, const JobSpec *spec, int site)
{
    return spec->home_site ? g_str_equal(spec->home_site, fleet->sites[site].name)
                           : admission_allows_site(fleet, site, spec);
}

/* When the baseline run in a pool had done so much of the job's work. */
static Time baseline_time(const Job *job, const Pool *pool, Time work_s)
{
    Time head_s = job->step ? (Time)job->step->timing.head_s : 0;
    return job_spec_release(&job->spec, job->submitted + head_s) +
           (Time)((double)work_s * model_runtime_ratio(&job->spec, pool->model));
}

/* The grid's watts for each IT watt of the site with the job on it, as the ledger would have
 * charged it. */
static double pue_with_job(const Fleet *fleet, const Job *job, const Pool *pool, Time time,
                           double it_w)
{
    const Site *site = &fleet->sites[pool->site];
    if (!cooling_plant(site->cooling) && !site->generation.series) {
        return cooling_bound(site->cooling).pue;
    }
    if (pool->site != fleet->pools[job->placement.pool].site) {
        it_w += (double)job->spec.tasks * job->spec.cores_per_task *
                pool_core_power_w(pool, server_top_ghz(pool->model));
    }
    it_w = MAX(it_w, 1);
    double facility_w = cooling_at(site->cooling, time, it_w).facility_w;
    return facility_w * generation_grid_share(site, time, facility_w).value / it_w;
}

/* The baseline neither pauses nor does any work twice. */
static Time work_s(const Fleet *fleet, const Job *job, Time time)
{
    return job->course ? (Time)job_billed_s(fleet, job, time)
                       : job_unstretched_s(fleet, job, time - job->attempt.launched);
}

void baseline_scale(Baseline *baseline, double ratio)
{
    baseline->carbon_g *= ratio;
    baseline->energy_cost_and_tax *= ratio;
    baseline->operating_cost *= ratio;
    baseline->part.core_s *= ratio;
}

Baseline baseline_of_work(const Fleet *fleet, const Job *job, Time from_s, Time to_s,
                          const double *site_it_w)
{
    Baseline sum = {0};
    double total_cores = 0;
    for (const Pool *pool = fleet->pools; pool < fleet->pools + fleet->pool_count; pool++) {
        if (!baseline_counts_site(fleet, &job->spec, pool->site)) {
            continue;
        }
        const Site *site = &fleet->sites[pool->site];
        Time start = baseline_time(job, pool, from_s);
        Time end = baseline_time(job, pool, to_s);
        double cores = (double)pool->host_count * pool->model->cores;
        double pue = pue_with_job(fleet, job, pool, (start + end) / 2, site_it_w[pool->site]);
        double kwh_per_s =
            cores * pool_core_power_w(pool, server_top_ghz(pool->model)) * pue / J_PER_KWH;
        double carbon_g = kwh_per_s * series_integral(site->carbon.series, start, end);
        sum.carbon_g += carbon_g;
        sum.energy_cost_and_tax +=
            kwh_per_s * series_integral(site->price.series, start, end) / KWH_PER_MWH +
            carbon_g * site->carbon_tax_per_tonne / G_PER_TONNE;
        sum.operating_cost +=
            cores * site->operating_cost_per_core_hour * (double)(end - start) / HOUR_S;
        total_cores += cores;
    }
    if (total_cores == 0) {
        return (Baseline){.is_unknown = true};
    }
    return (Baseline){
        .carbon_g = sum.carbon_g / total_cores,
        .energy_cost_and_tax = sum.energy_cost_and_tax / total_cores,
        .operating_cost = sum.operating_cost / total_cores,
        .part = {(int)from_s, (int)to_s, (double)(to_s - from_s)},
    };
}

Baseline baseline_of(const Fleet *fleet, const Job *job, Time from, Time to,
                     const double *site_it_w)
{
    Baseline baseline =
        baseline_of_work(fleet, job, work_s(fleet, job, from), work_s(fleet, job, to), site_it_w);
    baseline.modelled_j =
        pool_core_power_w(&fleet->pools[job->placement.pool], job->placement.frequency_ghz) *
        (double)(to - from);
    return baseline;
}

void baseline_compare(const Baseline *baseline, int cores, double it_energy_j, LedgerEntry *entry)
{
    if (baseline->is_unknown) {
        return;
    }
    double scaled_cores = baseline->modelled_j > 0 ? it_energy_j / baseline->modelled_j : cores;
    Figures *figures = &entry->figures;
    entry->baseline = baseline->part;
    entry->baseline.core_s *= scaled_cores;
    entry->operating_saved = cores * baseline->operating_cost - figures->operating_cost;
    figures->carbon_saved_g = scaled_cores * baseline->carbon_g - figures->carbon_g;
    figures->cost_saved = scaled_cores * baseline->energy_cost_and_tax +
                          cores * baseline->operating_cost - figures->energy_cost -
                          figures->carbon_tax - figures->operating_cost;
}
