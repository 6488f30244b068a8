/* Changes to the base. Each is written, tried out within its transaction, and only then committed.
 * A change is an object with one of `configuration` (a text), `join` (a host) and `leave` (a name).
 */
#include "controller/world/world_private.h"

#include <string.h>

#include "controller/world/membership.h"
#include "sql/calls.h"
#include "sql/hosts.h"
#include "sql/installation.h"

#define LEADER_PATIENCE_US (5 * G_TIME_SPAN_SECOND)

typedef struct {
    World *world;
    Database *database;
    const Fleet *before; /* NULL at a start with no leader, when hosts may go whatever they hold */
} Change;

static Fleet *hold(World *world, const Configuration *configuration)
{
    g_rec_mutex_lock(&world->building);
    Fleet *fleet = configuration->fleet ? fleet_share(configuration->fleet) : NULL;
    g_rec_mutex_unlock(&world->building);
    return fleet;
}

/* A host that the file now lists is the file's, and one that it has dropped needs no note. */
static bool drop_needless_changes(Database *database, const Fleet *configured, GError **error)
{
    g_auto(StoredFleet) stored;
    if (!world_read_fleet(database, &stored, error)) {
        return false;
    }
    const char *name;
    json_t *host;
    json_object_foreach (stored.hosts, name, host) {
        bool is_configured = fleet_find_host(configured, name) != NO_INDEX;
        if (is_configured == json_is_object(host) &&
            !world_save_host(database, name, NULL, error)) {
            return false;
        }
    }
    return true;
}

static bool write_configuration(const Change *change, const char *text, GError **error)
{
    World *world = change->world;
    g_autoptr(Fleet) offered =
        world_offer(world, text, error) ? hold(world, &world->offered) : NULL;
    return offered && installation_set_currency(change->database, offered->currency, error) &&
           world_save_configuration(change->database, text, error) &&
           drop_needless_changes(change->database, offered, error);
}

static bool is_configured(World *world, const char *name)
{
    g_autoptr(Fleet) configured = hold(world, &world->in_force);
    return fleet_find_host(configured, name) != NO_INDEX;
}

static bool check_driver(World *world, const json_t *host, GError **error)
{
    g_autoptr(Fleet) configured = hold(world, &world->in_force);
    const char *driver = json_string_value(json_object_get(host, "driver"));
    return membership_takes_real_hosts(configured) ||
           g_strcmp0(driver, driver_names[DRIVER_SIMULATED]) == 0 ||
           fail_field(error, "", "driver",
                      "must be simulated, as all configured hosts are; the first real host goes in "
                      "the configuration file");
}

static bool write_join(const Change *change, const json_t *host, GError **error)
{
    if (!membership_check_host(change->before, host, error)) {
        return false;
    }
    const char *name = json_string_value(json_object_get(host, "name"));
    if (fleet_find_host(change->before, name) != NO_INDEX) {
        return fail(error, ERROR_CONFLICT, "the fleet already has a host named %s", name);
    }
    if (is_configured(change->world, name)) {
        return json_object_size(host) == 1
                   ? world_save_host(change->database, name, NULL, error)
                   : fail_field(error, "", "name",
                                "%s is in the configuration; give only its name to take it back",
                                name);
    }
    for (const char *const *key = (const char *const[]){"site", "model", NULL}; *key; key++) {
        if (!json_is_string(json_object_get(host, *key))) {
            return fail_field(error, "", *key, "is required");
        }
    }
    return check_driver(change->world, host, error) &&
           world_save_host(change->database, name, host, error);
}

static bool write_leave(const Change *change, const char *name, GError **error)
{
    if (!name || fleet_find_host(change->before, name) == NO_INDEX) {
        return fail(error, ERROR_NOT_FOUND, "no host is named \"%s\"", name ? name : "");
    }
    return world_save_host(change->database, name,
                           is_configured(change->world, name) ? json_null() : NULL, error);
}

static bool check_is_empty(Database *database, const Host *host, const HostStatus *status,
                           GError **error)
{
    json_auto_t *tenancies = hosts_read_tenancies(database, host, 1, error);
    const json_t *vms = json_object_get(json_array_get(tenancies, 0), "vms");
    const json_t *moves = json_object_get(json_array_get(tenancies, 0), "migrations");
    g_autoptr(GString) work = g_string_new(NULL);
    if (status->busy_cores > 0) {
        g_string_append_printf(work, ", jobs on %d cores", status->busy_cores);
    }
    if (json_array_size(vms) > 0) {
        g_string_append_printf(work, ", %zu VM(s) such as %s", json_array_size(vms),
                               json_string_value(json_array_get(vms, 0)));
    }
    if (json_array_size(moves) > 0) {
        g_string_append_printf(work, ", migration %.0f",
                               json_number_value(json_array_get(moves, 0)));
    }
    return tenancies && (work->len == 0 ||
                         fail(error, ERROR_CONFLICT,
                              "%s still holds work:%s; run \"sunward drain %s\" first, or if it "
                              "is dead, \"sunward fence %s\"",
                              host->name, work->str + 1, host->name, host->name));
}

/* A job cannot follow its host to another site, model or driver. */
static bool keeps_pool(const Fleet *before, int host, const Fleet *after)
{
    const Pool *pool = fleet_pool_of(before, host);
    int same = fleet_find_host(after, before->hosts[host].name);
    return same != NO_INDEX &&
           after->hosts[same].pool ==
               fleet_find_pool(after, fleet_find_site(after, before->sites[pool->site].name),
                               pool->model->name, pool->driver);
}

static bool release_hosts(const Change *change, const Fleet *after, GError **error)
{
    const Fleet *before = change->before;
    g_autoptr(GArray) statuses = hosts_read(change->database, before, NULL, error);
    for (int index = 0; statuses && index < before->host_count; index++) {
        const Host *host = &before->hosts[index];
        if (keeps_pool(before, index, after)) {
            continue;
        }
        if (!check_is_empty(change->database, host, &g_array_index(statuses, HostStatus, index),
                            error) ||
            (fleet_find_host(after, host->name) == NO_INDEX &&
             !world_forget_host(change->database, host->name, error))) {
            return false;
        }
    }
    return statuses != NULL;
}

/* Its place in the amended document means nothing to whoever sent the host. */
static void name_own_field(GError *error)
{
    g_autofree char *field = error_field(error);
    const char *last_dot = field ? strrchr(field, '.') : NULL;
    if (last_dot && strstr(field, ".hosts[")) {
        g_autofree char *whole = error->message;
        error->message = g_strdup(whole + (last_dot + 1 - field));
    }
}

/* After world_begin. */
static bool try_change(const Change *change, const json_t *asked, GError **error)
{
    const char *text = json_string_value(json_object_get(asked, "configuration"));
    const json_t *joiner = json_object_get(asked, "join");
    bool written =
        text     ? write_configuration(change, text, error)
        : joiner ? write_join(change, joiner, error)
                 : write_leave(change, json_string_value(json_object_get(asked, "leave")), error);
    g_autoptr(Fleet) after =
        written ? world_build_base(change->world, change->database, error) : NULL;
    bool works = after &&
                 (!change->before ||
                  (change->world->check(after, error) && release_hosts(change, after, error))) &&
                 world_touch_fleet(change->database, error);
    if (!works && joiner) {
        name_own_field(*error);
    }
    if (!works) {
        world_roll_back(change->database);
        world_withdraw_offer(change->world);
    }
    return works;
}

/* Leaves the transaction open if it succeeds. */
static bool change_as_leader(World *world, Database *database, const json_t *asked, GError **error)
{
    if (!world_refresh(world, database, error) || !world_begin(database, error)) {
        return false;
    }
    g_autoptr(Fleet) before = world_fleet(world);
    return try_change(&(Change){world, database, before}, asked, error);
}

bool world_answer(World *world, Database *database, GArray *calls, GError **error)
{
    for (guint i = 0; i < calls->len; i++) {
        Call *call = &g_array_index(calls, Call, i);
        bool changed = change_as_leader(world, database, call->body, &call->refusal);
        call->answer = changed ? json_object() : NULL;
        if (!calls_answer(database, calls, error) ||
            (changed && !database_commit(database, error))) {
            return false;
        }
    }
    return true;
}

static json_t *offer_to_json(World *world)
{
    g_rec_mutex_lock(&world->building);
    json_t *asked = json_pack("{ss}", "configuration", world->offered.text);
    g_rec_mutex_unlock(&world->building);
    return asked;
}

static bool ask_leader(World *world, Database *database, const json_t *asked, GError **error)
{
    json_auto_t *answer =
        calls_make(database, CALL_FLEET, asked, g_get_monotonic_time() + LEADER_PATIENCE_US, error);
    if (!answer) {
        world_withdraw_offer(world);
    }
    return answer != NULL;
}

static bool note_offer(const World *world, Database *database, const json_t *asked, GError **error)
{
    return world_note_offer(database, world->controller,
                            json_string_value(json_object_get(asked, "configuration")), error);
}

bool world_reload(World *world, Database *database, bool leads, GError **error)
{
    json_auto_t *asked = world_offer(world, NULL, error) ? offer_to_json(world) : NULL;
    return asked && (leads ? change_as_leader(world, database, asked, error) &&
                                 note_offer(world, database, asked, error) &&
                                 database_commit(database, error)
                           : ask_leader(world, database, asked, error) &&
                                 note_offer(world, database, asked, error));
}

static bool offer_once(World *world, Database *database, const json_t *asked, GError **error)
{
    bool has_leader;
    if (!world_begin(database, error) || !world_has_leader(database, &has_leader, error)) {
        return false;
    }
    if (!has_leader) {
        return try_change(&(Change){world, database, NULL}, asked, error) &&
               database_commit(database, error);
    }
    world_roll_back(database);
    return ask_leader(world, database, asked, error);
}

/* A dead leader's session can hold the lock for some seconds more, and answers nothing. */
static bool offer_at_start(World *world, Database *database, const json_t *asked, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (offer_once(world, database, asked, &failure)) {
        return true;
    }
    if (g_error_matches(failure, SUNWARD_ERROR, ERROR_UNAVAILABLE)) {
        return database_connect(database, error) && offer_once(world, database, asked, error);
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool world_open(World *world, Database *database, const char *controller, GError **error)
{
    world->controller = g_strdup(controller);
    json_auto_t *asked = offer_to_json(world);
    g_auto(StoredFleet) stored = {0};
    bool was_offered;
    if (!world_read_fleet(database, &stored, error) ||
        !world_was_offered(database, controller, world->offered.text, &was_offered, error)) {
        return false;
    }
    bool differs = g_strcmp0(stored.text, world->offered.text) != 0;
    if (differs && was_offered) {
        g_warning("another controller has put a later configuration in force; SIGHUP would put %s "
                  "back",
                  world->path);
    }
    return (!differs || was_offered || offer_at_start(world, database, asked, error)) &&
           note_offer(world, database, asked, error) && world_refresh(world, database, error);
}
