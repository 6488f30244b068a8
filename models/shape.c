#include "models/shape.h"

#include <math.h>

#define PATH "shape"
#define LEAST_SPEEDUP 1e-3

static const char *const kind_names[] = {"rigid", "moldable", "evolving", "malleable", NULL};

typedef struct {
    ShapeKind kind;
    Numbers tasks;
    Numbers cores_per_task;
    Numbers speedup;
    Numbers runtime_s;
} Lists;

static const Field list_fields[] = {
    {FIELD(Lists, kind, FIELD_CHOICE), .required = true, .choices = kind_names},
    {FIELD(Lists, tasks, FIELD_NUMBERS), .min = 1, .max = 1e6},
    {FIELD(Lists, cores_per_task, FIELD_NUMBERS), .min = 1, .max = 1e6},
    {FIELD(Lists, speedup, FIELD_NUMBERS), .min = LEAST_SPEEDUP, .max = 1e6},
    {FIELD(Lists, runtime_s, FIELD_NUMBERS), .min = 1, .max = YEAR_S},
    {0},
};

typedef enum {
    UNUSED,
    OPTIONAL,
    REQUIRED,
} Use;

/* By kind, for the lists in the order of their fields. */
static const Use uses[][4] = {
    [SHAPE_MOLDABLE] = {OPTIONAL, OPTIONAL, REQUIRED, UNUSED},
    [SHAPE_EVOLVING] = {UNUSED, REQUIRED, UNUSED, REQUIRED},
    [SHAPE_MALLEABLE] = {UNUSED, REQUIRED, REQUIRED, UNUSED},
};

static bool check_lists(const Lists *lists, int count, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(uses[0]); i++) {
        const Field *field = &list_fields[i + 1];
        const Numbers *list = G_STRUCT_MEMBER_P(lists, field->offset);
        Use use = uses[lists->kind][i];
        if (use == (list->count > 0 ? UNUSED : REQUIRED)) {
            return fail_field(error, PATH, field->name, "is %s when the kind is %s",
                              use == UNUSED ? "not used" : "required", kind_names[lists->kind]);
        }
        if (list->count > SHAPE_SIZE_LIMIT) {
            return fail_field(error, PATH, field->name, "may have up to %d items",
                              SHAPE_SIZE_LIMIT);
        }
        if (list->count > 0 && count > 0 && list->count != count) {
            return fail_field(error, PATH, field->name, "must have %d items, as the other lists do",
                              count);
        }
    }
    return true;
}

static bool read_whole(const Numbers *list, int index, const char *name, int *value, GError **error)
{
    *value = list->count > 0 ? (int)list->values[index] : *value;
    return list->count == 0 || *value == list->values[index] ||
           fail_field(error, PATH, name, "must be whole numbers, not %g", list->values[index]);
}

static bool finish_phases(const Lists *lists, const JobSpec *spec, Shape *shape, GError **error)
{
    int most_cores = 0;
    double end_s = 0;
    for (int i = 0; i < shape->count; i++) {
        most_cores = MAX(most_cores, shape->sizes[i].cores_per_task);
        end_s += lists->runtime_s.values[i];
        shape->phase_ends_s[i] = i + 1 < shape->count ? end_s : INFINITY;
    }
    if (most_cores != spec->cores_per_task) {
        return fail_field(error, "", "cores_per_task", "must be %d, that of the largest phase",
                          most_cores);
    }
    return fabs(end_s - spec->runtime_s) < 1 ||
           fail_field(error, "", "runtime_s", "must be %g, the sum of the phases", end_s);
}

static bool finish_curve(const Lists *lists, const JobSpec *spec, Shape *shape, GError **error)
{
    Size own = size_of_spec(spec);
    double own_speedup = NAN;
    for (int i = 0; i < shape->count; i++) {
        own_speedup = size_equal(&shape->sizes[i], &own) ? lists->speedup.values[i] : own_speedup;
        for (int other = 0; other < i; other++) {
            if (size_equal(&shape->sizes[i], &shape->sizes[other])) {
                return fail_field(error, "", PATH, "lists %d tasks of %d cores twice",
                                  shape->sizes[i].tasks, shape->sizes[i].cores_per_task);
            }
        }
    }
    for (int i = 0; i < shape->count; i++) {
        shape->sizes[i].speedup = lists->speedup.values[i] / own_speedup;
    }
    return !isnan(own_speedup) ||
           fail_field(error, "", PATH,
                      "must list the job's own size, which runtime_s is for: %d tasks of %d cores",
                      own.tasks, own.cores_per_task);
}

static bool read_lists(const Lists *lists, const JobSpec *spec, Shape *shape, GError **error)
{
    int count = lists->kind == SHAPE_EVOLVING ? lists->runtime_s.count : lists->speedup.count;
    if (!check_lists(lists, count, error)) {
        return false;
    }
    shape->kind = lists->kind;
    shape->count = MAX(count, 1);
    for (int i = 0; i < count; i++) {
        Size *size = &shape->sizes[i];
        *size = size_of_spec(spec);
        if (!read_whole(&lists->tasks, i, "tasks", &size->tasks, error) ||
            !read_whole(&lists->cores_per_task, i, "cores_per_task", &size->cores_per_task,
                        error)) {
            return false;
        }
    }
    return lists->kind == SHAPE_RIGID ||
           (lists->kind == SHAPE_EVOLVING ? finish_phases : finish_curve)(lists, spec, shape,
                                                                          error);
}

bool shape_of(const JobSpec *spec, Shape *shape, GError **error)
{
    shape->kind = SHAPE_RIGID;
    shape->count = 1;
    shape->sizes[0] = size_of_spec(spec);
    if (!spec->shape) {
        return true;
    }
    Lists lists = {0};
    bool is_valid = codec_decode(list_fields, spec->shape, PATH, &lists, error) &&
                    read_lists(&lists, spec, shape, error);
    codec_clear(list_fields, &lists);
    return is_valid;
}
