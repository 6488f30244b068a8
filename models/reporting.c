#include "models/reporting.h"

#include <math.h>

#include "models/codec_list.h"
#include "models/compare.h"
#include "models/named_period.h"

#define FACTOR_LIMIT_G_PER_KWH 1e4
#define CONTRACT_LIMIT 1000

static const Field reporting_fields[] = {
    {FIELD(Reporting, timezone, FIELD_TEXT)},
    {"location", offsetof(Reporting, location.source), FIELD_OBJECT, .required = false},
    {"residual_mix", offsetof(Reporting, residual_mix.source), FIELD_OBJECT, .required = false},
    {"contracts", offsetof(Reporting, contracts_source), FIELD_ARRAY, .required = false},
    {0},
};

static const Field contract_fields[] = {
    {FIELD(Contract, name, FIELD_TEXT), .required = true, .min = 1, .max = 200},
    {FIELD(Contract, from, FIELD_TEXT), .required = true},
    {FIELD(Contract, to, FIELD_TEXT), .required = true},
    {FIELD(Contract, share_ratio, FIELD_NUMBER), .max = 1},
    {FIELD(Contract, energy_mwh, FIELD_NUMBER), .max = 1e12},
    {FIELD(Contract, g_per_kwh, FIELD_NUMBER), .required = true, .max = FACTOR_LIMIT_G_PER_KWH},
    {0},
};

static const ListType contract_list = {contract_fields,
                                       &(const Contract){.share_ratio = NAN, .energy_mwh = NAN},
                                       sizeof(Contract), CONTRACT_LIMIT};

typedef struct {
    json_t *yearly;
    CarbonBasis basis;
    bool synthetic;
} YearlyEntry;

static const Field yearly_fields[] = {
    {FIELD(YearlyEntry, yearly, FIELD_OBJECT)},
    {FIELD(YearlyEntry, basis, FIELD_CHOICE), .choices = carbon_basis_names},
    {FIELD(YearlyEntry, synthetic, FIELD_BOOL)},
    {0},
};

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const SeriesPoint *)left)->start, ((const SeriesPoint *)right)->start);
}

static bool decode_years(Factor *factor, GTimeZone *zone, const char *path, GError **error)
{
    YearlyEntry entry = {0};
    bool decoded = codec_decode(yearly_fields, factor->source, path, &entry, error);
    json_auto_t *yearly = entry.yearly;
    factor->basis = entry.basis;
    factor->synthetic = entry.synthetic;
    factor->years = g_array_new(FALSE, FALSE, sizeof(SeriesPoint));
    const char *name;
    json_t *value;
    json_object_foreach (decoded ? yearly : NULL, name, value) {
        BillingPeriod year;
        double g_per_kwh = json_is_number(value) ? json_number_value(value) : -1;
        if (!g_regex_match_simple("^\\d{4}$", name, 0, 0) ||
            !named_period_parse(name, zone, 0, &year) || g_per_kwh < 0 ||
            g_per_kwh > FACTOR_LIMIT_G_PER_KWH) {
            return fail_field(error, path, "yearly",
                              "must give g/kWh for each year, as in 2030: 380, but not for \"%s\"",
                              name);
        }
        SeriesPoint point = {year.start, year.end, g_per_kwh, false};
        g_array_append_val(factor->years, point);
    }
    g_array_sort(factor->years, compare_starts);
    return decoded &&
           (factor->years->len > 0 || fail_field(error, path, "yearly", "must not be empty"));
}

static bool decode_factor(Factor *factor, GTimeZone *zone, const char *parent, const char *key,
                          GError **error)
{
    g_autofree char *path = g_strconcat(parent, ".", key, NULL);
    return !json_object_get(factor->source, "yearly") || decode_years(factor, zone, path, error);
}

static bool settle_contract(Contract *contract, GTimeZone *zone, const char *path, GError **error)
{
    if (isnan(contract->share_ratio) && isnan(contract->energy_mwh)) {
        return fail_field(error, path, "",
                          "needs share_ratio or energy_mwh, to say what it covers");
    }
    contract->share_ratio = isnan(contract->share_ratio) ? 1 : contract->share_ratio;
    contract->energy_mwh = isnan(contract->energy_mwh) ? INFINITY : contract->energy_mwh;
    if (!named_period_start(contract->from, zone, TIME_NEVER, &contract->start)) {
        return fail_field(error, path, "from", "must be a date such as 2030-01-01");
    }
    if (!named_period_start(contract->to, zone, TIME_NEVER, &contract->end)) {
        return fail_field(error, path, "to", "must be a date such as 2031-01-01");
    }
    return contract->start < contract->end ||
           fail_field(error, path, "to", "must be later than from");
}

static bool decode_contracts(Reporting *reporting, GTimeZone *zone, const char *parent,
                             GError **error)
{
    g_autofree char *list = g_strconcat(parent, ".contracts", NULL);
    GArray *contracts = reporting->contracts;
    bool decoded =
        codec_decode_list(&contract_list, reporting->contracts_source, list, contracts, error);
    for (guint i = 0; decoded && i < contracts->len; i++) {
        g_autofree char *path = g_strdup_printf("%s[%u]", list, i);
        decoded = settle_contract(&g_array_index(contracts, Contract, i), zone, path, error);
    }
    return decoded;
}

Reporting *reporting_from_json(const json_t *json, GTimeZone *zone, const char *path,
                               GError **error)
{
    g_autoptr(Reporting) reporting = g_atomic_rc_box_new0(Reporting);
    reporting->contracts = g_array_new(FALSE, FALSE, sizeof(Contract));
    bool decoded = codec_decode(reporting_fields, json, path, reporting, error) &&
                   decode_factor(&reporting->location, zone, path, "location", error) &&
                   decode_factor(&reporting->residual_mix, zone, path, "residual_mix", error) &&
                   decode_contracts(reporting, zone, path, error);
    return decoded ? g_steal_pointer(&reporting) : NULL;
}

Reporting *reporting_share(Reporting *reporting)
{
    return g_atomic_rc_box_acquire(reporting);
}

static void factor_clear(Factor *factor)
{
    series_free(factor->series);
    g_clear_pointer(&factor->years, g_array_unref);
}

static void reporting_clear(void *data)
{
    Reporting *reporting = data;
    factor_clear(&reporting->location);
    factor_clear(&reporting->residual_mix);
    codec_free_list(&contract_list, reporting->contracts);
    codec_clear(reporting_fields, reporting);
}

void reporting_free(Reporting *reporting)
{
    if (reporting) {
        g_atomic_rc_box_release_full(reporting, reporting_clear);
    }
}

static SeriesPoint in_year(const GArray *years, Time time)
{
    const SeriesPoint *year = &g_array_index(years, SeriesPoint, years->len - 1);
    while (year > (const SeriesPoint *)years->data && year->start > time) {
        year--;
    }
    return (SeriesPoint){time, time + HOUR_S, year->value, time < year->start || time >= year->end};
}

SeriesPoint factor_in_hour(const Factor *factor, Time start)
{
    if (factor->years) {
        return in_year(factor->years, start);
    }
    SeriesPoint mean = {start, start + HOUR_S, 0, false};
    for (Time time = start; time < mean.end;) {
        SeriesPoint point = series_at(factor->series, time);
        Time end = MIN(point.end, mean.end);
        mean.value += point.value * ((double)(end - time) / HOUR_S);
        mean.estimated |= point.estimated;
        time = end;
    }
    return mean;
}
