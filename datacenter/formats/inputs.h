/* The files that this process has read, so that no output takes the place of one. */
#pragma once

#include "models/error.h"

void inputs_note(const char *path);

/* Fails if `path` leads to one of them, under whatever name. */
bool inputs_spare(const char *path, GError **error);
