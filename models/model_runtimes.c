#include "models/model_runtimes.h"

#define FIELD_PATH "runtime_s_by_model"

double model_runtime_ratio(const JobSpec *spec, const ServerModel *model)
{
    const json_t *own = spec->runtime_s_by_model && spec->runtime_s > 0
                            ? json_object_get(spec->runtime_s_by_model, model->name)
                            : NULL;
    return own ? json_number_value(own) / spec->runtime_s : 1;
}

bool model_runtimes_check(const JobSpec *spec, GError **error)
{
    const char *model;
    const json_t *value;
    json_object_foreach (spec->runtime_s_by_model, model, value) {
        if (json_number_value(value) <= 0 || json_number_value(value) > YEAR_S) {
            return fail_field(error, FIELD_PATH, model, "must be a number above 0 and up to %d",
                              YEAR_S);
        }
        if (spec->runtime_s < 1) {
            return fail_field(error, "", "runtime_s", "must be at least 1 with " FIELD_PATH);
        }
    }
    return true;
}

static bool has_model(const Fleet *fleet, const char *name)
{
    for (int i = 0; i < fleet->model_count; i++) {
        if (g_str_equal(fleet->models[i].name, name)) {
            return true;
        }
    }
    return false;
}

bool model_runtimes_check_names(const JobSpec *spec, const Fleet *fleet, GError **error)
{
    const char *model;
    const json_t *value;
    json_object_foreach (spec->runtime_s_by_model, model, value) {
        if (!has_model(fleet, model)) {
            return fail_field(error, "", FIELD_PATH, "no server model is named \"%s\"", model);
        }
    }
    return true;
}

void model_runtimes_rescale(JobSpec *spec, double runtime_s)
{
    /* Copies of a spec share the object, so it is replaced and not changed. */
    json_auto_t *old = spec->runtime_s_by_model;
    spec->runtime_s_by_model = old ? json_object() : NULL;
    const char *model;
    const json_t *value;
    json_object_foreach (old, model, value) {
        json_object_set_new(
            spec->runtime_s_by_model, model,
            json_real(json_number_value(value) * runtime_s / MAX(spec->runtime_s, 1)));
    }
    spec->runtime_s = runtime_s;
}
