#include "datacenter/formats/file.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "datacenter/formats/inputs.h"

#define BYTES_PER_MIB (1024 * 1024)
#define CHUNK_BYTES (256 * 1024)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gzFile, gzclose, NULL)

bool fail_at(GError **error, const char *path, size_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A quoted value may have been cut in the middle of a character. */
    g_autofree char *valid = g_utf8_make_valid(problem, -1);
    if (path && line == 0) {
        return fail(error, ERROR_INPUT, "%s: %s", path, valid);
    }
    return path ? fail(error, ERROR_INPUT, "%s:%zu: %s", path, line, valid)
                : fail(error, ERROR_INPUT, "line %zu: %s", line, valid);
}

static bool read_bytes(const char *path, size_t limit_mib, GString *bytes, GError **error)
{
    inputs_note(path);
    g_auto(gzFile) file = gzopen(path, "rbe");
    if (!file) {
        return fail(error, ERROR_INPUT, "%s: %s", path, g_strerror(errno));
    }
    for (int count = 1; count > 0;) {
        size_t size = bytes->len;
        g_string_set_size(bytes, size + CHUNK_BYTES);
        count = gzread(file, bytes->str + size, CHUNK_BYTES);
        g_string_truncate(bytes, size + MAX(count, 0));
        if (bytes->len > limit_mib * BYTES_PER_MIB) {
            return fail(error, ERROR_INPUT, "%s: holds more than the limit of %zu MiB", path,
                        limit_mib);
        }
    }
    int status;
    const char *problem = gzerror(file, &status);
    if (status == Z_OK) {
        return true;
    }
    /* zlib's message begins with the path. */
    return fail(error, ERROR_INPUT, "%s%s", problem,
                status == Z_ERRNO ? "" : "; the gzip file is truncated or damaged");
}

static void unify_line_ends(GString *text)
{
    const char *end = text->str + text->len;
    char *kept = memchr(text->str, '\r', text->len);
    if (!kept) {
        return;
    }
    for (const char *next = kept; next < end; next++) {
        if (*next != '\r') {
            *kept++ = *next;
        } else if (next[1] != '\n') {
            *kept++ = '\n';
        }
    }
    g_string_truncate(text, kept - text->str);
}

size_t text_line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text[i] == '\n';
    }
    return line;
}

static bool check_encoding(const char *path, const GString *text, GError **error)
{
    const char *invalid;
    if (g_utf8_validate_len(text->str, text->len, &invalid)) {
        return true;
    }
    return fail_at(error, path, text_line_at(text->str, invalid - text->str),
                   "this is not UTF-8 text; save the file as UTF-8");
}

char *file_read_text(const char *path, size_t limit_mib, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_bytes(path, limit_mib, text, error)) {
        return NULL;
    }
    if (strncmp(text->str, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
    }
    unify_line_ends(text);
    return check_encoding(path, text, error) ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}

char *file_resolve(const char *referrer, const char *name)
{
    if (g_path_is_absolute(name)) {
        return g_strdup(name);
    }
    /* ".." in `name` is left to the kernel, which knows where symbolic links lead. */
    g_autofree char *folder = g_path_get_dirname(referrer);
    g_autofree char *current = g_get_current_dir();
    return g_build_filename(g_path_is_absolute(folder) ? "" : current,
                            strcmp(folder, ".") == 0 ? "" : folder, name, NULL);
}

void file_resolve_in_place(const char *referrer, char **name)
{
    g_autofree char *given = *name;
    *name = given ? file_resolve(referrer, given) : NULL;
}
