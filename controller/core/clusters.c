/* Jobs on Slurm clusters. One is charged from its command's start to its end, however late those
 * are heard of, and apart from the hosts' meters, since the hosts are not Sunward's. */
#include "controller/core/core_private.h"

#include <math.h>

#include "controller/core/baseline.h"
#include "controller/core/meters.h"
#include "controller/scheduler/foreign.h"
#include "models/money.h"
#include "models/sharing.h"
#include "models/slurm.h"

/* An exit is heard of only at the driver's next look, and energy cannot be taken back. So a job
 * that seems to run is charged this far behind the ledger. */
#define REPORT_LAG_S 30

/* What one IT watt comes to from `from` to `to`, at a site whose hosts draw `site_it_w`. */
static Usage price_watt(const Site *site, double site_it_w, Time from, Time to, bool *estimated)
{
    Usage usage = {0};
    for (Time time = from; time < to;) {
        Time until = to;
        Usage second = site_use_second(site, time, site_it_w, &until, estimated);
        usage_add(&usage, (double)(until - time) / site_it_w, &second, &(Usage){0});
        time = until;
    }
    return usage;
}

static Figures figures_of(const Usage *per_watt, double power_w)
{
    return (Figures){
        .it_energy_j = llround(power_w * per_watt->it_j),
        .energy_j = llround(power_w * per_watt->facility_j),
        .onsite_j = llround(power_w * per_watt->onsite_j),
        .carbon_g = power_w * per_watt->carbon_g,
        .water_l = power_w * per_watt->water_l,
        .energy_cost = power_w * per_watt->cost,
    };
}

/* The time lies within an hour. */
static void charge(Core *core, OpenJob *open, Time to, const double *site_it_w)
{
    const Fleet *fleet = core->fleet;
    Job job = *open->job;
    job.attempt.launched = job.attempt.started; /* the baseline does no work while it queues */
    const Pool *pool = &fleet->pools[job.placement.pool];
    const Site *site = &fleet->sites[pool->site];
    Time from = open->tab->charged_until;
    LedgerEntry entry = {.owner = OWNER_KIND_JOB,
                         .job_id = job.id,
                         .start = from,
                         .end = to,
                         .synthetic = site_is_synthetic(site)};
    Usage per_watt = price_watt(site, site_it_w[pool->site], from, to, &entry.estimated);
    Baseline baseline = baseline_of(fleet, &job, from, to, site_it_w);
    double billed_s = job_billed_s(fleet, &job, to);
    double paid_s = (billed_s - open->tab->billed_s) *
                    sharing_project(fleet_sharing(fleet), job.spec.project)->rate_ratio;
    for (int i = 0; (to > from || paid_s != 0) && i < job.attempt.share_count; i++) {
        int cores = job.attempt.shares[i].tasks * job.spec.cores_per_task;
        double power_w = cores * pool_core_power_w(pool, job.placement.frequency_ghz);
        Work work = {.billed_core_s = cores * paid_s, .held_core_s = cores * (double)(to - from)};
        entry.host = job.attempt.shares[i].host;
        entry.figures = figures_of(&per_watt, power_w);
        entry.figures.core_s = work.held_core_s;
        money_settle(fleet, pool, &work, &entry.figures);
        baseline_compare(&baseline, cores, power_w * per_watt.it_j, &entry);
        g_array_append_val(core->output.entries, entry);
    }
    open->tab->charged_until = to;
    open->tab->billed_s = billed_s;
}

static void charge_until(Core *core, OpenJob *open, Time until)
{
    const Fleet *fleet = core->fleet;
    g_autofree double *site_it_w = g_new(double, fleet->site_count);
    for (int site = 0; site < fleet->site_count; site++) {
        site_it_w[site] = MAX(ledger_site_power_w(core->ledger, site), 1);
    }
    do {
        Time from = open->tab->charged_until;
        charge(core, open, CLAMP(until, from, time_floor(from, HOUR_S) + HOUR_S), site_it_w);
    } while (open->tab->charged_until < until);
}

static void open_tab(Core *core, OpenJob *open, Time from)
{
    open->tab = g_new(Tab, 1);
    *open->tab = (Tab){
        .link.data = open,
        .charged_until = from,
        .runs_until = from,
        .billed_s = job_billed_s(core->fleet, open->job, from),
    };
    g_queue_push_tail_link(&core->tabs, &open->tab->link);
}

static Time chargeable_until(const Core *core)
{
    return ledger_settled_until(core->ledger) - REPORT_LAG_S;
}

static void catch_up(Core *core, OpenJob *open)
{
    Time until = MIN(chargeable_until(core), open->tab->runs_until);
    if (open->tab->charged_until < until) {
        charge_until(core, open, until);
    }
}

void clusters_follow_ledger(Core *core)
{
    for (GList *link = core->tabs.head; link; link = link->next) {
        catch_up(core, link->data);
    }
}

/* It may have ended during the outage, so nothing more is charged until its driver reports. */
void clusters_occupy(Core *core, OpenJob *open)
{
    const Attempt *attempt = &open->job->attempt;
    if (attempt->started != TIME_NEVER && attempt->outcome == OUTCOME_NONE) {
        open_tab(core, open, MAX(attempt->started, chargeable_until(core)));
    }
}

void clusters_note_start(Core *core, OpenJob *open, const Event *event)
{
    Job *job = open->job;
    if (!open->tab) {
        const ServerModel *model = core->fleet->pools[job->placement.pool].model;
        planner_note_dequeued(core->planner, &open->ticket, job->attempt.started,
                              event->failed ? server_top_ghz(model) : job->placement.frequency_ghz);
        replace_text(&job->reason, NULL);
        open_tab(core, open, job->attempt.started);
    }
    open->tab->runs_until = event->until;
    catch_up(core, open);
}

void clusters_settle(Core *core, OpenJob *open)
{
    charge_until(core, open, open->job->attempt.exited);
    g_queue_unlink(&core->tabs, &open->tab->link);
    g_clear_pointer(&open->tab, g_free);
}

void clusters_handle_queue(Core *core, const Event *event)
{
    core->has_clusters = true;
    planner_set_foreign(core->planner, core->fleet->hosts[event->host].pool, event->cores,
                        event->loads);
}

void clusters_note_pending(Core *core, OpenJob *open, const char *reason)
{
    if (open->job->attempt.started == TIME_NEVER && g_strcmp0(open->job->reason, reason) != 0) {
        replace_text(&open->job->reason, reason);
        lifecycle_record(core, open);
    }
}
