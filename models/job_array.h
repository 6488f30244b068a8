/* An array's indices and its limit, written as for sbatch: "0-15:4,20%2". */
#pragma once

#include "models/error.h"

#define ARRAY_TASK_LIMIT 500000

typedef struct {
    int count;
    int lowest;
    int highest;
    int stride; /* 1 unless it is a single range with a step */
    int limit;  /* on the tasks that are planned or running at once; 0 for none */
} JobArray;

/* Appends the indices (int), ascending and each once, to `indices`, which may be NULL. */
bool job_array_parse(const char *text, JobArray *array, GArray *indices, GError **error);
