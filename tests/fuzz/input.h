/* What the fuzz targets share. They run in a scratch directory of their own. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "models/error.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns `name`. */
const char *input_write(const char *name, const void *data, size_t size);

/* As a string, which ends at the first NUL. */
char *input_text(const uint8_t *data, size_t size);

/* The input as several texts, with a line "--" between one and the next. */
typedef struct {
    char **texts;
    char **next;
} InputParts;

InputParts input_split(const uint8_t *data, size_t size);
void input_parts_clear(InputParts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputParts, input_parts_clear)

/* NULL after the last. */
const char *input_next_part(InputParts *parts);

/* A reader either succeeds or says why not. Clears the error. */
void input_check_verdict(bool succeeded, GError **error);
