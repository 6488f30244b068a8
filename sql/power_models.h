/* What has been learnt of server models. */
#pragma once

#include <jansson.h>

#include "sql/query.h"

/* The columns are `name`, `learning`, `fit`, `adopted` and `adopted_at`. */
PGresult *power_models_read(Database *database, GError **error);

bool power_models_save(Database *database, const char *name, const json_t *learning,
                       const json_t *fit, GError **error);

/* `keys` become the model's `fitted`, once the fleet has been built again. */
bool power_models_adopt(Database *database, const char *name, const json_t *keys, Time now,
                        GError **error);

/* Gives the server models of a configuration the keys that have been adopted. */
bool power_models_amend(Database *database, json_t *document, GError **error);
