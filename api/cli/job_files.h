/* Jobs' files on the command line. */
#pragma once

#include "api/cli/client.h"

/* `project` may be NULL. */
char *upload_path(const char *name, const char *project);

/* With a NULL `name`, that of the list. `job` is an id as typed. */
char *output_path(const char *job, const char *name, GError **error);

/* {"outputs": [...]}, all of them. */
json_t *outputs_list(const char *job, GError **error);

/* Sends a local file, and returns its description. With a NULL `name` it is named after its
 * content, so that it can never replace another job's input. */
json_t *upload_file(Client *client, const char *local, const char *name, const char *project,
                    GError **error);

/* Adds --input and --output, which may be NULL, to a job, and uploads the local files. */
bool job_files_attach(Client *client, json_t *spec, char **inputs, char **outputs, GError **error);
