#include "tests/unit/formats/scratch.h"

#include <zlib.h>

void scratch_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
}

const char *scratch_write(const char *name, const char *text)
{
    g_assert_cmpint(g_mkdir_with_parents(g_get_user_cache_dir(), 0700), ==, 0);
    char *path = g_build_filename(g_get_user_cache_dir(), name, NULL);
    g_test_queue_free(path);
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
