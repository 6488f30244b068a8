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

char *input_text(const uint8_t *data, size_t size)
{
    return g_strndup(size ? (const char *)data : "", size);
}

InputParts input_split(const uint8_t *data, size_t size)
{
    g_autofree char *text = input_text(data, size);
    char **texts = g_strsplit(text, "--\n", -1);
    return (InputParts){texts, texts};
}

void input_parts_clear(InputParts *parts)
{
    g_clear_pointer(&parts->texts, g_strfreev);
}

const char *input_next_part(InputParts *parts)
{
    return *parts->next ? *parts->next++ : NULL;
}

void input_check_verdict(bool succeeded, GError **error)
{
    g_assert_true(succeeded == (*error == NULL));
    g_assert_true(succeeded || *(*error)->message);
    g_clear_error(error);
}
