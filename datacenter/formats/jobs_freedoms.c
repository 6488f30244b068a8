#include "datacenter/formats/jobs_freedoms.h"

#include <math.h>

#include "models/shape.h"

#define PATH "workload.jobs.freedoms"

typedef struct {
    bool may_wait; /* false takes the deadlines away, so that each job takes the first room */
    bool preemptible;
    bool migratable;
    bool moldable;
    bool malleable;
    Numbers size_ratios;
    double serial_ratio;
} Freedoms;

static const Field freedom_fields[] = {
    {FIELD(Freedoms, may_wait, FIELD_BOOL)},
    {FIELD(Freedoms, preemptible, FIELD_BOOL)},
    {FIELD(Freedoms, migratable, FIELD_BOOL)},
    {FIELD(Freedoms, moldable, FIELD_BOOL)},
    {FIELD(Freedoms, malleable, FIELD_BOOL)},
    {FIELD(Freedoms, size_ratios, FIELD_NUMBERS), .min = 0.01, .max = 100},
    {FIELD(Freedoms, serial_ratio, FIELD_NUMBER), .max = 1},
    {0},
};

static const double default_size_ratios[] = {0.5, 2};
#define DEFAULT_SERIAL_RATIO 0.05
#define SIZE_LIMIT 1e6

static bool lists(const json_t *sizes, int size)
{
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        if (json_integer_value(json_array_get(sizes, i)) == size) {
            return true;
        }
    }
    return false;
}

/* By Amdahl's law, with the serial share as it is at the job's own size. */
static json_t *shape_for(const Freedoms *freedoms, const JobSpec *spec)
{
    bool has_ratios = freedoms->size_ratios.count > 0;
    const double *ratios = has_ratios ? freedoms->size_ratios.values : default_size_ratios;
    int count = has_ratios ? freedoms->size_ratios.count : (int)G_N_ELEMENTS(default_size_ratios);
    int own = freedoms->malleable ? spec->cores_per_task : spec->tasks;
    json_t *sizes = json_pack("[i]", own);
    json_t *speedups = json_pack("[i]", 1);
    for (int i = 0; i < count; i++) {
        int size = (int)CLAMP(round(own * ratios[i]), 1, SIZE_LIMIT);
        if (!lists(sizes, size)) {
            double serial = freedoms->serial_ratio;
            json_array_append_new(sizes, json_integer(size));
            json_array_append_new(speedups, json_real(1 / (serial + (1 - serial) * own / size)));
        }
    }
    return json_pack("{ss so so}", "kind", freedoms->malleable ? "malleable" : "moldable",
                     freedoms->malleable ? "cores_per_task" : "tasks", sizes, "speedup", speedups);
}

static bool check(const Freedoms *freedoms, GError **error)
{
    if (freedoms->moldable && freedoms->malleable) {
        return fail_field(error, PATH, "moldable", "cannot go with malleable: a job has one shape");
    }
    return freedoms->size_ratios.count < SHAPE_SIZE_LIMIT ||
           fail_field(error, PATH, "size_ratios", "may have up to %d items", SHAPE_SIZE_LIMIT - 1);
}

bool jobs_grant_freedoms(const json_t *json, GArray *jobs, GError **error)
{
    if (!json) {
        return true;
    }
    Freedoms freedoms = {.may_wait = true, .serial_ratio = DEFAULT_SERIAL_RATIO};
    bool is_valid =
        codec_decode(freedom_fields, json, PATH, &freedoms, error) && check(&freedoms, error);
    for (guint i = 0; is_valid && jobs && i < jobs->len; i++) {
        JobSpec *spec = &g_array_index(jobs, WorkloadJob, i).spec;
        spec->deadline = freedoms.may_wait ? spec->deadline : TIME_NEVER;
        spec->preemptible |= freedoms.preemptible;
        spec->migratable |= freedoms.migratable;
        if (!spec->shape && (freedoms.moldable || freedoms.malleable)) {
            spec->shape = shape_for(&freedoms, spec);
        }
    }
    codec_clear(freedom_fields, &freedoms);
    return is_valid;
}
