/* Lengths of time as people type them, in a query string or on the command line. */
#pragma once

#include <stdbool.h>

/* Reads "90", "45s", "1.5h", "1h30m", "2 days", "hour" or "1:30:00". A bare number is seconds. */
bool duration_parse(const char *text, double *seconds);
