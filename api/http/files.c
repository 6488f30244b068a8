/* /v1/uploads and /v1/jobs/{id}/outputs. */
#include "api/http/data.h"

#include "api/http/ledger_filter.h"
#include "api/http/page.h"
#include "api/http/spool.h"
#include "sql/files.h"

#define NAME_LIMIT_BYTES 1024

static const Field upload_fields[] = {{FIELD(ListQuery, project, FIELD_NAME)}, {0}};
static const Field uploads_fields[] = {PAGE_FIELDS, {FIELD(ListQuery, project, FIELD_NAME)}, {0}};
static const Field output_fields[] = {{FIELD(ListQuery, name, FIELD_TEXT), .min = 1}, {0}};
static const Field outputs_fields[] = {
    PAGE_FIELDS, {FIELD(ListQuery, name, FIELD_TEXT), .min = 1}, {0}};

static bool reply_list(Request *request, const ListQuery *query, const char *projects,
                       GError **error)
{
    FileQuery wanted = {request->id, projects, .limit = query->limit + 1};
    json_t *files = list_query_below_id(query, &wanted.below_id, error)
                        ? files_list(request->database, &wanted, error)
                        : NULL;
    return files &&
           reply_overfull_page(request, request->id ? "outputs" : "uploads", files, query->limit);
}

static bool copy_content(Database *database, const StoredFile *file, FILE *spool, GError **error)
{
    for (int64_t offset = 0; offset < file->size_bytes;) {
        g_autoptr(GBytes) chunk = files_read_chunk(database, file, offset, error);
        if (!chunk) {
            return false;
        }
        fwrite(g_bytes_get_data(chunk, NULL), 1, g_bytes_get_size(chunk), spool);
        offset += (int64_t)g_bytes_get_size(chunk);
    }
    return true;
}

static bool reply_content(Request *request, const FileKey *key, GError **error)
{
    StoredFile file;
    g_autoptr(FILE) spool =
        files_find(request->database, key, &file, error) ? spool_open(error) : NULL;
    if (!spool || !copy_content(request->database, &file, spool, error) ||
        !reply_spool(request, "application/octet-stream", spool, error)) {
        return false;
    }
    reply_header(request, MHD_HTTP_HEADER_CONTENT_DISPOSITION, "attachment");
    return true;
}

static bool reply_deletion(Request *request, const FileKey *key, GError **error)
{
    json_t *file = files_delete(request->database, key, error);
    return file && reply_json(request, MHD_HTTP_OK, file);
}

bool get_uploads(Request *request, GError **error)
{
    g_auto(ListQuery) query = {.limit = PAGE_DEFAULT};
    g_autofree char *projects = NULL;
    return request_query(request, uploads_fields, &query, error) &&
           filter_projects(request, query.project, &projects, error) &&
           reply_list(request, &query, projects, error);
}

/* The key borrows from the query and the request. */
static bool read_upload_key(const Request *request, ListQuery *query, FileKey *key, GError **error)
{
    if (!request_query(request, upload_fields, query, error) ||
        !caller_settle_project(request->caller, &query->project, error)) {
        return false;
    }
    *key = (FileKey){query->project, .name = request->name};
    return (relative_path_is_valid(key->name) && strlen(key->name) <= NAME_LIMIT_BYTES) ||
           fail_field(error, "", "name",
                      "must be a relative path of up to %d bytes, with no empty, \".\" or \"..\" "
                      "part and no control character",
                      NAME_LIMIT_BYTES);
}

bool put_upload(Request *request, GError **error)
{
    g_auto(ListQuery) query = {0};
    FileKey key;
    g_autoptr(GBytes) content = g_bytes_new_static(request->body->str, request->body->len);
    json_t *file = read_upload_key(request, &query, &key, error)
                       ? files_save(request->database, request->fleet->data, &key, content, error)
                       : NULL;
    return file && reply_json(request, MHD_HTTP_OK, file);
}

bool get_upload(Request *request, GError **error)
{
    g_auto(ListQuery) query = {0};
    FileKey key;
    return read_upload_key(request, &query, &key, error) && reply_content(request, &key, error);
}

bool delete_upload(Request *request, GError **error)
{
    g_auto(ListQuery) query = {0};
    FileKey key;
    return read_upload_key(request, &query, &key, error) && reply_deletion(request, &key, error);
}

bool get_outputs(Request *request, GError **error)
{
    g_auto(ListQuery) query = {.limit = PAGE_DEFAULT};
    if (!request_query(request, outputs_fields, &query, error) ||
        !files_project_of_job(request->database, request->id, &query.project, error)) {
        return false;
    }
    return query.name
               ? reply_content(request, &(FileKey){query.project, request->id, query.name}, error)
               : reply_list(request, &query, NULL, error);
}

bool delete_output(Request *request, GError **error)
{
    g_auto(ListQuery) query = {0};
    return request_query(request, output_fields, &query, error) &&
           (query.name || fail_field(error, "", "name", "is required")) &&
           files_project_of_job(request->database, request->id, &query.project, error) &&
           reply_deletion(request, &(FileKey){query.project, request->id, query.name}, error);
}
