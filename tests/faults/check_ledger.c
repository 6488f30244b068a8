/* The ledger against a second account, which is kept from the stored states alone. */
#include <math.h>

#include "models/sharing.h"
#include "tests/faults/trial.h"

/* Entries hold whole joules, and the fractions are carried on. */
#define ROUNDING_J 3

static double peak_w(const ServerModel *model)
{
    return server_power_w(model, 1);
}

/* After a restart, a job that has exited is charged only until then. */
static double jobs_power_w(const Trial *trial, int host, bool is_least)
{
    const ServerModel *model = fleet_pool_of(trial->fleet, host)->model;
    double scaled_cores = 0;
    for (int id = 1; id <= trial->store.job_count; id++) {
        const JobRow *row = &trial->store.jobs[id];
        if (row->state != JOB_RUNNING || (is_least && row->attempt.outcome == OUTCOME_EXITED &&
                                          row->attempt.launched <= trial->restarted)) {
            continue;
        }
        int tasks[HOST_LIMIT];
        tasks_of(row->attempt.shares, row->attempt.share_count, tasks);
        if (tasks[host] == 0 && row->course) {
            tasks_of(row->course->origin, row->course->origin_count, tasks);
        }
        scaled_cores += tasks[host] * row_task_cores(trial, id) *
                        server_dvfs_ratio(model, row->placement.frequency_ghz);
    }
    return scaled_cores * (peak_w(model) - server_idle_w(model)) / model->cores;
}

static double host_power_w(const Trial *trial, int host, bool is_least)
{
    const ServerModel *model = fleet_pool_of(trial->fleet, host)->model;
    double jobs_w = jobs_power_w(trial, host, is_least);
    bool is_asleep = trial->store.hosts[host].power == POWER_ASLEEP;
    return is_asleep && jobs_w == 0 ? model->sleep_w : server_idle_w(model) + jobs_w;
}

/* One that the API has cancelled may hold its cores for a moment more, unseen by the store. */
static bool has_withdrawn_job(const Trial *trial)
{
    for (int id = 1; id <= trial->store.job_count; id++) {
        if (trial->store.jobs[id].state == JOB_CANCELLED && core_holds_job(trial, id)) {
            return true;
        }
    }
    return false;
}

void check_ledger_until(Trial *trial, Time time)
{
    Books *books = &trial->books;
    double seconds = (double)MAX(time - books->counted_until, 0);
    books->counted_until = MAX(books->counted_until, time);
    Hosts vm_hosts = 0;
    for (int vm = 0; vm < trial->vm_count; vm++) {
        vm_hosts |= trial->store.vm_hosts[vm];
    }
    bool is_unsure = has_withdrawn_job(trial);
    for (int host = 0; seconds > 0 && host < trial->fleet->host_count; host++) {
        const ServerModel *model = fleet_pool_of(trial->fleet, host)->model;
        bool has_vms = vm_hosts & 1U << host;
        books->least_j[host] += seconds * host_power_w(trial, host, true);
        books->most_j[host] +=
            seconds * (has_vms || is_unsure ? peak_w(model) : host_power_w(trial, host, false));
    }
}

static void check_balance(Trial *trial, Time until)
{
    Books *books = &trial->books;
    double seconds = (double)(until - books->since);
    FOR_EACH_HOST(host, trial)
    {
        const ServerModel *model = fleet_pool_of(trial->fleet, host)->model;
        if (books->replayed_s >= 0) {
            books->least_j[host] = seconds * model->sleep_w;
            books->most_j[host] =
                seconds * peak_w(model) + (double)books->replayed_s * server_idle_w(model);
        }
        REQUIRE(trial,
                books->booked_j[host] >= books->least_j[host] - ROUNDING_J &&
                    books->booked_j[host] <= books->most_j[host] + ROUNDING_J,
                "ledger: %s is booked %.0f J in %.0f s, but drew from %.0f to %.0f J",
                host_name(trial, host), books->booked_j[host], seconds, books->least_j[host],
                books->most_j[host]);
        books->booked_j[host] = books->least_j[host] = books->most_j[host] = 0;
    }
    books->since = until;
    books->replayed_s = -1;
}

static Time *charged_until(Trial *trial, const LedgerEntry *entry)
{
    Books *books = &trial->books;
    if (entry->owner == OWNER_KIND_VM) {
        return &books->vm_until[web_vm_index(trial, entry->vm.text)];
    }
    return entry->owner == OWNER_KIND_JOB ? &books->job_until[entry->job_id][entry->host]
                                          : &books->idle_until[entry->host];
}

static void note_job_entry(Books *books, const LedgerEntry *entry)
{
    books->revenue[entry->job_id] += entry->figures.revenue;
    if (time_floor(entry->start, DAY_S) > books->day) {
        books->day = time_floor(entry->start, DAY_S);
        memset(books->core_hours, 0, sizeof books->core_hours);
        memset(books->earlier_core_hours, 0, sizeof books->core_hours);
    }
    if (entry->start >= books->day) {
        books->core_hours[entry->job_id] +=
            entry->figures.operating_cost / OPERATING_COST_PER_CORE_HOUR;
    }
}

/* After a move, a job may have several shares of one host, and an entry for each. */
static bool is_further_share(const LedgerEntry *first, const LedgerEntry *entry)
{
    for (const LedgerEntry *other = first; entry->job_id && other < entry; other++) {
        if (other->job_id == entry->job_id && other->host == entry->host &&
            other->start == entry->start && other->end == entry->end) {
            return true;
        }
    }
    return false;
}

static void check_entry(Trial *trial, const LedgerEntry *first, const LedgerEntry *entry)
{
    const Figures *figures = &entry->figures;
    const char *owner = owner_kind_names[entry->owner];
    REQUIRE(trial,
            entry->start <= entry->end && entry->end <= time_floor(entry->start, HOUR_S) + HOUR_S &&
                figures->it_energy_j >= 0 &&
                figures->energy_j + ROUNDING_J >= figures->it_energy_j &&
                isfinite(figures_profit(figures, figures)) && figures->carbon_g > -1e-3 &&
                isfinite(figures->carbon_saved_g),
            "ledger: an entry for %s %" PRId64 " on %s is unsound, with %" PRId64 " J", owner,
            entry->job_id, host_name(trial, entry->host), figures->it_energy_j);
    if (entry->owner == OWNER_KIND_JOB) {
        note_job_entry(&trial->books, entry);
    }
    /* A move's energy is on top of its hosts' power curves. */
    if (entry->owner != OWNER_KIND_MIGRATION && entry->end > entry->start) {
        Time *until = charged_until(trial, entry);
        REQUIRE(trial, entry->start >= *until || is_further_share(first, entry),
                "ledger: %s %" PRId64 " is charged twice for %" PRId64 " s on %s", owner,
                entry->job_id, *until - entry->start, host_name(trial, entry->host));
        *until = entry->end;
        trial->books.booked_j[entry->host] += (double)figures->it_energy_j;
    }
}

void check_entries(Trial *trial, const CoreOutput *output)
{
    memcpy(trial->books.earlier_core_hours, trial->books.core_hours,
           sizeof trial->books.core_hours);
    REQUIRE(trial, output->settled_until <= trial->core_time, "ledger: it is ahead of the core");
    const LedgerEntry *entries = (const LedgerEntry *)output->entries->data;
    for (guint i = 0; i < output->entries->len; i++) {
        check_entry(trial, entries, &entries[i]);
    }
    if (output->settled_until == trial->books.counted_until &&
        output->settled_until > trial->books.since) {
        check_balance(trial, output->settled_until);
    }
}

/* Work that is done twice is billed once. */
void check_bill(const Trial *trial, int64_t id)
{
    const JobSpec *spec = &trial->jobs[id].spec;
    double ratio = sharing_project(fleet_sharing(trial->fleet), spec->project)->rate_ratio;
    double billed_s =
        trial->books.revenue[id] * HOUR_S / (ratio * spec->tasks * spec->cores_per_task * TOP_GHZ);
    double work_s = 0;
    double doubt_s = ROUNDING_S;
    for (guint i = 0; i < trial->runs->len; i++) {
        const Run *run = trial->runs->pdata[i];
        work_s = run->job->id == id ? MAX(work_s, run->work_s) : work_s;
        doubt_s += run->job->id == id ? run->doubt_s : 0;
    }
    bool is_owed = trial->store.jobs[id].state == JOB_SUCCEEDED;
    REQUIRE(trial,
            billed_s <= work_s + doubt_s &&
                (!is_owed || billed_s >= trial->jobs[id].actual_s - doubt_s),
            "work: job %" PRId64 " did %.0f s, but is billed %.0f s", id, work_s, billed_s);
}
