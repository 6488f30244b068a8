/* Bearer tokens. Only their hashes are stored, and a copy of those is kept in memory, so that
 * checking a request needs no query. */
#pragma once

#include "models/caller.h"
#include "sql/database.h"

/* Makes the token in `path` the one of `holder`, writing a new one if there is no such file. */
bool auth_install_token(Database *database, const char *holder, const char *path, GError **error);

typedef struct Auth Auth;

/* Follows the database from then on, for the changes of other controllers. The file is that of
 * revocations.h. */
Auth *auth_new(const char *database_url, const char *revocations_path, GError **error);
void auth_free(Auth *auth);

/* The holder of the token in an Authorization header, which may be NULL; NULL if there is none. The
 * token may be revoked or expired. */
Caller *auth_identify(Auth *auth, const char *header);

/* These return the token's document, and take effect here at once. Only the first ever shows the
 * secret. It keeps a reference to `wanted`. */
json_t *auth_issue(Auth *auth, Database *database, Caller *wanted, GError **error);
json_t *auth_revoke(Auth *auth, Database *database, int64_t id, GError **error);
