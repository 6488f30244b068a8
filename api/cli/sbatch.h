/* A batch script as a job. */
#pragma once

#include <jansson.h>

#include "models/error.h"

/* Whether the file is named as scripts are, or begins with "#!". */
bool sbatch_is_script(const char *path);

/* The job's JSON, without a command. Each directive that cannot be honoured is named in a warning,
 * and the script is refused if the job would then start when it should not. Sets `waits` if the
 * script asks for that. */
json_t *sbatch_read(const char *path, bool *waits, GError **error);
