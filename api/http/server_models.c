/* GET /v1/server-models: the curves in force, and what the hosts' readings say of them. */
#include "api/http/documents.h"
#include "api/http/handlers.h"
#include "sql/power_models.h"

static json_t *curve_to_json(const ServerModel *model)
{
    json_t *power_w = json_array();
    for (int i = 0; i < model->power_w.count; i++) {
        json_array_append_new(power_w, number_to_json(model->power_w.values[i]));
    }
    return json_pack("{so so so}", "power_w", power_w, "dvfs_exponent",
                     number_to_json(model->dvfs_exponent), "migration_power_ratio",
                     number_to_json(model->migration_power_ratio));
}

static json_t *model_to_json(const ServerModel *model, const PGresult *learnt)
{
    json_t *json = curve_to_json(model);
    put(json, "name", json_string(model->name));
    put(json, "source",
        json_string(json_object_get(model->fitted, "power_w") ? "fitted" : "configured"));
    put(json, "configured", curve_to_json(server_as_configured(model)));
    put(json, "fit", NULL);
    put(json, "measured_migrations", json_integer(0));
    FOR_EACH_ROW (row, learnt) {
        if (g_str_equal(row_text(row, "name"), model->name)) {
            json_object_update_new(json, row_json(row, "fit"));
        }
    }
    return json;
}

bool get_server_models(Request *request, GError **error)
{
    g_autoptr(PGresult) learnt =
        request_no_query(request, error) ? power_models_read(request->database, error) : NULL;
    if (!learnt) {
        return false;
    }
    json_t *models = json_array();
    for (int i = 0; i < request->fleet->model_count; i++) {
        json_array_append_new(models, model_to_json(&request->fleet->models[i], learnt));
    }
    return reply_json(request, MHD_HTTP_OK, json_pack("{so}", "server_models", models));
}
