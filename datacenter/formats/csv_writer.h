/* CSV output that is safe to open in a spreadsheet. */
#pragma once

#include <stdio.h>

#include "models/error.h"

FILE *csv_writer_open(const char *path, const char *header, GError **error);

/* Writes a user's text as one cell. Text that a spreadsheet would run as a formula gets a ' first.
 */
void csv_writer_text(FILE *file, const char *text);

/* Fails if any write did. */
bool csv_writer_close(FILE *file, const char *path, GError **error);
