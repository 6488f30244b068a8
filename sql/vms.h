/* VMs, migrations and plans as the API reads them: the JSON of models/records.h. A single one that
 * is not there is ERROR_NOT_FOUND. A list has one item more than its limit if there are more. */
#pragma once

#include "models/records.h"
#include "sql/database.h"

/* By its UUID or its name. ERROR_CONFLICT if several have that name. */
json_t *vms_find(Database *database, const char *name, GError **error);

typedef struct {
    const char *after_uuid; /* each of these three may be NULL */
    const char *host;
    const char *site;
    int limit;
} VmPage;

/* By name. */
json_t *vms_list(Database *database, const VmPage *page, GError **error);

typedef struct {
    unsigned states; /* a bit for each state wanted */
    int64_t below_id;
    int limit;
    const char *vm_uuid; /* these two for migrations; NULL for all */
    bool keeps_disks;    /* only those that have kept_disks */
} HistoryPage;

json_t *migrations_read(Database *database, int64_t id, GError **error);
json_t *plans_read(Database *database, int64_t id, GError **error);

/* Newest first. Plans come with `move_count` in place of their moves. */
json_t *migrations_list(Database *database, const HistoryPage *page, GError **error);
json_t *plans_list(Database *database, const HistoryPage *page, GError **error);

/* ERROR_UNAVAILABLE before the first leader's first turn. */
json_t *control_read(Database *database, GError **error);
