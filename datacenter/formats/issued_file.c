#include "datacenter/formats/issued_file.h"

#include <math.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/signal_csv.h"
#include "models/codec_part.h"
#include "models/compare.h"
#include "models/issued.h"

typedef struct {
    char *issued_column;
    double day_issued_ahead_s; /* NAN if the file has the times */
} IssueSettings;

static const Field issue_fields[] = {
    {FIELD(IssueSettings, issued_column, FIELD_TEXT), .min = 1},
    {FIELD(IssueSettings, day_issued_ahead_s, FIELD_NUMBER), .max = YEAR_S},
    {0},
};

typedef struct {
    Time issued_at;
    Sample sample;
} Row;

/* The forecast's own keys, on top of those of the signal that still apply. */
static json_t *file_settings(const json_t *signal)
{
    json_t *forecast = json_object_get(signal, "forecast");
    const char *const *inherited = json_object_get(forecast, "file")
                                       ? WORDS("timezone", "basis", "exchange_rate")
                                       : WORDS("timezone", "basis", "exchange_rate", "file",
                                               "date_order", "stamp", "unit", "column");
    json_t *json = json_object();
    for (; *inherited; inherited++) {
        json_object_set(json, *inherited, json_object_get(signal, *inherited));
    }
    json_object_update(json, forecast);
    return json;
}

static bool read_issue_times(const CsvTable *table, const SignalSettings *settings,
                             const IssueSettings *issue, GArray *rows, GError **error)
{
    int index = issue->issued_column ? csv_table_find(table, issue->issued_column)
                                     : column_mentioning(table, ISSUE_WORDS, NULL);
    if (index == CSV_NO_COLUMN) {
        return refuse_columns(table, "no column holds the times of issue",
                              "day_issued_ahead_s, or set issued_column", error);
    }
    g_auto(StampColumn) column = stamp_column_open(table, index, &settings->stamps);
    for (guint row = 0; row < rows->len; row++) {
        Stamp stamp;
        if (!stamp_column_read(&column, (int)row, &stamp, error)) {
            return false;
        }
        g_array_index(rows, Row, row).issued_at = stamp.again;
    }
    return true;
}

static int compare_issues(const void *a, const void *b)
{
    return COMPARE(((const Row *)a)->issued_at, ((const Row *)b)->issued_at);
}

/* Each issue is a series of its own, of which only the stated values are kept. Uses `samples` up.
 */
static bool add_issue(GArray *samples, SampleTiming timing, Time issued_at, const char *file,
                      GArray *points, GError **error)
{
    g_autoptr(Series) series = samples_to_series(samples, timing, file, error);
    size_t count = 0;
    const SeriesPoint *stated = series ? series_points(series, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        IssuedPoint point = {issued_at, {stated[i].start, stated[i].end, stated[i].value, true}};
        g_array_append_vals(points, &point, !stated[i].estimated);
    }
    return series != NULL;
}

static bool add_issues(GArray *rows, SampleTiming timing, const char *file, GArray *points,
                       GError **error)
{
    g_array_sort(rows, compare_issues);
    const Row *end = &g_array_index(rows, Row, rows->len);
    for (const Row *row = &g_array_index(rows, Row, 0); row < end;) {
        g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(Sample));
        Time issued_at = row->issued_at;
        bool has_value = false;
        for (; row < end && row->issued_at == issued_at; row++) {
            g_array_append_val(samples, row->sample);
            has_value |= !isnan(row->sample.point.value);
        }
        if (has_value && !add_issue(samples, timing, issued_at, file, points, error)) {
            return false;
        }
    }
    return points->len > 0 || fail_at(error, file, 0, "no row has a forecast value");
}

static bool read_points(const SignalSettings *settings, const IssueSettings *issue,
                        const char *currency, GArray *points, GError **error)
{
    g_autoptr(CsvTable) table = csv_table_read(settings->file, NULL, error);
    SignalColumns columns;
    g_autoptr(GArray) samples =
        table ? signal_csv_samples(table, settings, currency, &columns, error) : NULL;
    if (!samples) {
        return false;
    }
    g_autoptr(GArray) rows = g_array_sized_new(FALSE, FALSE, sizeof(Row), samples->len);
    bool is_daily = !isnan(issue->day_issued_ahead_s);
    for (guint i = 0; i < samples->len; i++) {
        Row row = {.sample = g_array_index(samples, Sample, i)};
        Time moment = row.sample.point.start - (columns.times.timing == SAMPLES_ENDS);
        row.issued_at = is_daily ? time_floor(moment, DAY_S) - (Time)issue->day_issued_ahead_s : 0;
        row.sample.point.estimated = false;
        g_array_append_val(rows, row);
    }
    return (is_daily || read_issue_times(table, settings, issue, rows, error)) &&
           add_issues(rows, columns.times.timing, settings->file, points, error);
}

static bool check_settings(const json_t *signal, const SignalSettings *settings,
                           const IssueSettings *issue, const char *path, GError **error)
{
    if (!settings->file || settings->forecast || settings->tariff) {
        return fail_field(error, path, "", "takes only a file and the keys that go with one");
    }
    const json_t *forecast = json_object_get(signal, "forecast");
    if (!json_object_get(forecast, "file") && !json_object_get(forecast, "column") &&
        isnan(issue->day_issued_ahead_s)) {
        return fail_field(error, path, "", "needs a file or a column");
    }
    return !issue->issued_column || isnan(issue->day_issued_ahead_s) ||
           fail_field(error, path, "", "takes issued_column or day_issued_ahead_s, not both");
}

Issued *issued_file_load(const json_t *signal, SignalKind kind, const char *path,
                         const char *config_path, const char *currency, GError **error)
{
    g_autofree char *field = g_strconcat(path, ".forecast", NULL);
    json_auto_t *json = file_settings(signal);
    g_auto(SignalSettings) settings = {0};
    IssueSettings issue = {.day_issued_ahead_s = NAN};
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(IssuedPoint));
    bool loaded = codec_take_part(issue_fields, json, field, &issue, error) &&
                  signal_settings_from_json(json, kind, field, &settings, error) &&
                  check_settings(signal, &settings, &issue, field, error);
    if (loaded) {
        file_resolve_in_place(config_path, &settings.file);
        g_autoptr(GError) cause = NULL;
        loaded = read_points(&settings, &issue, currency, points, &cause) ||
                 fail_field(error, field, "", "%s", cause->message);
    }
    codec_clear(issue_fields, &issue);
    return loaded ? issued_new(g_steal_pointer(&points)) : NULL;
}
