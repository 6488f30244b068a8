#include "datacenter/formats/signal.h"

#include <math.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/reply.h"
#include "datacenter/formats/signal_csv.h"

/* On the size of a value, in g/kWh or per MWh. */
#define SIGNAL_LIMIT 1e12

const char *const signal_kind_names[] = {"carbon", "price", "generation", NULL};
const char *const stamp_edge_names[] = {"auto", "start", "end", NULL};

/* By kind: about the world's mean intensity, a round price, and no generation. */
static const double typical_values[] = {480, 100, 0};

static const Field signal_fields[] = {
    {FIELD(SignalSettings, constant, FIELD_NUMBER), .min = -SIGNAL_LIMIT, .max = SIGNAL_LIMIT},
    {FIELD(SignalSettings, daily, FIELD_NUMBERS), .min = -SIGNAL_LIMIT, .max = SIGNAL_LIMIT},
    {FIELD(SignalSettings, synthetic, FIELD_BOOL)},
    {FIELD(SignalSettings, basis, FIELD_CHOICE), .choices = carbon_basis_names},
    {FIELD(SignalSettings, accounting, FIELD_CHOICE), .choices = carbon_accounting_names},
    {FIELD(SignalSettings, tariff, FIELD_OBJECT)},
    {"surcharge_per_mwh", offsetof(SignalSettings, surcharge.per_mwh), FIELD_NUMBER,
     .min = -SIGNAL_LIMIT, .max = SIGNAL_LIMIT},
    {"surcharge_ratio", offsetof(SignalSettings, surcharge.ratio), FIELD_NUMBER, .min = -1,
     .max = 10},
    {FIELD(SignalSettings, feed, FIELD_OBJECT)},
    {FIELD(SignalSettings, file, FIELD_TEXT), .min = 1},
    /* The rest go with a file. */
    STAMP_FIELDS(SignalSettings),
    {FIELD(SignalSettings, stamp, FIELD_CHOICE), .choices = stamp_edge_names},
    {FIELD(SignalSettings, exchange_rate, FIELD_NUMBER), .min = 1e-9, .max = 1e9},
    {FIELD(SignalSettings, column, FIELD_TEXT), .min = 1},
    {FIELD(SignalSettings, unit, FIELD_TEXT), .min = 1, .max = 100},
    {FIELD(SignalSettings, forecast, FIELD_OBJECT)},
    {0},
};

/* A constant is a day of one value. */
static Numbers day_values(const SignalSettings *settings)
{
    return settings->daily.count ? settings->daily : (Numbers){(double *)&settings->constant, 1};
}

static bool gives(const json_t *json, const char *key)
{
    return json_object_get(json, key) && !json_is_null(json_object_get(json, key));
}

bool settings_check_no_file(const Field *fields, const json_t *json, const char *path,
                            GError **error)
{
    for (const Field *field = codec_find(fields, "file") + 1; field->name; field++) {
        bool suits_feed = gives(json, "feed") && g_str_equal(field->name, "exchange_rate");
        if (gives(json, field->name) && !suits_feed) {
            return fail_field(error, path, field->name, "applies only to a file");
        }
    }
    return true;
}

static bool refuse_keys(const json_t *json, const char *const *keys, const char *owner,
                        const char *path, GError **error)
{
    for (; *keys; keys++) {
        if (gives(json, *keys)) {
            return fail_field(error, path, *keys, "applies only to %s", owner);
        }
    }
    return true;
}

static bool check_kind(const json_t *json, SignalKind kind, const char *path, GError **error)
{
    return (kind == SIGNAL_CARBON ||
            refuse_keys(json, WORDS("basis", "accounting"), "carbon", path, error)) &&
           (kind == SIGNAL_PRICE ||
            refuse_keys(json,
                        WORDS("exchange_rate", "tariff", "surcharge_per_mwh", "surcharge_ratio"),
                        "prices", path, error));
}

bool settings_find_zone(const json_t *json, const char *path, GTimeZone **zone, GError **error)
{
    const StampSettings clock = {.timezone =
                                     (char *)json_string_value(json_object_get(json, "timezone"))};
    if (!stamp_settings_check(&clock, path, error)) {
        return false;
    }
    *zone = clock.timezone ? stamp_find_zone(clock.timezone) : *zone;
    return true;
}

static Tariff *make_tariff(const SignalSettings *settings, const char *path, GError **error)
{
    g_autofree char *tariff_path = g_strconcat(path, *path ? "." : "", "tariff", NULL);
    g_autoptr(GTimeZone) zone = NULL;
    return settings_find_zone(settings->tariff, tariff_path, &zone, error)
               ? tariff_new(settings->tariff, zone, settings->surcharge, tariff_path, error)
               : NULL;
}

static bool check_day(const SignalSettings *settings, const char *path, GError **error)
{
    Numbers day = day_values(settings);
    if (DAY_S % day.count != 0) {
        return fail_field(error, path, "daily", "%d values do not divide a day evenly", day.count);
    }
    for (int i = 0; settings->kind != SIGNAL_PRICE && i < day.count; i++) {
        if (day.values[i] < 0) {
            return fail_field(error, path, settings->daily.count ? "daily" : "constant",
                              "must be at least 0, not %g", day.values[i]);
        }
    }
    return true;
}

static bool check_file(const SignalSettings *settings, const char *path, GError **error)
{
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
    if (!codec_decode(signal_fields, json, path, settings, error) ||
        !check_kind(json, kind, path, error)) {
        return false;
    }
    int sources =
        !isnan(settings->constant) + (settings->daily.count > 0) + (settings->file != NULL);
    settings->has_no_values = sources == 0 && settings->feed;
    if (settings->has_no_values) {
        settings->constant = typical_values[kind];
    } else if (sources == 0 && settings->tariff) {
        settings->constant = 0;
    } else if (sources != 1) {
        return fail_field(error, path, "", "needs exactly one of constant, daily and file%s",
                          kind == SIGNAL_PRICE ? ", or a tariff or a feed" : ", or a feed");
    }
    g_autoptr(Tariff) tariff = make_tariff(settings, path, error);
    if (!tariff) {
        return false;
    }
    return settings->file ? check_file(settings, path, error)
                          : settings_check_no_file(signal_fields, json, path, error) &&
                                check_day(settings, path, error);
}

void signal_settings_clear(SignalSettings *settings)
{
    codec_clear(signal_fields, settings);
}

/* Takes the unit that `text` states, if any, and keeps the currency unless it names one. */
static bool overrule_unit(const char *text, SignalKind kind, Unit *unit)
{
    Unit given;
    if (!unit_parse(text, kind, &given) || !given.stated) {
        return false;
    }
    given.currencies = given.currencies ? given.currencies : unit->currencies;
    *unit = given;
    return true;
}

bool signal_find_factor(const SignalSettings *settings, const char *words, const char *title,
                        const char *currency, double *factor, GError **error)
{
    Unit unit;
    bool known = unit_parse(words, settings->kind, &unit);
    if (settings->unit) {
        known = overrule_unit(settings->unit, settings->kind, &unit);
    } else if (known && !unit.stated) {
        overrule_unit(title, settings->kind, &unit);
    }
    if (!known) {
        return fail(error, ERROR_INPUT, "\"%.80s\" has no known unit of %s; set unit, such as %s",
                    words, signal_kind_names[settings->kind], unit_examples[settings->kind]);
    }
    if (settings->file_currencies) {
        *settings->file_currencies = unit.currencies;
    }
    bool converts = !isnan(settings->exchange_rate);
    if (currency && !converts && !unit_allows_currency(&unit, currency)) {
        return fail(error, ERROR_INPUT,
                    "the prices are in %s and the fleet counts in %s; set exchange_rate to what "
                    "one unit of theirs is worth",
                    unit.currencies, currency);
    }
    *factor = unit.factor * (converts ? settings->exchange_rate : 1);
    return true;
}

bool signal_value_is_possible(SignalKind kind, double value)
{
    return value >= (kind == SIGNAL_PRICE ? -SIGNAL_LIMIT : 0) && value <= SIGNAL_LIMIT;
}

bool signal_convert_reply(Reply *reply, const SignalSettings *settings, const char *currency,
                          GError **error)
{
    if (reply->kind != settings->kind) {
        return fail(error, ERROR_INPUT, "this is a %s reply of %s, not a %s one",
                    signal_kind_names[reply->kind], reply->provenance.service,
                    signal_kind_names[settings->kind]);
    }
    double factor = 1;
    if (!signal_find_factor(settings, reply->unit, "", currency, &factor, error)) {
        return false;
    }
    for (guint i = 0; i < reply->samples->len; i++) {
        SeriesPoint *point = &g_array_index(reply->samples, Sample, i).point;
        point->value *= factor;
        if (!isnan(point->value) && !signal_value_is_possible(reply->kind, point->value)) {
            return fail(error, ERROR_INPUT, "%g at %s is out of range for %s", point->value,
                        time_format(point->start).text, signal_kind_names[reply->kind]);
        }
    }
    return true;
}

static Series *read_file(const SignalSettings *settings, const char *currency,
                         Provenance *provenance, GError **error)
{
    g_autofree char *text = file_read_text(settings->file, DATA_FILE_LIMIT_MIB, error);
    if (!text) {
        return NULL;
    }
    if (!reply_is_likely(settings->file, text)) {
        return signal_csv_parse(g_steal_pointer(&text), settings, currency, provenance, error);
    }
    if (settings->column) {
        fail_at(error, settings->file, 0, "this is a service's reply, and has no columns to name");
        return NULL;
    }
    g_auto(Reply) reply;
    g_autoptr(GError) cause = NULL;
    if (!reply_parse(text, NULL, &reply, &cause) ||
        !signal_convert_reply(&reply, settings, currency, &cause)) {
        fail_at(error, settings->file, 0, "%s", cause->message);
        return NULL;
    }
    *provenance = reply.provenance;
    return samples_to_series(reply.samples, reply.timing, settings->file, error);
}

/* The settings may say what the file does not, but cannot contradict it. */
static bool declare_kind(const SignalSettings *settings, Provenance *provenance, GError **error)
{
    Provenance declared = {.accounting = settings->accounting, .basis = settings->basis};
    if (!provenance_is_comparable(provenance, &declared)) {
        g_autofree char *found = provenance_kind(provenance);
        g_autofree char *wanted = provenance_kind(&declared);
        return fail_at(error, settings->file, 0, "it holds %s intensity, and the settings say %s",
                       found, wanted);
    }
    provenance->accounting = settings->accounting ? settings->accounting : provenance->accounting;
    provenance->basis = settings->basis ? settings->basis : provenance->basis;
    return true;
}

Series *signal_load(const SignalSettings *settings, const char *currency, Provenance *provenance,
                    GError **error)
{
    *provenance = (Provenance){.issued_at = TIME_NEVER};
    Numbers day = day_values(settings);
    g_autoptr(Series) series = settings->file ? read_file(settings, currency, provenance, error)
                                              : series_new_daily(day.values, day.count);
    if (!series || !declare_kind(settings, provenance, error)) {
        return NULL;
    }
    if (settings->tariff || settings->surcharge.per_mwh != 0 || settings->surcharge.ratio != 0) {
        series_set_tariff(series, make_tariff(settings, "", NULL));
    }
    return g_steal_pointer(&series);
}
