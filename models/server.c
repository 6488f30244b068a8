#include "models/server.h"

#include <math.h>

static const Field server_fields[] = {
    {FIELD(ServerModel, cores, FIELD_INT), .required = true, .min = 1, .max = 16384},
    {FIELD(ServerModel, memory_gib, FIELD_NUMBER), .required = true, .min = 0, .max = 1e6},
    {FIELD(ServerModel, frequencies_ghz, FIELD_NUMBERS), .required = true, .min = 1e-3, .max = 1e6},
    {FIELD(ServerModel, power_w, FIELD_NUMBERS), .required = true, .min = 0, .max = 1e7},
    {FIELD(ServerModel, dvfs_exponent, FIELD_NUMBER), .min = 0, .max = 10},
    {FIELD(ServerModel, sleep_w, FIELD_NUMBER), .min = 0, .max = 1e7},
    {FIELD(ServerModel, wake_s, FIELD_INT), .min = 0, .max = DAY_S},
    {FIELD(ServerModel, embodied_kg, FIELD_NUMBER), .min = 1, .max = 1e7},
    {FIELD(ServerModel, lifespan_years, FIELD_NUMBER), .min = 0.1, .max = 100},
    {FIELD(ServerModel, architecture, FIELD_NAME)},
    {FIELD(ServerModel, labels, FIELD_TEXTS)},
    {FIELD(ServerModel, migration_power_ratio, FIELD_NUMBER), .max = 100},
    {FIELD(ServerModel, fitted, FIELD_OBJECT)},
    {0},
};

static bool rises(const Numbers *numbers, bool strictly)
{
    for (int i = 1; i < numbers->count; i++) {
        double step = numbers->values[i] - numbers->values[i - 1];
        if (step < 0 || (strictly && step == 0)) {
            return false;
        }
    }
    return true;
}

static bool spread_embodied(ServerModel *model, const char *path, GError **error)
{
    if (isnan(model->embodied_kg) != isnan(model->lifespan_years)) {
        return fail_field(error, path, "", "needs both embodied_kg and lifespan_years, or neither");
    }
    double life_core_s = model->lifespan_years * YEAR_S * model->cores;
    model->embodied_g_per_core_s =
        isnan(model->embodied_kg) ? 0 : model->embodied_kg * G_PER_KG / life_core_s;
    return true;
}

static bool decode(const char *name, const json_t *json, ServerModel *model, GError **error)
{
    *model = (ServerModel){.name = g_strdup(name),
                           .dvfs_exponent = 3,
                           .migration_power_ratio = 1,
                           .embodied_kg = NAN,
                           .lifespan_years = NAN};
    g_autofree char *path = g_strconcat("server_models.", name, NULL);
    if (!codec_decode(server_fields, json, path, model, error)) {
        return false;
    }
    if (!rises(&model->frequencies_ghz, true) ||
        model->frequencies_ghz.count > FREQUENCY_COUNT_LIMIT) {
        return fail_field(error, path, "frequencies_ghz", "must rise, in at most %d steps",
                          FREQUENCY_COUNT_LIMIT);
    }
    if (model->power_w.count < 2 || !rises(&model->power_w, false)) {
        return fail_field(error, path, "power_w",
                          "must list at least idle and full power, and never fall");
    }
    if (model->sleep_w > server_idle_w(model)) {
        return fail_field(error, path, "sleep_w", "must not exceed the idle power, %g W",
                          server_idle_w(model));
    }
    return spread_embodied(model, path, error);
}

bool server_from_json(const char *name, const json_t *json, ServerModel *model, GError **error)
{
    if (!decode(name, json, model, error)) {
        return false;
    }
    if (!model->fitted) {
        return true;
    }
    ServerModel *configured = g_memdup2(model, sizeof *model);
    json_auto_t *amended = json_copy((json_t *)json);
    json_object_update(amended, configured->fitted);
    /* The configured sleep_w may lie above the idle power that was measured. */
    const json_t *idle_w = json_array_get(json_object_get(amended, "power_w"), 0);
    json_object_set_new(amended, "sleep_w",
                        json_real(MIN(configured->sleep_w, json_number_value(idle_w))));
    bool decoded = decode(name, amended, model, error);
    model->configured = configured;
    return decoded;
}

static void clear_keys(ServerModel *model)
{
    g_clear_pointer(&model->name, g_free);
    codec_clear(server_fields, model);
}

void server_clear(ServerModel *model)
{
    if (model->configured) {
        clear_keys(model->configured);
        g_clear_pointer(&model->configured, g_free);
    }
    clear_keys(model);
}

double server_power_w(const ServerModel *model, double load)
{
    const double *curve = model->power_w.values;
    double position = CLAMP(load, 0, 1) * (model->power_w.count - 1);
    int below = MIN((int)position, model->power_w.count - 2);
    return curve[below] + (curve[below + 1] - curve[below]) * (position - below);
}

double server_dvfs_ratio(const ServerModel *model, double frequency_ghz)
{
    double ratio = frequency_ghz / server_top_ghz(model);
    return ratio == 1 ? 1 : pow(ratio, model->dvfs_exponent);
}
