/* Workflows and arrays, for the commands that take an id of either kind. */
#pragma once

#include "api/cli/cli.h"
#include "api/cli/client.h"

/* Calls /v1/jobs/ID or, if there is no such job, /v1/workflows/ID. */
json_t *client_call_job_or_workflow(Client *client, const char *method, const char *id,
                                    GError **error);

bool is_workflow(const json_t *reply);

/* Its name, with its index if it is a task of an array. */
char *job_label(const json_t *job);

/* Such as "3 running, 12 succeeded". */
char *workflow_progress(const json_t *workflow);

void display_workflow(const json_t *workflow);

/* Reports each change until it has ended, and fails unless it has succeeded. */
bool workflow_follow(const CliCall *call, Client *client, const char *id, GError **error);
