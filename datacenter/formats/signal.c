#include "datacenter/formats/signal.h"

#include <math.h>

#include "datacenter/formats/signal_csv.h"

const char *const signal_kind_names[] = {"carbon", "price", NULL};
static const char *const basis_names[] = {"auto", "lifecycle", "direct", NULL};
static const char *const edge_names[] = {"auto", "start", "end", NULL};

static const Field signal_fields[] = {
    {FIELD(SignalSettings, constant, FIELD_NUMBER), .min = -SIGNAL_LIMIT, .max = SIGNAL_LIMIT},
    {FIELD(SignalSettings, daily, FIELD_NUMBERS), .min = -SIGNAL_LIMIT, .max = SIGNAL_LIMIT},
    {FIELD(SignalSettings, synthetic, FIELD_BOOL)},
    {FIELD(SignalSettings, file, FIELD_TEXT), .min = 1},
    /* The rest go with a file. */
    STAMP_FIELDS(SignalSettings),
    {FIELD(SignalSettings, stamp, FIELD_CHOICE), .choices = edge_names},
    {FIELD(SignalSettings, basis, FIELD_CHOICE), .choices = basis_names},
    {FIELD(SignalSettings, exchange_rate, FIELD_NUMBER), .min = 1e-9, .max = 1e9},
    {FIELD(SignalSettings, column, FIELD_TEXT), .min = 1},
    {FIELD(SignalSettings, unit, FIELD_TEXT), .min = 1, .max = 100},
    {0},
};

/* A constant is a day of one value. */
static Numbers day_values(const SignalSettings *settings)
{
    return settings->daily.count ? settings->daily : (Numbers){(double *)&settings->constant, 1};
}

static bool check_day(const SignalSettings *settings, const json_t *json, const char *path,
                      GError **error)
{
    for (const Field *field = codec_find(signal_fields, "file") + 1; field->name; field++) {
        const json_t *value = json_object_get(json, field->name);
        if (value && !json_is_null(value)) {
            return fail_field(error, path, field->name, "applies only to a file");
        }
    }
    Numbers day = day_values(settings);
    if (DAY_S % day.count != 0) {
        return fail_field(error, path, "daily", "%d values do not divide a day evenly", day.count);
    }
    for (int i = 0; settings->kind == SIGNAL_CARBON && i < day.count; i++) {
        if (day.values[i] < 0) {
            return fail_field(error, path, settings->daily.count ? "daily" : "constant",
                              "must be at least 0, not %g", day.values[i]);
        }
    }
    return true;
}

static bool check_file(const SignalSettings *settings, const char *path, GError **error)
{
    bool is_carbon = settings->kind == SIGNAL_CARBON;
    if (is_carbon && !isnan(settings->exchange_rate)) {
        return fail_field(error, path, "exchange_rate", "applies only to prices");
    }
    if (!is_carbon && settings->basis != BASIS_UNSTATED) {
        return fail_field(error, path, "basis", "applies only to carbon");
    }
    Unit unit;
    if (settings->unit && !(unit_parse(settings->unit, settings->kind, &unit) && unit.stated)) {
        return fail_field(error, path, "unit", "must be a unit such as %s, not \"%s\"",
                          unit_examples[settings->kind], settings->unit);
    }
    return stamp_settings_check(&settings->stamps, path, error);
}

bool signal_settings_from_json(const json_t *json, SignalKind kind, const char *path,
                               SignalSettings *settings, GError **error)
{
    *settings = (SignalSettings){.kind = kind, .constant = NAN, .exchange_rate = NAN};
    if (!codec_decode(signal_fields, json, path, settings, error)) {
        return false;
    }
    if (!isnan(settings->constant) + (settings->daily.count > 0) + (settings->file != NULL) != 1) {
        return fail_field(error, path, "", "needs exactly one of constant, daily and file");
    }
    return settings->file ? check_file(settings, path, error)
                          : check_day(settings, json, path, error);
}

void signal_settings_clear(SignalSettings *settings)
{
    codec_clear(signal_fields, settings);
}

Series *signal_load(const SignalSettings *settings, const char *currency, GError **error)
{
    if (settings->file) {
        return signal_csv_read(settings, currency, error);
    }
    Numbers day = day_values(settings);
    return series_new_daily(day.values, day.count);
}
