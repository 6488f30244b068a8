/* Times as sbatch reads them. */
#pragma once

#include "api/cli/typed.h"

/* Seconds, rounded up to a minute, from M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. Zero is no limit. */
json_t *slurm_duration(const char *text, GError **error);

/* A local time, such as now+2hours, noon, 4:30PM, tomorrow, 12/31/30 or 2030-12-31T08:00. */
json_t *slurm_moment(const char *text, GError **error);
