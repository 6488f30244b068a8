#include "controller/daemon/metering_private.h"

#include <math.h>

#include "controller/metering/move_watch.h"

/* Nothing announces a report, which would cost a turn of the core for each. */
#define BUSY_POLL_S 1
#define QUIET_POLL_S 2

static MeteredHost *find_host(Metering *metering, int index)
{
    MeteredHost **host = &metering->hosts[index];
    if (!*host) {
        *host = g_new(MeteredHost, 1);
        **host = (MeteredHost){
            .index = index,
            .status = {TIME_NEVER, NAN, false, NULL, TIME_NEVER, NAN, NAN, NAN},
            .package_w = NAN,
            .trusted_until = TIME_NEVER,
        };
        metering->has_hosts = true;
    }
    return *host;
}

void metering_touch(Metering *metering, MeteredHost *host)
{
    if (!host->is_unsaved) {
        host->is_unsaved = true;
        g_ptr_array_add(metering->unsaved, host);
    }
}

static void await_ledger(Metering *metering, MeteredHost *host)
{
    if (!host->waiting.data && host->account.periods.length > 0) {
        host->waiting.data = host;
        g_queue_push_tail_link(&metering->waiting, &host->waiting);
    }
}

static void tell_ability(const Metering *metering, const MeteredHost *host)
{
    core_handle(metering->core, &(Event){.kind = EVENT_HOST_FREQUENCY,
                                         .host = host->index,
                                         .failed = !host->status.sets_frequency});
}

static bool restore_hosts(Metering *metering, GError **error)
{
    g_autoptr(PGresult) rows = host_meters_read(metering->database, error);
    FOR_EACH_ROW (row, rows) {
        int index = fleet_find_host(metering->fleet, row_text(row, "name"));
        if (index == NO_INDEX ||
            fleet_pool_of(metering->fleet, index)->driver == DRIVER_SIMULATED) {
            continue;
        }
        MeteredHost *host = find_host(metering, index);
        json_auto_t *account = row_json(row, "account");
        host->status = row_host_meter(row);
        host->trusted_until = metering->now + ORDERS_VALID_S;
        if (!host_account_from_json(account, &host->account, error)) {
            return false;
        }
        if (!isnan(host->status.package_limit_w)) {
            /* Its limit stands until all the site's hosts have had time to report. */
            metering->limits_due[fleet_pool_of(metering->fleet, index)->site] = host->trusted_until;
        }
        await_ledger(metering, host);
        tell_ability(metering, host);
    }
    return rows != NULL;
}

Metering *metering_new(const Fleet *fleet, Database *database, Core *core, GError **error)
{
    Metering *metering = g_new(Metering, 1);
    *metering = (Metering){
        .fleet = fleet,
        .database = database,
        .core = core,
        .now = wall_clock(),
        .due = TIME_NEVER,
        .hosts = g_new0(MeteredHost *, fleet->host_count),
        .unsaved = g_ptr_array_new(),
        .learners = g_new(Learner, fleet->model_count),
        .moves = g_array_new(FALSE, FALSE, sizeof(MoveWatch)),
        .limits_due = g_new0(Time, fleet->site_count),
    };
    for (int i = 0; i < fleet->model_count; i++) {
        learner_init(&metering->learners[i], &fleet->models[i]);
    }
    for (int i = 0; i < fleet->pool_count; i++) {
        metering->due = fleet->pools[i].driver == DRIVER_SIMULATED ? metering->due : 0;
    }
    if (!restore_hosts(metering, error) || !metering_restore_models(metering, error)) {
        g_clear_pointer(&metering, metering_free);
    }
    return metering;
}

void metering_free(Metering *metering)
{
    for (int i = 0; i < metering->fleet->host_count; i++) {
        if (metering->hosts[i]) {
            host_account_clear(&metering->hosts[i]->account);
            g_free(metering->hosts[i]->status.findings);
            g_free(metering->hosts[i]);
        }
    }
    for (int i = 0; i < metering->fleet->model_count; i++) {
        learner_clear(&metering->learners[i]);
    }
    g_free(metering->hosts);
    g_ptr_array_unref(metering->unsaved);
    g_free(metering->learners);
    g_array_unref(metering->moves);
    g_free(metering->limits_due);
    g_free(metering);
}

static void set_ability(Metering *metering, MeteredHost *host, bool sets_frequency)
{
    if (host->status.sets_frequency != sets_frequency) {
        host->status.sets_frequency = sets_frequency;
        tell_ability(metering, host);
        metering_touch(metering, host);
    }
}

static char *findings_in(const json_t *report)
{
    json_auto_t *findings =
        json_pack("{sO* sO* sO*}", "abilities", json_object_get(report, "abilities"), "leases",
                  json_object_get(report, "leases"), "package_limit_w",
                  json_object_get(report, "package_limit_w"));
    return json_to_text(findings);
}

static void hear_agent(Metering *metering, MeteredHost *host, const HostReport *report,
                       Time received)
{
    host->status.agent_heard = received;
    host->status.clock_skew_s = (double)host_report_skew_s(report, received);
    host->takes_limit = host_report_shows(report, ABILITY_POWER_LIMIT);
    host->trusted_until = metering->now + ORDERS_VALID_S;
    set_ability(metering, host, host_report_shows(report, ABILITY_CPUFREQ));
    for (guint i = 0; i < report->leases->len; i++) {
        const LeaseStatus *lease = &g_array_index(report->leases, LeaseStatus, i);
        if (lease->state == LEASE_REFUSED || lease->state == LEASE_FAILED) {
            core_handle(metering->core, &(Event){.kind = EVENT_LEASE_LOST,
                                                 .host = host->index,
                                                 .job_id = g_ascii_strtoll(lease->job, NULL, 10)});
        }
    }
}

static void count_reading(Metering *metering, MeteredHost *host, const HostReading *reading)
{
    Learner *learner = metering_learner(metering, host->index);
    Energy total = learner_observe(learner, &host->steadiness, reading);
    host_account_add(&host->account, reading, total, learner->model, metering->settled_until);
    metering_watch_moves(metering, host->index, reading, total);
    host->status.read_until = reading->end;
    host->status.power_w = (double)total.energy_j / reading->duration_s;
    host->status.measured_share = (double)total.measured_j / (double)total.energy_j;
    host->package_w = reading->package_j / reading->duration_s;
}

/* The API has checked it, but perhaps against another fleet or in another version. */
static void take_report(Metering *metering, Row row)
{
    const char *name = row_text(row, "host");
    int index = fleet_find_host(metering->fleet, name);
    json_auto_t *json = row_json(row, "body");
    g_autoptr(GError) error = NULL;
    g_autoptr(HostReport) report = host_report_from_json(json, &error);
    if (!report || index == NO_INDEX ||
        fleet_pool_of(metering->fleet, index)->driver == DRIVER_SIMULATED) {
        g_warning("a report of %s is left out: %s", name,
                  error ? error->message : "it is no longer a real host of the fleet");
        return;
    }
    MeteredHost *host = find_host(metering, index);
    Time received = row_time(row, "received");
    if (report->stream) {
        hear_agent(metering, host, report, received);
        g_free(host->status.findings);
        host->status.findings = findings_in(json);
    }
    g_autoptr(GPtrArray) readings = intake_take(&host->account.intake, report, received);
    for (guint i = 0; i < readings->len; i++) {
        count_reading(metering, host, readings->pdata[i]);
    }
    await_ledger(metering, host);
    metering_touch(metering, host);
}

/* By now a silent agent has given the host its own settings back. One that sleeps will return. */
static void distrust_silent_agents(Metering *metering)
{
    for (int i = 0; metering->has_hosts && i < metering->fleet->host_count; i++) {
        MeteredHost *host = metering->hosts[i];
        if (!host) {
            continue;
        }
        if (core_host_is_off(metering->core, i)) {
            host->trusted_until = metering->now + ORDERS_VALID_S;
        } else if (metering->now >= host->trusted_until) {
            host->trusted_until = TIME_NEVER;
            host->takes_limit = false;
            set_ability(metering, host, false);
        }
    }
}

static bool save_hosts(Metering *metering, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (guint i = 0; i < metering->unsaved->len; i++) {
        MeteredHost *host = metering->unsaved->pdata[i];
        json_auto_t *account = host_account_to_json(&host->account);
        host_meters_add(batch, metering->fleet->hosts[host->index].name, &host->status, account);
        host->is_unsaved = false;
    }
    g_ptr_array_set_size(metering->unsaved, 0);
    return host_meters_save(metering->database, batch, error);
}

bool metering_advance(Metering *metering, Time now, Time settled_until, GError **error)
{
    if (now < metering->due) {
        return true;
    }
    metering->now = now;
    metering->settled_until = settled_until;
    g_autoptr(PGresult) reports =
        database_begin(metering->database, error) ? reports_take(metering->database, error) : NULL;
    if (!reports) {
        return false;
    }
    bool more = false;
    FOR_EACH_ROW (row, reports) {
        take_report(metering, row);
        more = row_bool(row, "more");
    }
    if (!more) {
        distrust_silent_agents(metering);
        metering_review_limits(metering);
    }
    bool stored = metering_post_periods(metering, &more, error) && save_hosts(metering, error) &&
                  metering_review_models(metering, error) &&
                  database_commit(metering->database, error);
    metering->due = now + (more ? 0 : metering->has_hosts ? BUSY_POLL_S : QUIET_POLL_S);
    return stored;
}

Time metering_due(const Metering *metering)
{
    return metering->due;
}

bool metering_awaits_settling(const Metering *metering)
{
    return metering->waiting.length > 0;
}
