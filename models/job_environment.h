/* What a driver gives a job's command. */
#pragma once

#include "models/job.h"

/* The text to write to an executable file and run in place of command[0], which then only names
 * it; the rest of the command is its arguments. /bin/sh runs one without "#!". NULL for a job that
 * is a plain command. */
const char *job_script(const Job *job);

/* "NAME=VALUE" for each variable that is the same for all of the job's tasks: its `env`, and its
 * id, size and array index under Sunward's and Slurm's names. Free it with g_strfreev. */
char **job_environment(const Job *job);

/* Whether `env`, which may be NULL, holds only what a process can be given. */
bool environment_check(const json_t *env, GError **error);

/* A copy of its spec, in which an array's task has the names of its own files. */
JobSpec job_spec_to_run(const Job *job);
