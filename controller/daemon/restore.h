#pragma once

#include "controller/core/core.h"
#include "sql/installation.h"

/* A core that goes on from what the database holds. */
Core *restore_core(const Fleet *fleet, Database *database, const Installation *installation,
                   GError **error);
