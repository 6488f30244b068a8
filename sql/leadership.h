/* Who leads: a lock on a session that ends unless it is renewed, and a term that shuts out the
 * sessions of all earlier leaders. */
#pragma once

#include "sql/database.h"

#define LEADER_LOCK "hashtext('sunward'), hashtext('leader')"
#define LEADERSHIP_EXPIRY_MS 3000

/* Takes the lock if it is free, and begins a term, which is otherwise 0. Once this returns, no
 * session of an earlier term is left or can be opened. The session is good for nothing else. */
bool leadership_take(Database *database, int64_t *term, GError **error);

/* The lock lasts for LEADERSHIP_EXPIRY_MS from the start of a call that succeeds. */
bool leadership_renew(Database *database, GError **error);

/* For database.c: makes a new session one of `term`, or fails if that has ended. */
bool leadership_join(Database *database, int64_t term, GError **error);
