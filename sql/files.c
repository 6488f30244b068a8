#include "sql/files.h"

#include <inttypes.h>

#include "sql/query.h"

#define CHUNK_BYTES ((size_t)1 << 20)

/* What a file counts for at least, so that empty ones cannot be made without end. */
#define LEAST_COUNTED_BYTES 4096

#define HAS_KEY " (job_id, project, name) = ($1, coalesce($2, ''), $3)"
#define KEY_VALUES(key) as_int((key)->job_id), as_text((key)->project), as_text((key)->name)

/* Whether an open job is to read the file. */
#define IS_NEEDED                                                                                  \
    " (job_id::text, project, name) IN (SELECT coalesce(input->>'job', '0'),"                      \
    "  coalesce(jobs.project, ''), coalesce(input->>'upload', input->>'file', input->>'path')"     \
    " FROM jobs, jsonb_path_query(spec::jsonb, '$.inputs[*]') AS input"                            \
    " WHERE state < 'succeeded' AND strpos(spec, '\"inputs\"') > 0 AND input->>'store' IS NULL)"

static json_t *describe(Row row)
{
    const char *project = row_text(row, "project");
    return json_pack("{sI ss ss? sI ss so so}", "id", (json_int_t)row_int(row, "id"), "name",
                     row_text(row, "name"), "project", *project ? project : NULL, "size_bytes",
                     (json_int_t)row_int(row, "size_bytes"), "sha256", row_text(row, "sha256"),
                     "created", time_to_json(row_time(row, "created")), "expires",
                     time_to_json(row_time(row, "expires")));
}

static bool check_found(const PGresult *rows, const FileKey *key, GError **error)
{
    if (!rows || PQntuples(rows) > 0) {
        return rows != NULL;
    }
    return key->job_id
               ? fail(error, ERROR_NOT_FOUND,
                      "no job %" PRId64 " of this project has returned \"%s\", or it has "
                      "expired",
                      key->job_id, key->name)
               : fail(error, ERROR_NOT_FOUND, "this project has no upload named \"%s\"", key->name);
}

/* Until the transaction ends, so that two writers cannot both find room. */
static bool begin_for_project(Database *database, const FileKey *key, GError **error)
{
    static const char sql[] =
        "SELECT pg_advisory_xact_lock(hashtext('sunward files'), hashtext(coalesce($1, '')))";
    return database_begin(database, error) &&
           query_run(database, sql, VALUES(as_text(key->project)), error);
}

/* `sha256` is that of what would take the file's place, or NULL. */
static bool check_unneeded(Database *database, const FileKey *key, const char *sha256,
                           GError **error)
{
    static const char sql[] = "SELECT id FROM files WHERE" HAS_KEY
                              " AND sha256 IS DISTINCT FROM $4 AND (" IS_NEEDED ") IS TRUE";
    g_autoptr(PGresult) rows =
        query(database, sql, VALUES(KEY_VALUES(key), as_text(sha256)), error);
    return rows && (PQntuples(rows) == 0 ||
                    fail(error, ERROR_CONFLICT,
                         "\"%s\" is an input of a job that has not ended; wait for that job or "
                         "cancel it",
                         key->name));
}

static bool check_room(Database *database, const DataSettings *settings, const FileKey *key,
                       size_t size, GError **error)
{
    static const char sql[] =
        "SELECT coalesce(sum(greatest(size_bytes, $4)), 0)::bigint AS used FROM files"
        " WHERE project = coalesce($2, '') AND (job_id, name) <> ($1, $3)";
    g_autoptr(PGresult) rows =
        query(database, sql, VALUES(KEY_VALUES(key), as_int(LEAST_COUNTED_BYTES)), error);
    if (!rows) {
        return false;
    }
    int64_t used = row_int((Row){rows, 0}, "used");
    return (double)used + (double)MAX(size, LEAST_COUNTED_BYTES) <=
               settings->project_limit_gib * BYTES_PER_GIB ||
           fail(error, ERROR_CONFLICT,
                "\"%s\" would take the project's files, now %" PRId64 " bytes, past "
                "data.project_limit_gib, %g; delete some",
                key->name, used, settings->project_limit_gib);
}

static bool save_chunks(Database *database, int64_t id, GBytes *content, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    for (size_t offset = 0; offset < size; offset += CHUNK_BYTES) {
        if (!query_run(database, "INSERT INTO file_chunks VALUES ($1, $2, $3)",
                       VALUES(as_int(id), as_int((int64_t)offset),
                              as_bytes(bytes + offset, MIN(size - offset, CHUNK_BYTES))),
                       error)) {
            return false;
        }
    }
    return true;
}

/* The same content keeps its row, since a task may be reading it. */
static json_t *write_file(Database *database, const DataSettings *settings, const FileKey *key,
                          GBytes *content, GError **error)
{
    static const char sql[] =
        "INSERT INTO files (job_id, project, name, sha256, size_bytes, created, expires)"
        " VALUES ($1, coalesce($2, ''), $3, $4, $5, $6, $7)"
        " ON CONFLICT (job_id, project, name) DO UPDATE SET expires = excluded.expires"
        " RETURNING *, EXISTS (SELECT FROM file_chunks WHERE file_id = id) AS is_written";
    g_autofree char *sha256 = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
    if (!check_unneeded(database, key, sha256, error) ||
        !query_run(database, "DELETE FROM files WHERE" HAS_KEY " AND sha256 <> $4",
                   VALUES(KEY_VALUES(key), as_text(sha256)), error)) {
        return NULL;
    }
    Time now = wall_clock();
    g_autoptr(PGresult) rows =
        query(database, sql,
              VALUES(KEY_VALUES(key), as_text(sha256), as_int((int64_t)g_bytes_get_size(content)),
                     as_time(now), as_time(now + settings->keep_s)),
              error);
    Row row = {rows, 0};
    return rows && (row_bool(row, "is_written") ||
                    save_chunks(database, row_int(row, "id"), content, error))
               ? describe(row)
               : NULL;
}

/* Takes over `description`, which is NULL after a failure. The project's lock goes either way. */
static json_t *finish(Database *database, json_t *description, GError **error)
{
    json_auto_t *owned = description;
    if (!owned) {
        query_script(database, "ROLLBACK", NULL);
    }
    return owned && database_commit(database, error) ? g_steal_pointer(&owned) : NULL;
}

json_t *files_save(Database *database, const DataSettings *settings, const FileKey *key,
                   GBytes *content, GError **error)
{
    bool fits = begin_for_project(database, key, error) &&
                check_room(database, settings, key, g_bytes_get_size(content), error);
    return finish(database, fits ? write_file(database, settings, key, content, error) : NULL,
                  error);
}

bool files_find(Database *database, const FileKey *key, StoredFile *file, GError **error)
{
    g_autoptr(PGresult) rows = query(database, "SELECT id, size_bytes FROM files WHERE" HAS_KEY,
                                     VALUES(KEY_VALUES(key)), error);
    FOR_EACH_ROW (row, rows) {
        *file = (StoredFile){row_int(row, "id"), row_int(row, "size_bytes")};
    }
    return check_found(rows, key, error);
}

GBytes *files_read_chunk(Database *database, const StoredFile *file, int64_t offset, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT bytes FROM file_chunks WHERE (file_id, start_offset) = ($1, $2)",
              VALUES(as_int(file->id), as_int(offset)), error);
    FOR_EACH_ROW (row, rows) {
        size_t size;
        const void *bytes = row_bytes(row, "bytes", &size);
        return g_bytes_new(bytes, size);
    }
    if (rows) {
        fail(error, ERROR_NOT_FOUND, "the file was deleted while it was being read");
    }
    return NULL;
}

json_t *files_delete(Database *database, const FileKey *key, GError **error)
{
    g_autoptr(PGresult) rows =
        begin_for_project(database, key, error) && check_unneeded(database, key, NULL, error)
            ? query(database, "DELETE FROM files WHERE" HAS_KEY " RETURNING *",
                    VALUES(KEY_VALUES(key)), error)
            : NULL;
    return finish(database, check_found(rows, key, error) ? describe((Row){rows, 0}) : NULL, error);
}

bool files_expire(Database *database, GError **error)
{
    return query_run(database,
                     "DELETE FROM files WHERE expires <= $1 AND (" IS_NEEDED ") IS NOT TRUE",
                     VALUES(as_time(wall_clock())), error);
}

json_t *files_list(Database *database, const FileQuery *request, GError **error)
{
    static const char sql[] = "WITH own AS MATERIALIZED (SELECT * FROM files WHERE job_id = $1"
                              "  AND ($2 IS NULL OR project = ANY(string_to_array($2, ','))))"
                              " SELECT * FROM own WHERE id < $3 ORDER BY id DESC LIMIT $4";
    g_autoptr(PGresult) rows = query(database, sql,
                                     VALUES(as_int(request->job_id), as_text(request->projects),
                                            as_int(request->below_id), as_int(request->limit)),
                                     error);
    json_t *list = rows ? json_array() : NULL;
    FOR_EACH_ROW (row, rows) {
        json_array_append_new(list, describe(row));
    }
    return list;
}

bool files_project_of_job(Database *database, int64_t job_id, char **project, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT project FROM jobs WHERE id = $1", VALUES(as_int(job_id)), error);
    FOR_EACH_ROW (row, rows) {
        *project = g_strdup(row_text(row, "project"));
    }
    return rows_found(rows, "job", job_id, error);
}

bool files_key_of_input(const JobSpec *spec, const JobFile *input, FileKey *key, GError **error)
{
    *key = (FileKey){spec->project, .name = input->upload ? input->upload : input->file};
    return input->upload ||
           g_ascii_string_to_signed(input->job, 10, 1, INT64_MAX, &key->job_id, NULL) ||
           fail(error, ERROR_NOT_FOUND,
                "\"%.80s\" is neither a job's id nor a step of the workflow", input->job);
}
