#include "sql/logs.h"

#include "sql/query.h"

bool logs_save(Database *database, const GArray *chunks, GError **error)
{
    static const char sql[] =
        "INSERT INTO log_chunks (job_id, attempt, rank, stream, end_offset, bytes)"
        " SELECT job_id, attempt, rank, stream, end_offset,"
        "  substring(bytes FROM (length(bytes) - (end_offset - known) + 1)::integer)"
        " FROM (SELECT chunk.*, greatest(0, max(end_offset) OVER earlier,"
        "   (SELECT max(end_offset) FROM log_chunks AS stored"
        "    WHERE (stored.job_id, stored.attempt, stored.rank, stored.stream)"
        "     = (chunk.job_id, chunk.attempt, chunk.rank, chunk.stream))) AS known"
        "  FROM unnest($1, $2, $3, $4, $5, $6) WITH ORDINALITY"
        "   AS chunk (job_id, attempt, rank, stream, end_offset, bytes, position)"
        "  WINDOW earlier AS (PARTITION BY job_id, attempt, rank, stream ORDER BY position"
        "   ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS placed"
        " WHERE end_offset > known AND length(bytes) > 0";
    g_autoptr(Batch) batch = batch_new();
    for (guint i = 0; i < chunks->len; i++) {
        const OutputChunk *chunk = &g_array_index(chunks, OutputChunk, i);
        batch_add(batch, VALUES(as_int(chunk->job_id), as_int(chunk->attempt), as_int(chunk->rank),
                                as_int(chunk->stream), as_int(chunk->offset + (int64_t)chunk->size),
                                as_bytes(chunk->bytes, chunk->size)));
    }
    return batch_run(database, sql, batch, error);
}

GString *logs_read(Database *database, const OutputChunk *from, GError **error)
{
    static const char sql[] =
        "SELECT end_offset, bytes FROM log_chunks"
        " WHERE (job_id, attempt, rank, stream) = ($1, $2, $3, $4) AND end_offset > $5"
        " ORDER BY end_offset";
    g_autoptr(PGresult) rows =
        query(database, sql,
              VALUES(as_int(from->job_id), as_int(from->attempt), as_int(from->rank),
                     as_int(from->stream), as_int(from->offset)),
              error);
    if (!rows) {
        return NULL;
    }
    GString *log = g_string_new(NULL);
    FOR_EACH_ROW (row, rows) {
        size_t size;
        const char *bytes = row_bytes(row, "bytes", &size);
        int64_t wanted = MIN((int64_t)size, row_int(row, "end_offset") - from->offset);
        g_string_append_len(log, bytes + size - wanted, wanted);
    }
    return log;
}
