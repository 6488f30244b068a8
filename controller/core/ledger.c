#include "controller/core/ledger_private.h"

#include "controller/core/baseline.h"
#include "models/course.h"
#include "models/money.h"
#include "models/sharing.h"

#define ROUNDING_SLACK_J 1e-6

struct Account {
    const Job *job;
    GList link;
    double dvfs_ratio;
    Time charged_until;
    double billed_s;
    Usage site_mark;
    Usage core_marks[]; /* by share */
};

static int64_t take_whole_joules(double *joules)
{
    int64_t whole = (int64_t)(*joules + ROUNDING_SLACK_J);
    *joules -= (double)whole;
    return whole;
}

LedgerEntry *ledger_add_entry(Ledger *ledger, int host, Time start, Usage *usage)
{
    const Pool *pool = fleet_pool_of(ledger->fleet, host);
    g_array_append_val(ledger->entries, ledger->blanks[pool->site]);
    LedgerEntry *entry = &g_array_index(ledger->entries, LedgerEntry, ledger->entries->len - 1);
    entry->host = host;
    entry->start = start;
    entry->end = ledger->meters.now;
    entry->source = pool->driver == DRIVER_SIMULATED ? SOURCE_SIMULATED : SOURCE_MODELLED;
    entry->estimated = ledger->meters.sites[pool->site].estimated;
    entry->figures.it_energy_j = take_whole_joules(&usage->it_j);
    entry->figures.energy_j = take_whole_joules(&usage->facility_j);
    entry->figures.onsite_j = take_whole_joules(&usage->onsite_j);
    entry->figures.carbon_g = usage->carbon_g;
    entry->figures.water_l = usage->water_l;
    entry->figures.energy_cost = usage->cost;
    usage->carbon_g = usage->cost = usage->water_l = 0;
    return entry;
}

/* Moves what some of the job's shares have used into `usage`, and returns their cores. */
static int collect(Ledger *ledger, Account *account, int first, int count, Usage *usage)
{
    const Job *job = account->job;
    const Pool *pool = &ledger->fleet->pools[job->placement.pool];
    int all_cores = 0;
    for (int i = first; i < first + count; i++) {
        const Share *share = &job->attempt.shares[i];
        const HostMeter *host = meters_read_host(&ledger->meters, share->host);
        int cores = share->tasks * job_task_cores(job);
        usage_add(usage, cores * account->dvfs_ratio, &host->per_core, &account->core_marks[i]);
        account->core_marks[i] = host->per_core;
        all_cores += cores;
    }
    usage_add(usage, all_cores * pool_core_awake_w(pool),
              &ledger->meters.sites[pool->site].per_watt, &account->site_mark);
    return all_cores;
}

static void charge(Ledger *ledger, Account *account)
{
    const Fleet *fleet = ledger->fleet;
    const Job *job = account->job;
    const Pool *pool = &fleet->pools[job->placement.pool];
    double held_s = (double)(ledger->meters.now - account->charged_until);
    double newly_billed_s = job_billed_s(fleet, job, ledger->meters.now) - account->billed_s;
    if (held_s == 0 && newly_billed_s == 0) {
        return;
    }
    double paid_s =
        newly_billed_s * sharing_project(fleet_sharing(fleet), job->spec.project)->rate_ratio;
    const Usage *site = &ledger->meters.sites[pool->site].per_watt;
    Baseline baseline = baseline_of(fleet, job, account->charged_until, ledger->meters.now,
                                    ledger->meters.site_it_w);
    /* Work is billed, and its baseline run, at the job's own size. */
    double own_ratio = (double)job->spec.tasks * job->spec.cores_per_task /
                       ((double)job_tasks(job) * job_task_cores(job));
    baseline_scale(&baseline, own_ratio);
    int joined = ledger->joins_hosts ? job->attempt.share_count : 1;
    for (int i = 0; i < job->attempt.share_count; i += joined) {
        const Share *share = &job->attempt.shares[i];
        HostMeter *host = &ledger->meters.hosts[share->host];
        Usage usage = {0};
        int cores = collect(ledger, account, i, joined, &usage);
        double it_j = usage.it_j;
        LedgerEntry *entry = ledger_add_entry(ledger, share->host, account->charged_until, &usage);
        usage_add(&host->idle, 1, &usage, &(Usage){0});
        entry->owner = OWNER_KIND_JOB;
        entry->job_id = job->id;
        holdings_charge_job(ledger->holdings, pool, job, i, joined, entry);
        money_settle(
            fleet, pool,
            &(Work){.billed_core_s = cores * own_ratio * paid_s, .held_core_s = cores * held_s},
            &entry->figures);
        baseline_compare(&baseline, cores, it_j, entry);
    }
    account->site_mark = *site;
    account->charged_until = ledger->meters.now;
    account->billed_s += newly_billed_s;
}

/* That of a cluster is its owner's. */
static void charge_idle(Ledger *ledger, int index)
{
    HostMeter *host = meters_read_host(&ledger->meters, index);
    const Pool *pool = fleet_pool_of(ledger->fleet, index);
    double embodied_g = holding_take_idle_g(&ledger->holdings[index], pool->model,
                                            ledger->meters.now - ledger->settled_until);
    bool has_energy = MAX(host->idle.it_j, host->idle.facility_j) + ROUNDING_SLACK_J >= 1;
    if ((has_energy || embodied_g > 0) && pool->driver != DRIVER_SLURM) {
        LedgerEntry *entry = ledger_add_entry(ledger, index, ledger->settled_until, &host->idle);
        entry->figures.embodied_g = embodied_g;
        money_settle(ledger->fleet, pool, &(Work){0}, &entry->figures);
    }
}

/* A demand charge is for capacity, so it is an operating cost, and no job's. */
static void charge_peak(Ledger *ledger, int site)
{
    PeakMeter *peak = &ledger->meters.peaks[site];
    if (peak->owed > 0) {
        const Pool *pool = &ledger->fleet->pools[ledger->fleet->sites[site].first_pool];
        LedgerEntry *entry =
            ledger_add_entry(ledger, pool->first_host, ledger->settled_until, &(Usage){0});
        money_settle(ledger->fleet, pool, &(Work){.egress_cost = peak->owed}, &entry->figures);
        peak->owed = 0;
    }
    ledger->settled_peaks[site] = *peak;
}

PeakMeter *ledger_peak(Ledger *ledger, int site)
{
    return &ledger->meters.peaks[site];
}

double ledger_site_it_w(const Ledger *ledger, int site)
{
    return MAX(ledger->meters.site_it_w[site], 0);
}

const PeakMeter *ledger_settled_peak(const Ledger *ledger, int site)
{
    return &ledger->settled_peaks[site];
}

void ledger_settle(Ledger *ledger)
{
    if (ledger->settled_until == ledger->meters.now) {
        return;
    }
    for (GList *link = ledger->accounts.head; link; link = link->next) {
        Account *account = link->data;
        charge(ledger, account);
        account->site_mark = (Usage){0};
        for (int i = 0; i < account->job->attempt.share_count; i++) {
            account->core_marks[i] = (Usage){0};
        }
    }
    ledger_settle_vms(ledger);
    for (int host = 0; host < ledger->fleet->host_count; host++) {
        charge_idle(ledger, host);
    }
    for (int site = 0; site < ledger->fleet->site_count; site++) {
        charge_peak(ledger, site);
    }
    meters_restart(&ledger->meters);
    ledger->settled_until = ledger->meters.now;
}

void ledger_coarsen(Ledger *ledger, Time period_s)
{
    ledger->period_s = period_s;
    ledger->joins_hosts = true;
}

void ledger_set_time(Ledger *ledger, Time now)
{
    Time period_s = ledger->period_s;
    for (Time end = time_floor(ledger->meters.now, period_s) + period_s; end <= now;
         end += period_s) {
        ledger->meters.now = end;
        ledger_settle(ledger);
    }
    ledger->meters.now = MAX(ledger->meters.now, now);
}

Time ledger_settled_until(const Ledger *ledger)
{
    return ledger->settled_until;
}

void ledger_set_asleep(Ledger *ledger, int host, bool asleep)
{
    meters_read_host(&ledger->meters, host)->asleep = asleep;
    meters_follow_load(&ledger->meters, host);
}

double ledger_host_power_w(const Ledger *ledger, int host)
{
    return ledger->meters.hosts[host].it_w;
}

double ledger_site_power_w(const Ledger *ledger, int site)
{
    return ledger->meters.site_it_w[site];
}

int ledger_job_cores(const Ledger *ledger, int host)
{
    return ledger->meters.hosts[host].busy_cores;
}

static void hold_cores(Ledger *ledger, const Account *account, int sign)
{
    const Attempt *attempt = &account->job->attempt;
    int task_cores = sign * job_task_cores(account->job);
    for (int i = 0; i < attempt->share_count; i++) {
        Share share = attempt->shares[i];
        HostMeter *host = meters_read_host(&ledger->meters, share.host);
        host->busy_cores += share.tasks * task_cores;
        host->scaled_cores += share.tasks * task_cores * account->dvfs_ratio;
        meters_follow_load(&ledger->meters, share.host);
    }
}

Account *ledger_open(Ledger *ledger, const Job *job)
{
    const Pool *pool = &ledger->fleet->pools[job->placement.pool];
    Account *account = g_malloc(sizeof(Account) + job->attempt.share_count * sizeof(Usage));
    *account = (Account){
        .job = job,
        .link.data = account,
        .dvfs_ratio = server_dvfs_ratio(pool->model, job->placement.frequency_ghz),
        .charged_until = ledger->meters.now,
        .billed_s = job_billed_s(ledger->fleet, job, ledger->meters.now),
    };
    hold_cores(ledger, account, 1);
    for (int i = 0; i < job->attempt.share_count; i++) {
        account->core_marks[i] = ledger->meters.hosts[job->attempt.shares[i].host].per_core;
    }
    account->site_mark = ledger->meters.sites[pool->site].per_watt;
    g_queue_push_tail_link(&ledger->accounts, &account->link);
    return account;
}

void ledger_close(Ledger *ledger, Account *account)
{
    charge(ledger, account);
    hold_cores(ledger, account, -1);
    g_queue_unlink(&ledger->accounts, &account->link);
    g_free(account);
}

void ledger_refund(Ledger *ledger, Account *account)
{
    const Fleet *fleet = ledger->fleet;
    const Job *job = account->job;
    double billed_s = job_billed_s(fleet, job, account->charged_until);
    if (attempt_command_end(&job->attempt) >= account->charged_until ||
        billed_s >= account->billed_s) {
        return;
    }
    LedgerEntry *entry =
        ledger_add_entry(ledger, job->attempt.shares->host, ledger->meters.now, &(Usage){0});
    entry->owner = OWNER_KIND_JOB;
    entry->job_id = job->id;
    Work work = {.billed_core_s =
                     (billed_s - account->billed_s) * job->spec.tasks * job->spec.cores_per_task *
                     sharing_project(fleet_sharing(fleet), job->spec.project)->rate_ratio};
    money_settle(fleet, &fleet->pools[job->placement.pool], &work, &entry->figures);
    account->billed_s = billed_s;
}

Ledger *ledger_new(const Fleet *fleet, Time now, GArray *entries)
{
    Ledger *ledger = g_new(Ledger, 1);
    *ledger =
        (Ledger){.fleet = fleet, .entries = entries, .settled_until = now, .period_s = HOUR_S};
    meters_init(&ledger->meters, fleet, now);
    ledger->holdings = g_new0(Holding, fleet->host_count);
    ledger->closed_vms = g_array_new(FALSE, FALSE, sizeof(LedgerEntry));
    ledger->settled_peaks = g_new0(PeakMeter, fleet->site_count);
    ledger->blanks = g_new0(LedgerEntry, fleet->site_count);
    for (int site = 0; site < fleet->site_count; site++) {
        ledger->blanks[site].synthetic = site_is_synthetic(&fleet->sites[site]);
    }
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    if (!ledger) {
        return;
    }
    for (GList *link; (link = g_queue_pop_head_link(&ledger->accounts)) ||
                      (link = g_queue_pop_head_link(&ledger->vm_accounts));) {
        g_free(link->data);
    }
    meters_clear(&ledger->meters);
    g_array_unref(ledger->closed_vms);
    g_free(ledger->settled_peaks);
    g_free(ledger->holdings);
    g_free(ledger->blanks);
    g_free(ledger);
}
