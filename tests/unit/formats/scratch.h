/* Files that last as long as one test. */
#pragma once

#include "models/series.h"

/* g_test_run, with a temporary folder for the files. */
int scratch_run_tests(void);

/* Returns the file's path, which the test owns. A name that ends in .gz is compressed. */
const char *scratch_write(const char *name, const char *text);

/* Asserts bad input with a message that matches a pattern of * and ?, and clears the error. */
void assert_refused(GError **error, const char *pattern);

/* "HH:MM=value ... HH:MM" in UTC, with ~ in place of = for an estimate. */
char *describe_series(const Series *series);
