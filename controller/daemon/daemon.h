/* The core under the wall clock, with PostgreSQL and real drivers. Of the controllers on one
 * database, the one that holds the leader's lock runs the core, and the others wait for it. */
#pragma once

#include "controller/world/world.h"
#include "sql/cluster.h"

typedef struct Daemon Daemon;

/* Refuses a fleet that the core cannot run, and warns of what would make its figures mislead. */
bool daemon_check_fleet(const Fleet *fleet, GError **error);

/* Leads at once if nobody else does. `cluster` is NULL unless the database is the private one. */
Daemon *daemon_new(World *world, const char *database_url, Cluster *cluster, GError **error);

/* Leaves the jobs' VMs running, for the next leader to adopt. */
void daemon_free(Daemon *daemon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Daemon, daemon_free)

/* Runs until `signal_fd` is readable, through any loss of the database. */
void daemon_run(Daemon *daemon, int signal_fd);

/* Between runs: puts the configuration file in force, or logs why the old one stays. */
void daemon_reload(Daemon *daemon);

/* After the last run: brings the ledger up to now. */
void daemon_finish(Daemon *daemon);
