/* The way that a VM takes from one host of a fleet to another. */
#pragma once

#include "models/migration.h"

#define MIB_PER_GBIT (1.25e8 / 1048576)

MigrationPath route_between(const Fleet *fleet, int from_host, int to_host);
