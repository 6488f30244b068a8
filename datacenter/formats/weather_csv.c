#include "datacenter/formats/weather_file.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/number.h"
#include "datacenter/formats/signal_csv.h"
#include "datacenter/formats/weather_samples.h"

#define OPEN_METEO_TITLE "latitude,longitude,elevation,utc_offset_seconds"

typedef struct {
    CsvTable *table;
    int temperature;
    int moisture;
    bool dew_points; /* in place of relative humidity */
    Degrees degrees;
    Degrees dew_degrees;
} Source;

static const char *header(const CsvTable *table, int column)
{
    return csv_table_cell(table, CSV_HEADER_ROW, column);
}

static bool find_columns(Source *source, const WeatherSettings *settings, GError **error)
{
    const CsvTable *table = source->table;
    const char *const *dew_words = WORDS("dew", "dewpoint");
    source->temperature =
        settings->column ? csv_table_find(table, settings->column)
                         : column_mentioning(table, WORDS("temperature", "temp", "dry", "drybulb"),
                                             WORDS("dew", "dewpoint", "wet", "apparent", "soil"));
    if (source->temperature == CSV_NO_COLUMN) {
        return refuse_columns(table, "no one column holds the temperature", "column", error);
    }
    source->moisture = settings->humidity_column
                           ? csv_table_find(table, settings->humidity_column)
                           : column_mentioning(table, WORDS("humidity", "rh", "relativehumidity"),
                                               WORDS("specific", "absolute"));
    if (source->moisture == CSV_NO_COLUMN && !settings->humidity_column) {
        source->moisture = column_mentioning(table, dew_words, NULL);
    }
    if (source->moisture == CSV_NO_COLUMN) {
        return refuse_columns(table, "no one column holds the relative humidity or the dew point",
                              "humidity_column", error);
    }
    source->dew_points = column_mentions(table, source->moisture, dew_words);
    source->degrees =
        degrees_in(settings->unit ? settings->unit : header(table, source->temperature));
    if (source->degrees == DEGREES_UNSTATED && strpbrk(header(table, source->temperature), "([")) {
        return csv_table_fail(table, CSV_HEADER_ROW, error,
                              "\"%.80s\" has no known unit; set unit to C, F or K",
                              header(table, source->temperature));
    }
    Degrees own = degrees_in(header(table, source->moisture));
    source->dew_degrees = own == DEGREES_UNSTATED || settings->unit ? source->degrees : own;
    return true;
}

static bool read_air(const Source *source, int row, Air *air, GError **error)
{
    double temperature;
    double moisture;
    if (!csv_table_measure(source->table, row, source->temperature, &temperature, error) ||
        !csv_table_measure(source->table, row, source->moisture, &moisture, error)) {
        return false;
    }
    *air = (Air){degrees_to_celsius(source->degrees, temperature), moisture};
    if (source->dew_points) {
        air->humidity_percent = humidity_at_dew_point(
            air->temperature_c, degrees_to_celsius(source->dew_degrees, moisture));
    }
    return true;
}

/* Open-Meteo's CSV download begins with a small table of its own. Its times keep that offset across
 * clock changes, so the offset overrules the setting. Returns it as a zone, or NULL. */
static char *read_title(const char *text, double *elevation_m)
{
    if (!g_str_has_prefix(text, OPEN_METEO_TITLE)) {
        return NULL;
    }
    g_auto(GStrv) lines = g_strsplit(text, "\n", 3);
    g_auto(GStrv) cells = g_strsplit(lines[1] ? lines[1] : "", ",", -1);
    double offset_s;
    if (g_strv_length(cells) < 4 || !number_parse(cells[2], '.', elevation_m) ||
        !number_parse(cells[3], '.', &offset_s) || fabs(offset_s) >= DAY_S) {
        return NULL;
    }
    g_autoptr(GTimeZone) zone = g_time_zone_new_offset((int)offset_s);
    return g_strdup(g_time_zone_get_identifier(zone));
}

static bool check_percent(const Source *source, double most, GError **error)
{
    const char *name = header(source->table, source->moisture);
    return source->dew_points || !(most > 0 && most <= 1) || strchr(name, '%') ||
           strcasestr(name, "percent") ||
           csv_table_fail(source->table, CSV_HEADER_ROW, error,
                          "\"%.80s\" never passes 1, and may be a fraction; give it in percent, "
                          "with %% in its header",
                          name);
}

bool weather_parse_csv(char *text, const WeatherSettings *settings, Weather *weather,
                       GError **error)
{
    g_autofree char *stated_zone = read_title(text, &weather->elevation_m);
    StampSettings stamps = {stated_zone ? stated_zone : settings->stamps.timezone,
                            settings->stamps.date_order};
    g_autoptr(CsvTable) table =
        csv_table_parse(text, settings->file, stated_zone ? "time" : NULL, error);
    TimeColumns columns;
    g_autoptr(GArray) rows =
        table ? table_read_times(table, &stamps, settings->stamp, &columns, error) : NULL;
    Source source = {.table = table};
    if (!rows || !find_columns(&source, settings, error)) {
        return false;
    }
    g_auto(WeatherSamples) samples = weather_samples_new(settings->file);
    double most_humidity = 0;
    for (int row = 0; row < csv_table_rows(table); row++) {
        Air air;
        if (!read_air(&source, row, &air, error) ||
            !weather_samples_add(&samples, g_array_index(rows, Sample, row), air, error)) {
            return false;
        }
        most_humidity = fmax(most_humidity, air.humidity_percent);
    }
    return check_percent(&source, most_humidity, error) &&
           weather_samples_finish(&samples, columns.timing, weather, error);
}
