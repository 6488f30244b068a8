/* Who did what, and how it ended. Rows are only ever added. */
#pragma once

#include "sql/database.h"

typedef struct {
    Time time;
    int64_t token_id; /* 0 for none */
    char *address;
    char *method;
    char *path;
    unsigned status;
    int requests;
    GString *detail;
} AuditEntry;

void audit_entry_free(void *element);

/* `entries` holds AuditEntry pointers. */
bool audit_save(Database *database, const GPtrArray *entries, GError **error);

/* Newest first. */
json_t *audit_list(Database *database, int64_t below_id, int limit, GError **error);
