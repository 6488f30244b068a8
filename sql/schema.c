#include "sql/schema.h"

#include <gio/gio.h>

#include "sql/query.h"

#define MIGRATIONS "/migrations/"

GResource *sql_get_resource(void);

static const char preparation[] =
    "SELECT pg_advisory_xact_lock(hashtext('sunward'), hashtext('migration'));"
    "CREATE TABLE IF NOT EXISTS schema_migrations ("
    " version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())";

/* The number that a migration's file name begins with. */
static int64_t version_of(const char *name)
{
    return g_ascii_strtoll(name, NULL, 10);
}

static int compare_versions(const void *left, const void *right)
{
    return (int)(version_of(*(char *const *)left) - version_of(*(char *const *)right));
}

static bool apply(Database *database, const char *name, GError **error)
{
    g_autofree char *path = g_strconcat(MIGRATIONS, name, NULL);
    g_autoptr(GBytes) script = g_resource_lookup_data(sql_get_resource(), path, 0, NULL);
    if (!query_script(database, g_bytes_get_data(script, NULL), error)) {
        g_prefix_error(error, "migration %s: ", name);
        return false;
    }
    return query_run(database, "INSERT INTO schema_migrations (version) VALUES ($1)",
                     VALUES(as_int(version_of(name))), error);
}

bool schema_migrate(Database *database, GError **error)
{
    g_auto(GStrv) names = g_resource_enumerate_children(sql_get_resource(), MIGRATIONS, 0, NULL);
    guint count = g_strv_length(names);
    qsort(names, count, sizeof *names, compare_versions);
    database_be_patient(database);
    if (!database_begin(database, error) || !query_script(database, preparation, error)) {
        return false;
    }
    g_autoptr(PGresult) rows =
        query(database, "SELECT max(version) AS version FROM schema_migrations", NO_VALUES, error);
    if (!rows) {
        return false;
    }
    int64_t stored = row_int((Row){rows, 0}, "version");
    int64_t known = version_of(names[count - 1]);
    if (stored > known) {
        return fail(error, ERROR_FAILED,
                    "the database is newer than this program: its schema is version %d, and this "
                    "Sunward knows up to %d; upgrade Sunward",
                    (int)stored, (int)known);
    }
    for (char **name = names; *name; name++) {
        if (version_of(*name) > stored && !apply(database, *name, error)) {
            return false;
        }
    }
    return database_commit(database, error);
}
