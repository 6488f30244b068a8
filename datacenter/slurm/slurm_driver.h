/* Runs attempts as jobs of Slurm clusters, through Slurm's own commands. */
#pragma once

#include "models/driver.h"

/* Whether this process can submit to each of the fleet's clusters under a safe account. */
bool slurm_driver_check(const Fleet *fleet, GError **error);

/* `installation` is part of each job's name, so that several controllers can share an account. */
Driver *slurm_driver_new(const Fleet *fleet, const char *installation, const DriverSink *sink,
                         GError **error);
