/* The sizes that a job can run at.
 *
 *   {kind: moldable, tasks: [2, 4, 8], speedup: [1, 1.9, 3.4]}
 *   {kind: malleable, cores_per_task: [1, 2, 4], speedup: [1, 1.9, 3.4]}
 *   {kind: evolving, cores_per_task: [1, 8, 2], runtime_s: [600, 3600, 300]}
 */
#pragma once

#include "models/job_spec.h"

#define SHAPE_SIZE_LIMIT 16

typedef enum {
    SHAPE_RIGID,
    SHAPE_MOLDABLE,  /* its size is chosen at the start */
    SHAPE_EVOLVING,  /* its sizes are phases, in order */
    SHAPE_MALLEABLE, /* its size may change at any time */
} ShapeKind;

typedef struct {
    int tasks;
    int cores_per_task;
    double speedup; /* over the job's own size, which runtime_s is for; 1 in a phase */
} Size;

typedef struct {
    ShapeKind kind;
    int count; /* a rigid job has its own size alone */
    Size sizes[SHAPE_SIZE_LIMIT];
    double phase_ends_s[SHAPE_SIZE_LIMIT]; /* in work done; INFINITY for the last */
} Shape;

/* Fails only for a spec that job_spec_check refuses. */
bool shape_of(const JobSpec *spec, Shape *shape, GError **error);

static inline Size size_of_spec(const JobSpec *spec)
{
    return (Size){spec->tasks, spec->cores_per_task, 1};
}

static inline bool size_equal(const Size *a, const Size *b)
{
    return a->tasks == b->tasks && a->cores_per_task == b->cores_per_task;
}

/* Whether the planner may do more with it than run it once, at one size, on the same hosts. */
static inline bool job_is_flexible(const JobSpec *spec)
{
    return spec->shape || spec->preemptible || spec->migratable;
}
