#include "api/cli/job_files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "models/stores.h"

#define CONTENT_NAME_DIGITS 16

char *upload_path(const char *name, const char *project)
{
    g_autofree char *path = client_name_path("upload", name);
    g_autofree char *escaped = project ? g_uri_escape_string(project, NULL, FALSE) : NULL;
    return g_strconcat(path, project ? "?project=" : NULL, escaped, NULL);
}

char *output_path(const char *job, const char *name, GError **error)
{
    g_autofree char *escaped = name ? g_uri_escape_string(name, NULL, FALSE) : NULL;
    g_autofree char *suffix = g_strconcat("/outputs", name ? "?name=" : NULL, escaped, NULL);
    return client_id_path("job", job, suffix, error);
}

json_t *outputs_list(const char *job, GError **error)
{
    g_autofree char *path = output_path(job, NULL, error);
    return path ? client_list(path + strlen("/v1/"), NULL, G_MAXSIZE, error) : NULL;
}

static GBytes *read_local(const char *local, GError **error)
{
    struct stat status;
    if (stat(local, &status) != 0) {
        fail(error, ERROR_INPUT, "%s: %s", local, g_strerror(errno));
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        fail(error, ERROR_INPUT, "%s: is not a regular file; pack a directory with tar", local);
        return NULL;
    }
    if (status.st_size > API_FILE_LIMIT_BYTES) {
        fail(error, ERROR_INPUT, "%s: is larger than the %d bytes that the API takes; use a store",
             local, API_FILE_LIMIT_BYTES);
        return NULL;
    }
    char *bytes;
    size_t size;
    return g_file_get_contents(local, &bytes, &size, error) ? g_bytes_new_take(bytes, size) : NULL;
}

json_t *upload_file(Client *client, const char *local, const char *name, const char *project,
                    GError **error)
{
    g_autoptr(GBytes) content = read_local(local, error);
    if (!content) {
        return NULL;
    }
    g_autofree char *by_content = NULL;
    if (!name) {
        g_autofree char *sha256 = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
        g_autofree char *base = g_path_get_basename(local);
        by_content = g_strdup_printf("%.*s/%s", CONTENT_NAME_DIGITS, sha256, base);
    }
    g_autofree char *path = upload_path(name ? name : by_content, project);
    return client_call(client, &(ClientRequest){"PUT", path, .content = content}, error);
}

/* A file below the current directory lies at the same path in the task. */
static json_t *path_in_task(const char *local)
{
    const char *relative = g_str_has_prefix(local, "./") ? local + strlen("./") : local;
    g_autofree char *base = g_path_get_basename(local);
    return json_string(relative_path_is_valid(relative) ? relative : base);
}

static json_t *read_input(Client *client, const char *text, const char *project, GError **error)
{
    /* A local file's name may hold the marks of the other forms. */
    bool is_plain = g_file_test(text, G_FILE_TEST_EXISTS) && g_utf8_validate(text, -1, NULL);
    json_auto_t *input = is_plain ? json_pack("{ss}", "upload", text)
                                  : job_file_from_text(text, DIRECTION_INPUT, error);
    const char *local = json_string_value(json_object_get(input, "upload"));
    if (!local || (!is_plain && g_str_has_prefix(text, "upload:"))) {
        return g_steal_pointer(&input);
    }
    json_auto_t *upload = upload_file(client, local, NULL, project, error);
    if (!upload) {
        return NULL;
    }
    if (!json_is_string(json_object_get(input, "path"))) {
        json_object_set_new(input, "path", path_in_task(local));
    }
    json_object_set(input, "upload", json_object_get(upload, "name"));
    return g_steal_pointer(&input);
}

static bool append(json_t *spec, const char *key, json_t *file)
{
    if (!json_object_get(spec, key)) {
        json_object_set_new(spec, key, json_array());
    }
    return json_array_append_new(json_object_get(spec, key), file) == 0;
}

bool job_files_attach(Client *client, json_t *spec, char **inputs, char **outputs, GError **error)
{
    for (char **text = outputs; text && *text; text++) {
        if (!append(spec, "outputs", job_file_from_text(*text, DIRECTION_OUTPUT, error))) {
            return false;
        }
    }
    const char *project = json_string_value(json_object_get(spec, "project"));
    for (char **text = inputs; text && *text; text++) {
        if (!append(spec, "inputs", read_input(client, *text, project, error))) {
            return false;
        }
    }
    return true;
}
