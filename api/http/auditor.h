/* Feeds the audit log with every request that changes something, and every one that is denied. */
#pragma once

#include "api/http/request.h"

Auditor *auditor_new(const char *database_url);

/* Stores what is left. */
void auditor_free(Auditor *auditor);

/* Call it once the request has its reply, and before that is sent. An operator's or admin's change
 * is stored at once. The rest come in floods, so they are gathered for a moment, and like ones
 * share an entry. */
void auditor_note(Auditor *auditor, const Request *request);
