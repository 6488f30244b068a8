/* A reply that is written to a scratch file before its first byte is sent. So it may be larger than
 * the memory to spare, can still fail, and holds no connection to PostgreSQL for a slow reader. */
#pragma once

#include <stdio.h>

#include "api/http/request.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

FILE *spool_open(GError **error);

/* 200 with what has been written, unless a write failed. The caller still closes the spool. */
bool reply_spool(Request *request, const char *type, FILE *spool, GError **error);
