#include "sql/power_models.h"

PGresult *power_models_read(Database *database, GError **error)
{
    return query(database, "SELECT * FROM power_models", NO_VALUES, error);
}

bool power_models_save(Database *database, const char *name, const json_t *learning,
                       const json_t *fit, GError **error)
{
    static const char sql[] =
        "INSERT INTO power_models (name, learning, fit) VALUES ($1, $2, $3)"
        " ON CONFLICT (name) DO UPDATE SET learning = excluded.learning, fit = excluded.fit";
    g_autofree char *learning_text = json_to_text(learning);
    g_autofree char *fit_text = json_to_text(fit);
    return query_run(database, sql,
                     VALUES(as_text(name), as_text(learning_text), as_text(fit_text)), error);
}

bool power_models_adopt(Database *database, const char *name, const json_t *keys, Time now,
                        GError **error)
{
    g_autofree char *text = json_object_size(keys) > 0 ? json_to_text(keys) : NULL;
    return query_run(database,
                     "UPDATE power_models SET adopted = $2, adopted_at = $3 WHERE name = $1",
                     VALUES(as_text(name), as_text(text), as_time(now)), error);
}

bool power_models_amend(Database *database, json_t *document, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT name, adopted FROM power_models WHERE adopted IS NOT NULL",
              NO_VALUES, error);
    const json_t *models = json_object_get(document, "server_models");
    FOR_EACH_ROW (row, rows) {
        json_t *model = json_object_get(models, row_text(row, "name"));
        if (model) {
            json_object_set_new(model, "fitted", row_json(row, "adopted"));
        }
    }
    return rows != NULL;
}
