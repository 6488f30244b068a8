/* The revocations that a controller has seen, kept in a file of its own. A database that is
 * restored from a backup, or a replica that lagged, has forgotten the last ones, and is told of
 * them again. */
#pragma once

#include "sql/database.h"

typedef struct Revocations Revocations;

/* The file need not exist yet. */
Revocations *revocations_open(const char *path, GError **error);
void revocations_free(Revocations *revocations);

/* Notes the tokens of `callers`, as from tokens_read, that are revoked. Those that were noted
 * earlier and are not, it revokes there and in the database. Any thread may call it. */
bool revocations_merge(Revocations *revocations, Database *database, GHashTable *callers,
                       GError **error);
