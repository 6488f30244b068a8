/* Numbers as programs and people write them. */
#pragma once

#include <stdbool.h>

/* Reads a finite decimal number, such as -1.5 or 2e3, from the start of `text`. Returns where it
 * ends, or NULL if there is none. */
const char *number_scan(const char *text, double *number);

/* Reads all of `text` as a number whose decimal mark is `mark`, '.' or ','. The other of the two,
 * a space or an apostrophe may stand between groups of three digits. */
bool number_parse(const char *text, char mark, double *number);
