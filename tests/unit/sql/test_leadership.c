/* Terms, against a real PostgreSQL. */
#include "sql/cluster.h"
#include "sql/leadership.h"
#include "sql/query.h"
#include "sql/schema.h"

static const char write_sql[] = "UPDATE policy SET version = version + 1";
static const char *url;

static Database *connected(int64_t term)
{
    Database *database = database_new(url);
    database_set_term(database, term);
    g_assert_true(database_connect(database, NULL));
    return database;
}

/* One that waits loses its session too, if it is held up for as long as a lease lasts. */
static int64_t await_term(Database *database)
{
    gint64 deadline_us = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;
    int64_t term = 0;
    while (!(database_connect(database, NULL) && leadership_take(database, &term, NULL) && term)) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline_us);
        g_usleep(G_USEC_PER_SEC / 20);
    }
    return term;
}

static void test_a_new_term_shuts_out_every_session_of_the_last(void)
{
    g_autoptr(Database) old_lock = connected(0);
    g_autoptr(Database) new_lock = connected(0);
    g_autoptr(Database) api = connected(0);
    int64_t old_term = await_term(old_lock);
    g_autoptr(Database) in_transaction = connected(old_term);
    g_autoptr(Database) idle = database_new_like(in_transaction);
    g_autoptr(Database) late = database_new_like(in_transaction);
    g_assert_true(database_connect(idle, NULL) && query_script(idle, write_sql, NULL));
    g_assert_true(database_begin(in_transaction, NULL) &&
                  query_script(in_transaction, write_sql, NULL));

    database_disconnect(old_lock);
    g_assert_cmpint(await_term(new_lock), ==, old_term + 1);
    g_assert_false(database_commit(in_transaction, NULL));
    g_assert_false(query_script(idle, write_sql, NULL));
    g_assert_false(database_connect(idle, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_false(database_connect(late, &error));
    g_assert_error(error, SUNWARD_ERROR, ERROR_UNAVAILABLE);

    g_autoptr(Database) successor = connected(old_term + 1);
    g_assert_true(query_script(successor, write_sql, NULL));
    g_autoptr(PGresult) rows = query(api, "SELECT version FROM policy", NO_VALUES, NULL);
    g_assert_cmpint(row_int((Row){rows, 0}, "version"), ==, 2);
}

/* The holder stands for a frozen controller, whose API was in the middle of a request. */
static void test_a_silent_holder_loses_the_lock_and_its_rows(void)
{
    g_autoptr(Database) holder = connected(0);
    g_autoptr(Database) its_api = connected(0);
    g_autoptr(Database) other = connected(0);
    g_assert_true(database_begin(its_api, NULL) && query_script(its_api, write_sql, NULL));
    await_term(holder);
    int64_t term = await_term(other);
    g_assert_false(leadership_renew(holder, NULL));
    g_autoptr(Database) successor = connected(term);
    g_assert_true(query_script(successor, "SET lock_timeout = '5s'", NULL) &&
                  query_script(successor, write_sql, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/leadership/fence", test_a_new_term_shuts_out_every_session_of_the_last);
    g_test_add_func("/leadership/expiry", test_a_silent_holder_loses_the_lock_and_its_rows);
    g_autofree char *directory = g_dir_make_tmp("sunward-XXXXXX", NULL);
    Cluster *cluster = cluster_open(directory, NULL);
    g_assert_nonnull(cluster);
    url = cluster_url(cluster);
    g_autoptr(Database) database = connected(0);
    g_assert_true(schema_migrate(database, NULL));
    int status = g_test_run();
    cluster_close(cluster);
    g_spawn_sync(NULL, (char *[]){"rm", "-r", directory, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
                 NULL, NULL, NULL, NULL, NULL);
    return status;
}
