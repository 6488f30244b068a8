#include "tests/unit/formats/scratch.h"

#include <glib/gstdio.h>
#include <string.h>
#include <zlib.h>

static char *folder;

int scratch_run_tests(void)
{
    folder = g_dir_make_tmp("sunward-XXXXXX", NULL);
    g_assert_nonnull(folder);
    int status = g_test_run();
    g_assert_cmpint(g_rmdir(folder), ==, 0);
    return status;
}

static void remove_file(void *path)
{
    g_remove(path);
    g_free(path);
}

const char *scratch_write(const char *name, const char *text)
{
    char *path = g_build_filename(folder, name, NULL);
    g_test_queue_destroy(remove_file, path);
    gzFile file = gzopen(path, g_str_has_suffix(name, ".gz") ? "wb1" : "wbT");
    g_assert_cmpint(gzputs(file, text), >=, 0);
    g_assert_cmpint(gzclose(file), ==, Z_OK);
    return path;
}

void assert_refused(GError **error, const char *pattern)
{
    if (!*error || !g_pattern_match_simple(pattern, (*error)->message)) {
        g_error("expected \"%s\", got \"%s\"", pattern, *error ? (*error)->message : "success");
    }
    g_assert_true(error_is_bad_input(*error));
    g_clear_error(error);
}

char *describe_series(const Series *series)
{
    GString *text = g_string_new(NULL);
    size_t count;
    const SeriesPoint *points = series_points(series, &count);
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(text, "%.5s%c%g ",
                               strchr(time_format(points[i].start).text, 'T') + 1,
                               points[i].estimated ? '~' : '=', points[i].value);
    }
    g_string_append_len(text, strchr(time_format(series_end(series)).text, 'T') + 1, 5);
    return g_string_free(text, FALSE);
}
