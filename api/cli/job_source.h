/* What `sunward submit` is given: a command, a script or a workflow's file. */
#pragma once

#include "api/cli/cli.h"

typedef enum {
    GIVEN_COMMAND,
    GIVEN_SCRIPT,
    GIVEN_WORKFLOW,
} JobSource;

/* What follows "--" is always a command. */
JobSource job_source_of(const CliCall *call);

/* The JSON to submit, before any option. Sets `waits` if a script asks for that. */
json_t *job_source_read(const CliCall *call, JobSource source, bool *waits, GError **error);

/* Each takes the NULL-terminated values of an option that may be repeated, or NULL. */

/* "NAME=VALUE", or "NAME" for its value here. */
bool job_set_variables(json_t *job, char **variables, GError **error);

/* "FIELD=YAML". */
bool job_set_fields(json_t *job, char **settings, GError **error);
