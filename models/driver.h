/* How attempts are run on hosts. One driver serves all the hosts of its kind. */
#pragma once

#include "models/event.h"

/* What is kept of each stream of each task. A task that writes more runs on, and its log ends
 * with a line that says so. */
#define OUTPUT_LIMIT_BYTES (16 * 1024 * 1024)

typedef enum {
    STREAM_STDOUT,
    STREAM_STDERR,
} OutputStream;

/* Bytes that a task wrote. After an adoption they come again from offset 0, cut differently. */
typedef struct {
    int64_t job_id;
    int attempt;
    int rank;
    OutputStream stream;
    int64_t offset;
    const void *bytes;
    size_t size;
} OutputChunk;

/* Where a driver reports. It may call from any thread, also from inside start and stop, and the
 * arguments last only for the call. An attempt's output comes before its EXITED or GONE event. */
typedef struct {
    void (*event)(void *context, const Event *event);
    void (*output)(void *context, const OutputChunk *chunk);
    void *context;
} DriverSink;

typedef struct Driver Driver;

/* No call blocks, and none keeps `job`. */
struct Driver {
    /* Makes job->attempt run, adopting whatever exists of it and never running its command twice.
     * Reports STARTED, then EXITED. What ran stays on the hosts until `stop`, so that a controller
     * that dies before it stores the outcome can read it again. */
    void (*start)(Driver *driver, const Job *job);

    /* Removes all of job->attempt, even one that this process did not start, and reports GONE once
     * that is certain. */
    void (*stop)(Driver *driver, const Job *job);

    /* Reports what is due by `now`, and returns when to call again. NULL for a driver that keeps
     * its own time. */
    Time (*advance)(Driver *driver, Time now);

    /* Leaves what runs on the hosts running. */
    void (*free)(Driver *driver);
};
