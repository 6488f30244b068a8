#include "datacenter/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "datacenter/agent/backlog.h"
#include "datacenter/agent/leases.h"
#include "datacenter/agent/power_limit.h"
#include "datacenter/agent/sampler.h"
#include "datacenter/process/process.h"

#define PRIVATE_DIRECTORY 0700
#define FAREWELL_S 1 /* for the last report; what is not taken by then waits on disk */

typedef struct {
    const AgentSettings *settings;
    int lock;
    Journal *lease_journal;
    Sampler *sampler;
    Leases *leases;
    PowerLimit limit;
    Backlog *backlog;
    char *url;
    HttpPeer *controller;
    bool report_due;
    bool stopping;
    double orders_expire_s;
    int term; /* of the orders in force; it lapses with them, since a restore sets terms back */
    char *trouble; /* why the last report failed; NULL if it did not */
} Agent;

static void agent_clear(Agent *agent)
{
    http_peer_free(agent->controller);
    leases_free(agent->leases);
    journal_free(agent->lease_journal);
    journal_free(agent->limit.journal);
    backlog_free(agent->backlog);
    sampler_free(agent->sampler);
    g_free(agent->limit.failure);
    g_free(agent->url);
    g_free(agent->trouble);
    if (agent->lock >= 0) {
        close(agent->lock);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Agent, agent_clear)

static void obey(Agent *agent, const HostOrders *orders)
{
    agent->term = orders->term;
    agent->report_due |= leases_order(agent->leases, orders->leases);
    agent->report_due |= power_limit_order(&agent->limit, orders->package_limit_w);
}

static void withdraw(Agent *agent)
{
    g_autoptr(HostOrders) nothing = host_orders_new();
    obey(agent, nothing);
    agent->orders_expire_s = INFINITY;
}

static HostOrders *read_orders(const Agent *agent, const json_t *body, GError **error)
{
    g_autoptr(HostOrders) orders = host_orders_from_json(body, error);
    if (orders && orders->term < agent->term) {
        fail(error, ERROR_CONFLICT, "its orders are of term %d, and term %d has begun",
             orders->term, agent->term);
        return NULL;
    }
    return g_steal_pointer(&orders);
}

static void on_reply(void *data, const json_t *body, const GError *failure)
{
    Agent *agent = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(HostOrders) orders = body ? read_orders(agent, body, &error) : NULL;
    const GError *cause = failure ? failure : error;
    const char *trouble = cause ? cause->message : NULL;
    if (g_strcmp0(trouble, agent->trouble) != 0) {
        if (trouble) {
            g_warning("cannot report to %s: %s", agent->url, trouble);
        } else {
            g_message("reporting again");
        }
        g_free(agent->trouble);
        agent->trouble = g_strdup(trouble);
    }
    if (orders) {
        backlog_acknowledge(agent->backlog);
        agent->report_due |= !backlog_is_empty(agent->backlog);
        if (!agent->stopping) {
            agent->orders_expire_s = uptime_s() + orders->valid_s;
            obey(agent, orders);
        }
    }
}

static void report_if_due(Agent *agent)
{
    if (!agent->report_due || http_is_busy(agent->controller)) {
        return;
    }
    agent->report_due = false;
    g_autoptr(HostReport) report = host_report_new();
    sampler_describe(agent->sampler, report);
    leases_describe(agent->leases, report);
    power_limit_describe(&agent->limit, report);
    backlog_fill(agent->backlog, report);
    report->clock = clock_now();
    json_auto_t *json = host_report_to_json(report);
    http_send(agent->controller, NULL, json);
}

static void close_reading(Agent *agent)
{
    g_autoptr(HostReading) reading = sampler_take_reading(agent->sampler);
    if (reading) {
        backlog_add(agent->backlog, reading);
    }
    agent->report_due = true;
}

/* A new guest is reported at once, and that is how its lease arrives while it boots. */
static void tick(Agent *agent)
{
    const AgentSettings *settings = agent->settings;
    bool guests_changed = sampler_sample(agent->sampler);
    if (uptime_s() >= agent->orders_expire_s) {
        g_warning("the controller is silent, so the host has its own settings back");
        withdraw(agent);
    }
    agent->report_due |=
        leases_watch(agent->leases, guests_changed, power_limit_is_in_force(&agent->limit)) ||
        guests_changed;
    if (agent->sampler->sum->duration_s >= settings->report_s - settings->sample_s / 2) {
        close_reading(agent);
        redfish_poll(agent->sampler->redfish);
    }
}

/* Restores what a killed agent left before anything else can fail. */
static bool open_state(Agent *agent, GError **error)
{
    const char *state = agent->settings->state;
    if (g_mkdir_with_parents(state, PRIVATE_DIRECTORY) == 0) {
        agent->lock = open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    if (agent->lock < 0) {
        return fail(error, ERROR_INPUT, "cannot use %s for --state: %s", state, g_strerror(errno));
    }
    if (flock(agent->lock, LOCK_EX | LOCK_NB) != 0) {
        return fail(error, ERROR_CONFLICT, "another agent is using %s", state);
    }
    g_autofree char *leases = g_build_filename(state, "leases.json", NULL);
    g_autofree char *limits = g_build_filename(state, "limits.json", NULL);
    g_autofree char *readings = g_build_filename(state, "readings", NULL);
    agent->lease_journal = journal_open(leases, error);
    agent->limit.journal = agent->lease_journal ? journal_open(limits, error) : NULL;
    agent->backlog =
        agent->limit.journal ? backlog_open(readings, agent->settings->backlog, error) : NULL;
    return agent->backlog != NULL;
}

static bool start(Agent *agent, GError **error)
{
    const AgentSettings *settings = agent->settings;
    agent->sampler = open_state(agent, error) ? sampler_new(&settings->redfish, error) : NULL;
    if (!agent->sampler) {
        return false;
    }
    agent->leases = leases_new(agent->sampler->cpus, agent->sampler->guests, agent->lease_journal);
    agent->limit.rapl = agent->sampler->rapl;
    agent->limit.allowed = settings->allow_power_limit;
    agent->url =
        g_build_path("/", settings->controller, "v1/hosts", settings->host, "reports", NULL);
    HttpSettings http = {agent->url, settings->token_file, false, settings->ca_file, on_reply,
                         agent};
    agent->controller = http_peer_new(agent->sampler->client, &http, error);
    return agent->controller != NULL;
}

static void stop(Agent *agent)
{
    withdraw(agent);
    agent->stopping = true;
    close_reading(agent);
    double until_s = uptime_s() + FAREWELL_S;
    while ((agent->report_due || http_is_busy(agent->controller)) && uptime_s() < until_s) {
        report_if_due(agent);
        http_wait(agent->sampler->client, until_s, -1);
    }
}

bool agent_run(const AgentSettings *settings, GError **error)
{
    int signals = process_watch_signals();
    g_auto(Agent) agent = {
        .settings = settings, .lock = -1, .report_due = true, .orders_expire_s = INFINITY};
    if (!start(&agent, error)) {
        close(signals);
        return false;
    }
    g_message("reporting to %s", agent.url);
    do {
        if (uptime_s() >= agent.sampler->sampled_s + settings->sample_s) {
            tick(&agent);
        }
        report_if_due(&agent);
    } while (
        !http_wait(agent.sampler->client, agent.sampler->sampled_s + settings->sample_s, signals));
    stop(&agent);
    close(signals);
    return true;
}
