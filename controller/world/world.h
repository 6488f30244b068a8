/* The fleet as it is now. Every controller on a database builds the same one, in three layers:
 *
 *   the stored configuration, with the files that it names
 *   + amendments, such as hosts that joined or left  = the base, which fixes all indices
 *   + the stored series                              = a view of that base
 *
 * A change makes a new Fleet, and the old one lasts while anyone holds it. Threads may share it. */
#pragma once

#include "models/fleet.h"
#include "sql/database.h"

typedef struct World World;

/* Refuses a fleet that the leader could not run. */
typedef bool (*FleetCheck)(const Fleet *fleet, GError **error);

/* Loads and checks the configuration file, which is the fleet until world_open. */
World *world_new(const char *path, FleetCheck check, GError **error);
void world_free(World *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(World, world_free)

/* Puts the file in force, unless this controller has offered it before and so a later one may have
 * replaced it. `controller` is its lasting id. */
bool world_open(World *world, Database *database, const char *controller, GError **error);

/* A view, for the caller to free. Two with the same `base` differ only in their series. */
Fleet *world_fleet(World *world);

/* Catches up with the database, which costs one query if nothing has changed. After a failure the
 * fleet stays as it was. */
bool world_refresh(World *world, Database *database, GError **error);

/* Reads the file again and puts it in force, or changes nothing. With `leads`, `database` holds the
 * leader's lock and no turn is under way; otherwise the leader is asked. */
bool world_reload(World *world, Database *database, bool leads, GError **error);

/* For the leader, between turns, since only then can no work be on its way to a host that leaves.
 * Carries out and answers `calls`, which are CALL_FLEET. */
bool world_answer(World *world, Database *database, GArray *calls, GError **error);
