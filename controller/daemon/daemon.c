#include "controller/daemon/daemon.h"

#include <malloc.h>
#include <poll.h>

#include "controller/daemon/leader.h"
#include "controller/world/poller.h"
#include "sql/calls.h"
#include "sql/installation.h"
#include "sql/schema.h"

#define RETRY_MS 500

struct Daemon {
    World *world;
    Fleet *fleet; /* the last that the leader was given */
    Time next_refresh;
    Time next_trim;
    Cluster *cluster;
    Lease *lease;
    Database *database; /* in the lease's term while it leads */
    Poller *poller;     /* while it leads */
    Leader *leader;     /* NULL while another controller leads, or the database is lost */
    char *trouble;      /* the last that was reported, until leading works again */
};

static void stop_leading(Daemon *daemon)
{
    g_clear_pointer(&daemon->leader, leader_free);
    g_clear_pointer(&daemon->poller, poller_free);
    g_clear_pointer(&daemon->fleet, fleet_free);
}

static bool start_leading(Daemon *daemon, GError **error)
{
    daemon->fleet = world_fleet(daemon->world);
    daemon->leader = leader_new(daemon->fleet, daemon->database, daemon->lease, error);
    daemon->poller = daemon->leader ? poller_new(daemon->fleet->base, daemon->database) : NULL;
    daemon->next_trim = 0;
    return daemon->leader != NULL;
}

/* Another base has other indices, so all that the leader holds is built again from the database, as
 * after a restart. Once a host has left, the old core must not have another turn. */
static bool follow_world(Daemon *daemon, bool has_finished, GError **error)
{
    daemon->next_refresh = wall_clock() + HOUR_S;
    if (!world_refresh(daemon->world, daemon->database, error)) {
        return false;
    }
    g_autoptr(Fleet) latest = world_fleet(daemon->world);
    if (latest->base != daemon->fleet->base) {
        if (!has_finished && !leader_finish(daemon->leader, error)) {
            return false;
        }
        stop_leading(daemon);
        return start_leading(daemon, error);
    }
    if (latest != daemon->fleet) {
        leader_follow(daemon->leader, latest);
        fleet_free(daemon->fleet);
        daemon->fleet = g_steal_pointer(&latest);
    }
    return true;
}

static bool hear_world(Daemon *daemon, GError **error)
{
    if (!leader_take_world_notice(daemon->leader) && wall_clock() < daemon->next_refresh) {
        return true;
    }
    g_autoptr(GArray) calls = calls_take_for_fleet(daemon->database, error);
    return calls &&
           (calls->len == 0 || (leader_finish(daemon->leader, error) &&
                                world_answer(daemon->world, daemon->database, calls, error))) &&
           follow_world(daemon, calls->len > 0, error);
}

static bool try_to_lead(Daemon *daemon, GError **error)
{
    int64_t term;
    if (!lease_take(daemon->lease, &term, error)) {
        return false;
    }
    Database *database = daemon->database;
    if (!term) {
        return database_connect(database, error) && world_refresh(daemon->world, database, error);
    }
    database_set_term(database, term);
    /* A newer controller may have migrated the database while this one waited. */
    return database_connect(database, error) && schema_migrate(database, error) &&
           installation_notice_restore(database, error) &&
           world_refresh(daemon->world, database, error) && start_leading(daemon, error);
}

Daemon *daemon_new(World *world, const char *database_url, Cluster *cluster, GError **error)
{
    g_autoptr(Daemon) daemon = g_new0(Daemon, 1);
    daemon->world = world;
    daemon->cluster = cluster;
    daemon->lease = lease_new(database_url);
    daemon->database = database_new(database_url);
    if (!try_to_lead(daemon, error)) {
        return NULL;
    }
    if (!daemon->leader) {
        daemon->trouble = g_strdup("another controller leads");
        g_message("%s; this one serves the API and stands by", daemon->trouble);
    }
    return g_steal_pointer(&daemon);
}

void daemon_free(Daemon *daemon)
{
    stop_leading(daemon);
    database_free(daemon->database);
    lease_free(daemon->lease);
    g_free(daemon->trouble);
    g_free(daemon);
}

static void report(Daemon *daemon, const GError *error)
{
    if (g_strcmp0(daemon->trouble, error->message) != 0) {
        g_warning("%s; trying again", error->message);
        g_free(daemon->trouble);
        daemon->trouble = g_strdup(error->message);
    }
}

static void step_down(Daemon *daemon, const GError *cause)
{
    report(daemon, cause);
    lease_release(daemon->lease);
    g_clear_pointer(&daemon->leader, leader_free);
    database_set_term(daemon->database, 0); /* before the poller, which may wait for its locks */
    stop_leading(daemon);
    if (daemon->cluster) {
        cluster_revive(daemon->cluster, NULL); /* if it fails, so does the next connection */
    }
}

static bool work(Daemon *daemon, GError **error)
{
    if (!daemon->leader && !try_to_lead(daemon, error)) {
        return false;
    }
    /* The world goes first, so that a job is placed by the values that were delivered before it. */
    if (daemon->leader &&
        !(lease_check(daemon->lease, error) && leader_listen(daemon->leader, error) &&
          hear_world(daemon, error) && leader_turn(daemon->leader, error))) {
        return false;
    }
    if (daemon->leader && daemon->trouble) {
        g_message("leading now");
        g_clear_pointer(&daemon->trouble, g_free);
    }
    return true;
}

static bool is_readable(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) > 0;
}

/* What a burst of jobs or the building of the core has freed would stay resident between the parts
 * that are still in use. */
static void give_back_memory(Daemon *daemon)
{
    Time now = wall_clock();
    if (now >= daemon->next_trim) {
        malloc_trim(0);
        daemon->next_trim = now + MINUTE_S;
    }
}

void daemon_run(Daemon *daemon, int signal_fd)
{
    do {
        g_autoptr(GError) error = NULL;
        if (!work(daemon, &error)) {
            step_down(daemon, error);
        }
        give_back_memory(daemon);
        if (daemon->leader) {
            leader_wait(daemon->leader, signal_fd);
        }
    } while (!is_readable(signal_fd, daemon->leader ? 0 : RETRY_MS));
}

void daemon_reload(Daemon *daemon)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) refusal = NULL;
    bool leads = daemon->leader != NULL;
    bool ready =
        leads ? leader_finish(daemon->leader, &error) : database_connect(daemon->database, &error);
    bool reloaded = ready && world_reload(daemon->world, daemon->database, leads, &refusal);
    if (!ready || !(leads ? follow_world(daemon, true, &error)
                          : world_refresh(daemon->world, daemon->database, &error))) {
        step_down(daemon, error);
    }
    if (reloaded) {
        g_message("the configuration is reloaded");
    } else {
        g_warning("the old configuration stays: %s", (refusal ? refusal : error)->message);
    }
}

void daemon_finish(Daemon *daemon)
{
    g_autoptr(GError) error = NULL;
    if (daemon->leader && !leader_finish(daemon->leader, &error)) {
        g_warning("%s", error->message);
    }
}
