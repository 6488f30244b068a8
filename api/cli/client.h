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
    GBytes *content;             /* a file, in place of `body`; or NULL */
    bool is_long;                /* its reply may take minutes to begin */
} ClientRequest;

GString *client_fetch(Client *client, const ClientRequest *request, GError **error);
json_t *client_call(Client *client, const ClientRequest *request, GError **error);

/* For a command that makes one request. */
json_t *client_call_once(const ClientRequest *request, GError **error);

/* Reads `path` until the reply is done, through a restart of the controller. */
json_t *client_await(Client *client, const char *path, bool (*is_done)(const json_t *reply),
                     GError **error);

/* The first `wanted` items of /v1/NAME as one page, however many it took. `filters` is NULL or an
 * object of texts. */
json_t *client_list(const char *name, json_t *filters, size_t wanted, GError **error);

/* "/v1/jobs/ID" and the suffix for the kind "job", if `id` as typed can be one. */
char *client_id_path(const char *kind, const char *id, const char *suffix, GError **error);

/* "/v1/hosts/NAME" for the kind "host", or without a `name` the list of them. */
char *client_name_path(const char *kind, const char *name);
