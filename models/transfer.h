/* How a driver gets the bytes of a job's inputs and hands over those of its outputs.
 *
 * The prolog puts every input into every task before the command begins, so before STARTED. If the
 * command exits with 0, the driver reports EPILOG_BEGAN and returns every output from rank 0,
 * before EXITED. It reports TRANSFER_ENDED for each file and task. If a file cannot be moved, the
 * attempt exits with OUTCOME_STAGING_FAILED and a message that names the file and the cause; but an
 * ERROR_UNAVAILABLE is worth another try. After an adoption a file may be moved again. */
#pragma once

#include "models/job_spec.h"

/* One file of one attempt. */
typedef struct {
    int64_t job_id;
    int attempt;
    const JobSpec *spec;
    Direction direction;
    int index; /* see job_file */
} FileTicket;

typedef struct FileStream FileStream;

/* Every call may block, so they belong on worker threads, one thread to a stream at a time. A
 * stream holds at most a few MiB. Errors are for people, and name the file. */
struct FileStream {
    int64_t size_bytes; /* of an input */

    /* Of an input: fills some of the buffer. 0 at the end, and -1 on failure. */
    gssize (*read)(FileStream *stream, void *buffer, size_t size, GError **error);

    /* Of an output: takes all the bytes. It fails past the size limit. */
    bool (*write)(FileStream *stream, const void *bytes, size_t size, GError **error);

    /* Of an output: makes it durable and visible, whole. One that is freed before is discarded. */
    bool (*commit)(FileStream *stream, GError **error);

    void (*free)(FileStream *stream);
};

static inline void file_stream_free(FileStream *stream)
{
    stream->free(stream);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileStream, file_stream_free)

typedef struct FilePort FilePort;

struct FilePort {
    /* For any thread. It blocks, and keeps nothing of the ticket. */
    FileStream *(*open)(FilePort *port, const FileTicket *ticket, GError **error);
};

/* One file's way to or from one task. */
typedef struct {
    Direction direction;
    int index;
    int64_t size_bytes;
    double duration_s; /* from the opening of its stream to the last byte's arrival */
} Transfer;
