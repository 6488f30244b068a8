/* From the values that a file gives, in any order and with any flaws, to a series. */
#pragma once

#include "models/series.h"

typedef enum {
    SAMPLES_SPANS,  /* each has its start and its end */
    SAMPLES_STARTS, /* each has one stamp, in `start`, at which its interval begins */
    SAMPLES_ENDS,   /* likewise, at which it ends */
} SampleTiming;

typedef struct {
    SeriesPoint point;   /* the value is NAN where the file has none */
    size_t line;         /* 0 where lines mean nothing */
    const char *skipped; /* its local time as written, if that does not exist; else NULL */
} Sample;

/* Uses up `samples`, an array of Sample. Warns of gaps, of times that do not exist and of two
 * values for one time, a line for each kind; all of those are filled as the series fills gaps. */
Series *samples_to_series(GArray *samples, SampleTiming timing, const char *path, GError **error);

/* The same as an array of SeriesPoint, with the gaps left open. Without `path` it warns of nothing.
 */
GArray *samples_to_points(GArray *samples, SampleTiming timing, const char *path, GError **error);
