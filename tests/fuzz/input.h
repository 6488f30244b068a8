/* What the fuzz targets share. They run in a scratch directory of their own. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "models/error.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns `name`. */
const char *input_write(const char *name, const void *data, size_t size);

/* A reader either succeeds or says why not. Clears the error. */
void input_check_verdict(bool succeeded, GError **error);
