/* The leader's keeper of jobs' files. It gives drivers their streams, from the stores or from
 * PostgreSQL, and deletes the files that have expired. */
#pragma once

#include "models/fleet.h"
#include "models/transfer.h"
#include "sql/database.h"

typedef struct Depot Depot;

/* It makes its own few connections like `database`, when it needs them. */
Depot *depot_new(const Fleet *fleet, const Database *database);

/* Streams that are open may outlive it. */
void depot_free(Depot *depot);

FilePort *depot_port(Depot *depot);
