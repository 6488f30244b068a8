/* The right to lead. A thread of its own renews it, so that a long turn does not cost it, while a
 * process that is frozen or cut off loses it within seconds. */
#pragma once

#include "sql/database.h"

typedef struct Lease Lease;

Lease *lease_new(const char *database_url);
void lease_free(Lease *lease);

/* Sets the new `term`, or 0 while another controller leads. */
bool lease_take(Lease *lease, int64_t *term, GError **error);

/* Does nothing if it is not held. */
void lease_release(Lease *lease);

/* Fails once it is lost. A holder that has not called this for ten minutes is hung, and loses it.
 */
bool lease_check(Lease *lease, GError **error);

/* Readable once it is lost. */
int lease_socket(const Lease *lease);

/* From any thread: whether it cannot have expired yet. If not, a renewal may still succeed. */
bool lease_is_fresh(const Lease *lease);
