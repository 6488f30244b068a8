/* Text files, read whole. */
#pragma once

#include "models/error.h"

#define CONFIG_FILE_LIMIT_MIB 16
#define DATA_FILE_LIMIT_MIB 512

/* Reads UTF-8 text, plain or gzipped, of at most `limit_mib` once unpacked. The result has no
 * byte-order mark, and its lines end in LF. */
char *file_read_text(const char *path, size_t limit_mib, GError **error);

/* The absolute path of the file that the file at `referrer` calls `name`. */
char *file_resolve(const char *referrer, const char *name);

/* Replaces the owned `*name`, unless it is NULL, by that path. */
void file_resolve_in_place(const char *referrer, char **name);

/* The line, counted from 1, of the byte at `offset`. */
size_t text_line_at(const char *text, size_t offset);

/* Fails with ERROR_INPUT and "PATH:LINE: problem", or "line LINE: problem" without a path.
 * Line 0 is left out. */
bool fail_at(GError **error, const char *path, size_t line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
