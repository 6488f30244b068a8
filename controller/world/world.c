#include "controller/world/world_private.h"

#include "controller/world/membership.h"
#include "controller/world/stored_series.h"
#include "datacenter/feeds/feed.h"
#include "datacenter/formats/file.h"
#include "datacenter/formats/scenario.h"
#include "models/fleet_view.h"
#include "sql/power_models.h"

/* What a correction needs before its hour: the baselines of jobs that waited so long. */
#define CORRECTION_LEAD_S (14 * DAY_S)

#define BUILD_UNTIL_RETURN(world)                                                                  \
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&(world)->building)

static void configuration_clear(Configuration *configuration)
{
    g_clear_pointer(&configuration->text, g_free);
    g_clear_pointer(&configuration->fleet, fleet_free);
}

void world_withdraw_offer(World *world)
{
    BUILD_UNTIL_RETURN(world);
    configuration_clear(&world->offered);
}

bool world_offer(World *world, const char *text, GError **error)
{
    BUILD_UNTIL_RETURN(world);
    if (text && g_strcmp0(text, world->offered.text) == 0) {
        return true;
    }
    g_autofree char *own =
        text ? g_strdup(text) : file_read_text(world->path, CONFIG_FILE_LIMIT_MIB, error);
    Fleet *fleet = own ? scenario_parse_fleet(world->path, own, feeds_declare, error) : NULL;
    if (fleet) {
        configuration_clear(&world->offered);
        world->offered = (Configuration){g_steal_pointer(&own), fleet};
    }
    return fleet != NULL;
}

World *world_new(const char *path, FleetCheck check, GError **error)
{
    g_autoptr(World) world = g_new0(World, 1);
    world->path = g_strdup(path);
    world->check = check;
    g_rec_mutex_init(&world->building);
    g_mutex_init(&world->swapping);
    if (!world_offer(world, NULL, error) || !check(world->offered.fleet, error)) {
        return NULL;
    }
    world->current = fleet_view_new(world->offered.fleet);
    return g_steal_pointer(&world);
}

void world_free(World *world)
{
    configuration_clear(&world->in_force);
    configuration_clear(&world->offered);
    fleet_free(world->current);
    g_rec_mutex_clear(&world->building);
    g_mutex_clear(&world->swapping);
    g_free(world->controller);
    g_free(world->path);
    g_free(world);
}

Fleet *world_fleet(World *world)
{
    g_mutex_lock(&world->swapping);
    Fleet *fleet = fleet_share(world->current);
    g_mutex_unlock(&world->swapping);
    return fleet;
}

/* Whatever changes what an amendment does must call world_touch_fleet. */
static Fleet *amend(const World *world, Database *database, const Fleet *configured, json_t *hosts,
                    GError **error)
{
    json_auto_t *document = json_deep_copy(configured->document);
    if (!membership_amend(configured, hosts, document, error) ||
        !power_models_amend(database, document, error)) {
        return NULL;
    }
    return json_equal(document, configured->document)
               ? fleet_share(configured)
               : scenario_rebuild_fleet(world->path, configured, document, error);
}

/* The files are read only for a new configuration, so that an amendment cannot fail for them. */
static Fleet *build_base(World *world, Database *database, int64_t *version, GError **error)
{
    g_auto(StoredFleet) stored;
    if (!world_read_fleet(database, &stored, error)) {
        return NULL;
    }
    *version = stored.version;
    bool is_new = stored.version != world->versions.configuration;
    if (is_new && !world_offer(world, stored.text, error)) {
        return NULL;
    }
    const Configuration *configuration = is_new ? &world->offered : &world->in_force;
    return amend(world, database, configuration->fleet, stored.hosts, error);
}

Fleet *world_build_base(World *world, Database *database, GError **error)
{
    BUILD_UNTIL_RETURN(world);
    int64_t version;
    return build_base(world, database, &version, error);
}

static void install(World *world, Fleet *view, const WorldVersions *versions, Time series_from)
{
    if (versions->configuration != world->versions.configuration) {
        configuration_clear(&world->in_force);
        world->in_force = world->offered;
        world->offered = (Configuration){0};
    }
    world->versions = *versions;
    world->series_from = series_from;
    view->series_version = versions->series;
    g_mutex_lock(&world->swapping);
    Fleet *old = world->current;
    world->current = view;
    g_mutex_unlock(&world->swapping);
    fleet_free(old);
}

bool world_refresh(World *world, Database *database, GError **error)
{
    BUILD_UNTIL_RETURN(world);
    WorldVersions versions;
    if (!world_read_versions(database, &versions, error)) {
        return false;
    }
    Time now = wall_clock();
    Time from = time_floor(
        MIN(now - SERIES_HISTORY_S, versions.first_correction - CORRECTION_LEAD_S), DAY_S);
    bool is_same_base = versions.fleet == world->versions.fleet;
    bool is_same_window = is_same_base && from == world->series_from;
    if (is_same_window && versions.series == world->versions.series) {
        return true;
    }
    g_autoptr(Fleet) rebuilt =
        is_same_base ? NULL : build_base(world, database, &versions.configuration, error);
    if (!is_same_base && !rebuilt) {
        return false;
    }
    versions.configuration = rebuilt ? versions.configuration : world->versions.configuration;
    g_autoptr(Fleet) view = fleet_view_new(rebuilt ? rebuilt : world->current);
    if (!stored_series_update(database, view, is_same_window ? world->versions.series : 0,
                              (Period){from, now + SERIES_FUTURE_S}, error)) {
        return false;
    }
    install(world, g_steal_pointer(&view), &versions, from);
    return true;
}
