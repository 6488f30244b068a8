/* The files that a job reads and writes, and what it requires of its hosts. Few jobs have any, so
 * a JobSpec holds them behind one pointer. */
#pragma once

#include "models/codec.h"

#define JOB_FILE_COUNT_LIMIT 10000 /* of inputs, and of outputs */

/* An input names one of `upload`, `store` and `job`. An output names a store, or nothing if it is
 * returned to the API. */
typedef struct {
    char *path; /* below the working directory: relative, with no empty, "." or ".." part */
    char *upload;
    char *store;
    char *job;         /* an earlier job of the project, whose output this is */
    char *file;        /* its path in the store or among that job's outputs; by default `path` */
    double size_bytes; /* for planning; NAN if unknown */
} JobFile;

typedef struct {
    GArray *inputs;  /* JobFile; every task gets them all */
    GArray *outputs; /* JobFile; taken from the task of rank 0 */
    char *architecture;
    char **labels;
    double host_memory_gib;
} JobData;

/* For the JobSpec fields inputs, outputs, architecture, labels and host_memory_gib. */
extern const FieldCodec job_data_codec;

/* Both take NULL. */
JobData *job_data_copy(const JobData *data);
void job_data_free(JobData *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobData, job_data_free)

typedef enum {
    DIRECTION_INPUT,
    DIRECTION_OUTPUT,
} Direction;

/* `data` may be NULL. */
static inline int job_file_count(const JobData *data, Direction direction)
{
    return data ? (int)(direction == DIRECTION_INPUT ? data->inputs : data->outputs)->len : 0;
}

static inline JobFile *job_file(const JobData *data, Direction direction, int index)
{
    const GArray *files = direction == DIRECTION_INPUT ? data->inputs : data->outputs;
    return &g_array_index(files, JobFile, index);
}

/* Whether the path stays below the directory that it is taken from, links apart. */
bool relative_path_is_valid(const char *path);

/* The JSON of a file as typed: [upload:|STORE:|job:JOB:]FILE[=PATH][@SIZE], as in
 * archive:runs/7.dat=in.dat@40GB. An input with no prefix is an upload. */
json_t *job_file_from_text(const char *text, Direction direction, GError **error);
