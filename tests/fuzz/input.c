#include "tests/fuzz/input.h"

#include <stdio.h>

static void drop_log(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                     G_GNUC_UNUSED const char *message, G_GNUC_UNUSED void *data)
{
}

/* Warnings about the data are expected. A critical one is a misuse of GLib. */
// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer sets the parameters
int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    g_log_set_handler(NULL, G_LOG_LEVEL_WARNING | G_LOG_LEVEL_MESSAGE, drop_log, NULL);
    g_log_set_fatal_mask("GLib", G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    return 0;
}

const char *input_write(const char *name, const void *data, size_t size)
{
    FILE *file = fopen(name, "we");
    g_assert_nonnull(file);
    g_assert_cmpuint(fwrite(data, 1, size, file), ==, size);
    g_assert_cmpint(fclose(file), ==, 0);
    return name;
}

void input_check_verdict(bool succeeded, GError **error)
{
    g_assert_true(succeeded == (*error == NULL));
    g_assert_true(succeeded || *(*error)->message);
    g_clear_error(error);
}
