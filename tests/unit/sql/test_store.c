/* What the system tests cannot bring about at will, against a real PostgreSQL. */
#include <gio/gio.h>

#include "sql/balancing.h"
#include "sql/cluster.h"
#include "sql/jobs.h"
#include "sql/logs.h"
#include "sql/progress.h"
#include "sql/query.h"
#include "sql/schema.h"
#include "sql/vms.h"

static const char fleet_text[] =
    "{\"server_models\": {\"m\": {\"cores\": 4, \"memory_gib\": 8, \"frequencies_ghz\": [2],"
    " \"power_w\": [1, 2]}}, \"sites\": [{\"name\": \"a\", \"carbon\": {}, \"price\": {},"
    " \"cooling\": {\"pue\": 1}, \"hosts\": [{\"name\": \"a\", \"model\": \"m\","
    " \"driver\": \"simulated\"}]}]}";

static Database *database;

static int64_t submit(void)
{
    Submission job = {.spec_json = "{\"command\": [\"x\"], \"runtime_s\": 1}",
                      .deadline = TIME_NEVER};
    g_assert_true(jobs_submit(database, (Submission *[]){&job}, 1, NULL));
    return job.id;
}

/* Saves the ranges [from, to) of the alphabet, given as pairs, in one batch. */
static void save_letters(int64_t job_id, const int *bounds, size_t count)
{
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz";
    g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(OutputChunk));
    for (size_t i = 0; i < count; i += 2) {
        OutputChunk chunk = {job_id, 1, .offset = bounds[i], .bytes = alphabet + bounds[i],
                             .size = bounds[i + 1] - bounds[i]};
        g_array_append_val(chunks, chunk);
    }
    g_assert_true(logs_save(database, chunks, NULL));
}

static void test_repeated_output_is_stored_once(void)
{
    int64_t id = submit();
    save_letters(id, (int[]){0, 3, 3, 7}, 4);
    save_letters(id, (int[]){0, 2, 2, 9, 9, 10, 0, 10, 0, 12}, 10);
    save_letters(id, (int[]){0, 12}, 2);
    g_autoptr(GString) whole = logs_read(database, &(OutputChunk){id, 1, .offset = 0}, NULL);
    g_autoptr(GString) rest = logs_read(database, &(OutputChunk){id, 1, .offset = 5}, NULL);
    g_assert_cmpstr(whole->str, ==, "abcdefghijkl");
    g_assert_cmpstr(rest->str, ==, "fghijkl");
}

static void launch(void *jobs, Job *job)
{
    job->state = JOB_RUNNING;
    job->placement = (Placement){.start = 1, .end = 2, .frequency_ghz = 2};
    job->attempt.number = 1;
    job->attempt.launched = 1;
    job->attempt.epilog_began = 2;
    g_ptr_array_add(jobs, job);
}

static void test_a_cancel_during_the_turn_beats_the_launch(void)
{
    json_auto_t *json = json_loads(fleet_text, 0, NULL);
    g_autoptr(Fleet) fleet = fleet_from_json(json, FLEET_SERVED, NULL);
    int64_t kept = submit();
    int64_t cancelled = submit();
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
    g_assert_true(
        progress_read_new(database, &(JobReader){fleet, launch, .context = jobs}, 100, NULL));
    g_assert_true(jobs_cancel(database, cancelled, NULL));

    g_autoptr(GHashTable) withdrawn = g_hash_table_new(NULL, NULL);
    g_assert_true(progress_save(database, fleet, jobs, withdrawn, NULL));
    g_assert_cmpuint(g_hash_table_size(withdrawn), ==, 1);
    g_assert_true(g_hash_table_contains(withdrawn, jobs->pdata[jobs->len - 1]));
    g_auto(JobRecord) stopped = {0};
    g_auto(JobRecord) running = {0};
    g_assert_true(jobs_read(database, cancelled, &stopped, NULL));
    g_assert_true(jobs_read(database, kept, &running, NULL));
    g_assert_cmpint(stopped.state, ==, JOB_CANCELLED);
    g_assert_null(stopped.attempts);
    g_assert_cmpint(running.state, ==, JOB_RUNNING);
    g_assert_cmpint(job_record_attempt(&running)->attempt.epilog_began, ==, 2);
}

static void test_impossible_rows_are_refused(void)
{
    static const char *const statements[] = {
        "UPDATE jobs SET state = 'planned' WHERE id = $1",
        "UPDATE jobs SET state = 'succeeded' WHERE id = $1",
        "UPDATE jobs SET cancel_claimed = true WHERE id = $1",
        "INSERT INTO attempts VALUES ($1, 1, 'a', '[]', 2, now(), now(), 'exited')",
        ("INSERT INTO attempts"
         " SELECT $1, generate_series(1, 2), 'a', '[]', 2, now(), now(), 'none'"),
    };
    int64_t id = submit();
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(query_run(database, statements[i], VALUES(as_int(id)), &error));
        g_assert_nonnull(strstr(error->message, "violates"));
    }
}

#define VM_UUID "'00000000-0000-0000-0000-000000000001'"
#define MIGRATION(id, columns)                                                                     \
    "INSERT INTO migrations VALUES (" id ", " VM_UUID ", " columns ", '{}')"

static void test_impossible_migrations_are_refused(void)
{
    static const struct {
        const char *statement;
        const char *constraint;
    } cases[] = {
        {MIGRATION("2", "'waiting', 'a', 'c', NULL, NULL, false"), "one_open_migration"},
        {MIGRATION("2", "'failed', 'a', 'a', NULL, now(), false"), "goes_elsewhere"},
        {MIGRATION("2", "'succeeded', 'a', 'b', NULL, now(), false"), "run_has_start"},
        {MIGRATION("2", "'failed', 'a', 'b', now(), NULL, false"), "outcome_has_end"},
        {MIGRATION("2", "'failed', 'a', 'b', now(), now(), true"), "disks_were_left"},
    };
    g_assert_true(query_script(database,
                               "INSERT INTO vms VALUES (" VM_UUID
                               ", 'web', 'running', 'a', 'a', '{}');" MIGRATION(
                                   "1", "'running', 'a', 'b', now(), NULL, false"),
                               NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(query_script(database, cases[i].statement, &error));
        g_assert_nonnull(strstr(error->message, cases[i].constraint));
    }
}

static VmRecord *namesake(const char *uuid)
{
    g_autoptr(Vm) vm = vm_new();
    vm->name = g_strdup("twin");
    VmRecord *record = vm_record_new(uuid, vm);
    record->state = VM_RUNNING;
    return record;
}

static void save_vm(const VmRecord *record)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(GPtrArray) vms = g_ptr_array_new();
    g_ptr_array_add(vms, (void *)record);
    BalancingChanges changes = {vms, none, none, .hosts = none};
    g_assert_true(balancing_save(database, NULL, &changes, NULL));
}

static void test_a_shared_name_is_never_guessed_at(void)
{
    g_autoptr(VmRecord) first = namesake("00000000-0000-0000-0000-00000000000a");
    g_autoptr(VmRecord) second = namesake("00000000-0000-0000-0000-00000000000b");
    save_vm(first);
    save_vm(second);
    g_autoptr(GError) error = NULL;
    g_assert_null(vms_find(database, "twin", &error));
    g_assert_error(error, SUNWARD_ERROR, ERROR_CONFLICT);
    g_assert_nonnull(strstr(error->message, second->uuid));

    first->state = VM_MISSING;
    save_vm(first);
    json_auto_t *found = vms_find(database, "twin", NULL);
    g_assert_cmpstr(json_string_value(json_object_get(found, "uuid")), ==, second->uuid);
}

/* The transaction that last wrote the VM's row. */
static char *row_version(const VmRecord *record)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT xmin::text AS version FROM vms WHERE uuid = $1",
              VALUES(as_text(record->uuid)), NULL);
    return g_strdup(row_text((Row){rows, 0}, "version"));
}

static void test_a_sample_leaves_the_record_alone(void)
{
    g_autoptr(VmRecord) record = namesake("00000000-0000-0000-0000-00000000000c");
    save_vm(record);
    g_autofree char *before = row_version(record);
    record->used_ghz = 1.5;
    save_vm(record);
    g_autofree char *after = row_version(record);
    g_assert_cmpstr(after, ==, before);
    json_auto_t *found = vms_find(database, record->uuid, NULL);
    g_assert_cmpfloat(json_number_value(json_object_get(found, "used_ghz")), ==, 1.5);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/store/logs", test_repeated_output_is_stored_once);
    g_test_add_func("/store/cancel", test_a_cancel_during_the_turn_beats_the_launch);
    g_test_add_func("/store/constraints", test_impossible_rows_are_refused);
    g_test_add_func("/store/migrations", test_impossible_migrations_are_refused);
    g_test_add_func("/store/namesakes", test_a_shared_name_is_never_guessed_at);
    g_test_add_func("/store/samples", test_a_sample_leaves_the_record_alone);
    g_autoptr(GError) error = NULL;
    g_autofree char *directory = g_dir_make_tmp("sunward-XXXXXX", NULL);
    Cluster *cluster = cluster_open(directory, &error);
    g_assert_no_error(error);
    database = database_new(cluster_url(cluster));
    g_assert_true(database_connect(database, NULL) && schema_migrate(database, NULL));
    int status = g_test_run();
    database_free(database);
    cluster_close(cluster);
    g_spawn_sync(NULL, (char *[]){"rm", "-r", directory, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
                 NULL, NULL, NULL, NULL, NULL);
    return status;
}
