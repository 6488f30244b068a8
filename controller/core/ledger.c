#include "controller/core/ledger.h"

#include <math.h>

#include "controller/core/baseline.h"
#include "models/money.h"

#define ROUNDING_SLACK_J 1e-6

/* Energy with what it emitted and cost. A site's meter holds that of one IT watt since the last
 * settlement, so any constant load is charged by one subtraction. */
typedef struct {
    double it_j;
    double facility_j;
    double carbon_g;
    double cost;
} Usage;

typedef struct {
    Usage per_watt;
    Time read_at;
    bool estimated;
} SiteMeter;

typedef struct {
    int busy_cores;
    double core_w; /* above idle, of one core at the top frequency */
    double idle_w; /* what no job is charged for */
    Time awake_from;
    Time emptied_at; /* a host sleeps only once it has been empty for a moment */
    Usage mark;      /* the site's meter at the last change */
    Usage per_core;
    Usage idle; /* also collects the fractions of joules that entries leave out */
} HostMeter;

struct Account {
    const Job *job;
    GList link;
    double dvfs_ratio;
    Time charged_until;
    double billed_s;
    Usage site_mark;
    Usage core_marks[]; /* by share */
};

struct Ledger {
    const Fleet *fleet;
    GArray *entries;
    Time now;
    Time settled_until;
    SiteMeter *sites;
    HostMeter *hosts;
    GQueue accounts;
};

/* Adds `factor` times what a meter gained since `mark`. */
static void usage_add(Usage *sum, double factor, const Usage *meter, const Usage *mark)
{
    sum->it_j += factor * (meter->it_j - mark->it_j);
    sum->facility_j += factor * (meter->facility_j - mark->facility_j);
    sum->carbon_g += factor * (meter->carbon_g - mark->carbon_g);
    sum->cost += factor * (meter->cost - mark->cost);
}

static const Pool *pool_of(const Ledger *ledger, int host)
{
    return &ledger->fleet->pools[ledger->fleet->hosts[host].pool];
}

static const Usage *read_site(Ledger *ledger, int index)
{
    const Site *site = &ledger->fleet->sites[index];
    SiteMeter *meter = &ledger->sites[index];
    while (meter->read_at < ledger->now) {
        SeriesPoint carbon = series_at(site->carbon.series, meter->read_at);
        SeriesPoint price = series_at(site->price.series, meter->read_at);
        Time until = MIN(ledger->now, MIN(carbon.end, price.end));
        double seconds = (double)(until - meter->read_at);
        double kwh = seconds * site->pue / J_PER_KWH;
        meter->per_watt.it_j += seconds;
        meter->per_watt.facility_j += seconds * site->pue;
        meter->per_watt.carbon_g += kwh * carbon.value;
        meter->per_watt.cost += kwh * price.value / KWH_PER_MWH;
        meter->estimated |= carbon.estimated || price.estimated;
        meter->read_at = until;
    }
    return &meter->per_watt;
}

static void accrue(HostMeter *host, const Usage *site)
{
    usage_add(&host->per_core, host->core_w, site, &host->mark);
    usage_add(&host->idle, host->idle_w, site, &host->mark);
    host->mark = *site;
}

static void change_load(HostMeter *host, const Pool *pool, int cores)
{
    const ServerModel *model = pool->model;
    host->busy_cores += cores;
    if (host->busy_cores == 0) {
        host->core_w = 0;
        host->idle_w = pool->sleeps ? model->sleep_w : server_idle_w(model);
        return;
    }
    double load = (double)host->busy_cores / model->cores;
    host->core_w = (server_power_w(model, load) - server_idle_w(model)) / host->busy_cores;
    host->idle_w = MAX(0, server_idle_w(model) - host->busy_cores * pool_core_awake_w(pool));
}

static int64_t take_whole_joules(double *joules)
{
    int64_t whole = (int64_t)(*joules + ROUNDING_SLACK_J);
    *joules -= (double)whole;
    return whole;
}

/* Leaves the fractions of joules in `usage`. */
static LedgerEntry entry_from(const Ledger *ledger, int host, Time start, Usage *usage)
{
    const Pool *pool = pool_of(ledger, host);
    LedgerEntry entry = {
        .host = host,
        .start = start,
        .end = ledger->now,
        .source = pool->driver == DRIVER_SIMULATED ? SOURCE_SIMULATED : SOURCE_MODELLED,
        .synthetic = site_is_synthetic(&ledger->fleet->sites[pool->site]),
        .estimated = ledger->sites[pool->site].estimated,
        .figures = {.it_energy_j = take_whole_joules(&usage->it_j),
                    .energy_j = take_whole_joules(&usage->facility_j),
                    .carbon_g = usage->carbon_g,
                    .energy_cost = usage->cost},
    };
    usage->carbon_g = 0;
    usage->cost = 0;
    return entry;
}

/* The seconds of work at the top frequency that the attempt has done by `time`. */
static double billed_s(const Fleet *fleet, const Job *job, Time time)
{
    const Attempt *attempt = &job->attempt;
    if (attempt->started > time) {
        return 0;
    }
    Time ran_s = MIN(time, attempt->exited) - attempt->started;
    if (attempt->exited <= time && ran_s == job_stretched_s(fleet, job, job->spec.runtime_s)) {
        return job->spec.runtime_s;
    }
    /* Time is counted in whole seconds, and a command that ran at all is billed for one. */
    return MAX(job_unstretched_s(fleet, job, ran_s), attempt->exited <= time);
}

static void charge(Ledger *ledger, Account *account)
{
    const Fleet *fleet = ledger->fleet;
    const Job *job = account->job;
    const Pool *pool = &fleet->pools[job->placement.pool];
    double held_s = (double)(ledger->now - account->charged_until);
    double newly_billed_s = billed_s(fleet, job, ledger->now) - account->billed_s;
    if (held_s == 0 && newly_billed_s == 0) {
        return;
    }
    const Usage *site = read_site(ledger, pool->site);
    Baseline baseline = baseline_of(fleet, job, account->charged_until, ledger->now);
    for (int i = 0; i < job->attempt.share_count; i++) {
        const Share *share = &job->attempt.shares[i];
        HostMeter *host = &ledger->hosts[share->host];
        int cores = share->tasks * job->spec.cores_per_task;
        Usage usage = {0};
        accrue(host, site);
        usage_add(&usage, cores * account->dvfs_ratio, &host->per_core, &account->core_marks[i]);
        usage_add(&usage, cores * pool_core_awake_w(pool), site, &account->site_mark);
        account->core_marks[i] = host->per_core;
        double it_j = usage.it_j;
        LedgerEntry entry = entry_from(ledger, share->host, account->charged_until, &usage);
        usage_add(&host->idle, 1, &usage, &(Usage){0});
        entry.owner = OWNER_KIND_JOB;
        entry.job_id = job->id;
        money_settle(fleet, pool, &(Work){cores * newly_billed_s, cores * held_s}, &entry.figures);
        baseline_compare(&baseline, cores, it_j, &entry.figures);
        g_array_append_val(ledger->entries, entry);
    }
    account->site_mark = *site;
    account->charged_until = ledger->now;
    account->billed_s += newly_billed_s;
}

static void charge_idle(Ledger *ledger, int index)
{
    const Pool *pool = pool_of(ledger, index);
    HostMeter *host = &ledger->hosts[index];
    accrue(host, read_site(ledger, pool->site));
    if (host->idle.it_j + ROUNDING_SLACK_J >= 1) {
        LedgerEntry entry = entry_from(ledger, index, ledger->settled_until, &host->idle);
        money_settle(ledger->fleet, pool, &(Work){0}, &entry.figures);
        g_array_append_val(ledger->entries, entry);
    }
    host->mark = host->per_core = (Usage){0};
}

/* Meters start again from zero, which keeps their differences precise. */
void ledger_settle(Ledger *ledger)
{
    if (ledger->settled_until == ledger->now) {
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
    for (int host = 0; host < ledger->fleet->host_count; host++) {
        charge_idle(ledger, host);
    }
    for (int site = 0; site < ledger->fleet->site_count; site++) {
        ledger->sites[site] = (SiteMeter){.read_at = ledger->now};
    }
    ledger->settled_until = ledger->now;
}

void ledger_set_time(Ledger *ledger, Time now)
{
    for (Time hour = time_floor(ledger->now, HOUR_S) + HOUR_S; hour <= now; hour += HOUR_S) {
        ledger->now = hour;
        ledger_settle(ledger);
    }
    ledger->now = MAX(ledger->now, now);
}

Time ledger_settled_until(const Ledger *ledger)
{
    return ledger->settled_until;
}

Time ledger_hosts_ready(const Ledger *ledger, const Job *job)
{
    const Pool *pool = &ledger->fleet->pools[job->placement.pool];
    Time ready = ledger->now;
    for (int i = 0; pool->sleeps && i < job->attempt.share_count; i++) {
        const HostMeter *host = &ledger->hosts[job->attempt.shares[i].host];
        bool is_awake = host->busy_cores > 0 || host->emptied_at == ledger->now;
        ready = MAX(ready, is_awake ? host->awake_from : ledger->now + pool->model->wake_s);
    }
    return ready;
}

Account *ledger_open(Ledger *ledger, const Job *job)
{
    const Pool *pool = &ledger->fleet->pools[job->placement.pool];
    Account *account = g_malloc(sizeof(Account) + job->attempt.share_count * sizeof(Usage));
    *account = (Account){
        .job = job,
        .link.data = account,
        .dvfs_ratio = server_dvfs_ratio(pool->model, job->placement.frequency_ghz),
        .charged_until = ledger->now,
        .billed_s = billed_s(ledger->fleet, job, ledger->now),
        .site_mark = *read_site(ledger, pool->site),
    };
    for (int i = 0; i < job->attempt.share_count; i++) {
        const Share *share = &job->attempt.shares[i];
        HostMeter *host = &ledger->hosts[share->host];
        accrue(host, &account->site_mark);
        account->core_marks[i] = host->per_core;
        host->awake_from = host->busy_cores > 0 ? host->awake_from : job->attempt.ready;
        change_load(host, pool, share->tasks * job->spec.cores_per_task);
    }
    g_queue_push_tail_link(&ledger->accounts, &account->link);
    return account;
}

void ledger_close(Ledger *ledger, Account *account)
{
    const Job *job = account->job;
    const Pool *pool = &ledger->fleet->pools[job->placement.pool];
    charge(ledger, account);
    for (int i = 0; i < job->attempt.share_count; i++) {
        const Share *share = &job->attempt.shares[i];
        HostMeter *host = &ledger->hosts[share->host];
        change_load(host, pool, -share->tasks * job->spec.cores_per_task);
        host->emptied_at = ledger->now;
    }
    g_queue_unlink(&ledger->accounts, &account->link);
    g_free(account);
}

Ledger *ledger_new(const Fleet *fleet, Time now, GArray *entries)
{
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){
        .fleet = fleet,
        .entries = entries,
        .now = now,
        .settled_until = now,
        .sites = g_new0(SiteMeter, fleet->site_count),
        .hosts = g_new0(HostMeter, fleet->host_count),
    };
    for (int site = 0; site < fleet->site_count; site++) {
        ledger->sites[site].read_at = now;
    }
    for (int host = 0; host < fleet->host_count; host++) {
        change_load(&ledger->hosts[host], pool_of(ledger, host), 0);
    }
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    if (!ledger) {
        return;
    }
    for (GList *link; (link = g_queue_pop_head_link(&ledger->accounts));) {
        g_free(link->data);
    }
    g_free(ledger->sites);
    g_free(ledger->hosts);
    g_free(ledger);
}
