/* Calls the REST API at SUNWARD_URL with SUNWARD_TOKEN. A refusal of what the user gave comes back
 * as bad input, and a controller that is away as ERROR_UNAVAILABLE. */
#pragma once

#include <jansson.h>

#include "models/error.h"

typedef struct Client Client;

Client *client_new(GError **error);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/* From now on, requests are tried again for a while if the controller is away. */
void client_be_patient(Client *client);

typedef struct {
    const char *method; /* NULL for GET */
    const char *path;
    const json_t *body;          /* may be NULL */
    const char *idempotency_key; /* likewise */
} ClientRequest;

GString *client_fetch(Client *client, const ClientRequest *request, GError **error);
json_t *client_call(Client *client, const ClientRequest *request, GError **error);

/* For a command that makes one request. */
json_t *client_call_once(const ClientRequest *request, GError **error);

/* "/v1/jobs/ID" and the suffix, if `id` as typed can be a job's. */
char *client_job_path(const char *id, const char *suffix, GError **error);
