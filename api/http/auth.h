/* Bearer tokens. Only their hashes are stored, and a copy of those is kept in memory, so that
 * checking a request needs no query. */
#pragma once

#include "sql/database.h"

/* Makes the token in `path` the one of `holder`, writing a new one if there is no such file. */
bool auth_install_token(Database *database, const char *holder, const char *path, GError **error);

typedef struct Auth Auth;

/* Follows the database from then on, for the tokens of other controllers. */
Auth *auth_new(const char *database_url, GError **error);
void auth_free(Auth *auth);

/* `header` is the value of Authorization, or NULL. */
bool auth_admits(Auth *auth, const char *header);
