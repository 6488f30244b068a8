/* The private PostgreSQL in a state directory. It outlives a controller that is killed, and the
 * next one adopts it. The caller makes sure that no other process uses the directory. */
#pragma once

#include "models/error.h"

typedef struct Cluster Cluster;

/* Makes the cluster if there is none, and starts or adopts it. */
Cluster *cluster_open(const char *state_directory, GError **error);

/* Fills a new cluster from what `pg_dump -Fc` wrote: all of it, or nothing. */
bool cluster_restore(Cluster *cluster, const char *dump_path, GError **error);

/* Stops the server. */
void cluster_close(Cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_close)

/* Starts the server again if it has died. */
bool cluster_revive(Cluster *cluster, GError **error);

/* Works in this process only. */
const char *cluster_url(const Cluster *cluster);
