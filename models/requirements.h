/* What a job asks of its hosts beyond room: an architecture, labels, and their memory. */
#pragma once

#include "models/fleet.h"
#include "models/job_data.h"

/* `data` may be NULL. The error names the first that the model does not meet. */
bool requirements_met(const JobData *data, const ServerModel *model, GError **error);

/* Refuses, by name, a requirement that no host of the fleet meets. */
bool requirements_check(const JobData *data, const Fleet *fleet, GError **error);
