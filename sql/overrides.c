#include "sql/overrides.h"

#include "sql/query.h"

void overrides_clear(Overrides *overrides)
{
    json_decref(overrides->changes);
    json_decref(overrides->status);
    carbon_policy_free(overrides->policy);
    *overrides = (Overrides){0};
}

static void drop_departed_sites(json_t *changes, const Fleet *fleet)
{
    json_t *sites = json_object_get(changes, "sites");
    const char *name;
    json_t *site;
    void *next;
    json_object_foreach_safe (sites, next, name, site) {
        if (fleet_find_site(fleet, name) == NO_INDEX) {
            json_object_del(sites, name);
        }
    }
}

bool overrides_read(Database *database, const Fleet *fleet, Overrides *overrides, GError **error)
{
    static const char sql[] = "SELECT overrides, version, status,"
                              " version = policy_version AS in_force FROM policy, installation";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    if (!rows) {
        return false;
    }
    Row row = {rows, 0};
    overrides_clear(overrides);
    *overrides = (Overrides){
        .changes = row_json(row, "overrides"),
        .policy = carbon_policy_new(fleet),
        .version = row_int(row, "version"),
        .in_force = row_bool(row, "in_force"),
        .status = row_json(row, "status"),
    };
    drop_departed_sites(overrides->changes, fleet);
    return carbon_policy_apply(overrides->policy, fleet, overrides->changes, error);
}

/* RFC 7396, except that objects left empty go too: they override nothing. */
static void merge(json_t *target, json_t *patch)
{
    const char *key;
    json_t *value;
    json_object_foreach (patch, key, value) {
        json_auto_t *merged = json_incref(value);
        if (json_is_object(value)) {
            json_t *present = json_object_get(target, key);
            json_decref(merged);
            merged = json_is_object(present) ? json_incref(present) : json_object();
            merge(merged, value);
        }
        if (json_is_null(merged) || (json_is_object(merged) && json_object_size(merged) == 0)) {
            json_object_del(target, key);
        } else {
            json_object_set(target, key, merged);
        }
    }
}

bool overrides_patch(Database *database, const Fleet *fleet, json_t *patch, GError **error)
{
    g_autoptr(CarbonPolicy) trial = carbon_policy_new(fleet);
    if (!carbon_policy_apply(trial, fleet, patch, error) || !database_begin(database, error)) {
        return false;
    }
    g_autoptr(PGresult) rows =
        query(database, "SELECT overrides FROM policy FOR UPDATE", NO_VALUES, error);
    if (!rows) {
        return false;
    }
    json_auto_t *changes = row_json((Row){rows, 0}, "overrides");
    merge(changes, patch);
    g_autofree char *text = json_to_text(changes);
    return query_run(database, "UPDATE policy SET overrides = $1::json, version = version + 1",
                     VALUES(as_text(text)), error) &&
           query_notify(database, NOTICE_POLICY, error) && database_commit(database, error);
}
