#include "datacenter/formats/stamp.h"

#include <string.h>

#include "datacenter/formats/stamp_text.h"
#include "models/calendar.h"

const char *const date_order_names[] = {"auto", "day-first", "month-first", NULL};

/* GLib would also take a path, or a POSIX rule, in which "UTC+8" lies west of Greenwich. */
GTimeZone *stamp_find_zone(const char *name)
{
    bool is_offset = *name == '+' || *name == '-';
    bool is_rule =
        strpbrk(name, G_CSET_DIGITS) && !g_str_has_prefix(name, "Etc/") &&
        !g_strv_contains((const char *[]){"EST5EDT", "CST6CDT", "MST7MDT", "PST8PDT", NULL}, name);
    if (!is_offset && (is_rule || !g_ascii_isalpha(*name) || strchr(name, '.'))) {
        return NULL;
    }
    return g_time_zone_new_identifier(g_ascii_strcasecmp(name, "utc") == 0 ? "UTC" : name);
}

bool stamp_settings_check(const StampSettings *settings, const char *path, GError **error)
{
    g_autoptr(GTimeZone) zone = settings->timezone ? stamp_find_zone(settings->timezone) : NULL;
    return zone || !settings->timezone ||
           fail_field(error, path, "timezone",
                      "must be an IANA zone such as Europe/Berlin, UTC, or an offset such as "
                      "+05:30, not \"%s\"",
                      settings->timezone);
}

static GTimeZone *zone_in_header(const char *header)
{
    const char *name = strcasestr(header, "utc");
    name = name ? name : strcasestr(header, "gmt");
    int offset_s;
    const char *end = name ? stamp_text_scan_offset(name, &offset_s) : NULL;
    /* "GMT/BST" is a clock that changes, "Etc/GMT+5" lies west, and "outcome" is no clock. */
    bool stated = end && *end != '/' && !strstr(header, "Etc/GMT") && !g_ascii_islower(*end);
    return stated ? g_time_zone_new_offset(offset_s) : NULL;
}

/* The order of the first date that can be read in only one. */
static DateOrder find_order(const CsvTable *table, int column)
{
    DateOrder order = DATE_ORDER_AUTO;
    for (int row = 0; row < csv_table_rows(table); row++) {
        if (stamp_text_shows_order(csv_table_cell(table, row, column), &order)) {
            break;
        }
    }
    return order;
}

StampColumn stamp_column_open(const CsvTable *table, int column, const StampSettings *settings)
{
    GTimeZone *zone = zone_in_header(csv_table_cell(table, CSV_HEADER_ROW, column));
    return (StampColumn){
        .table = table,
        .column = column,
        .clock_column = CSV_NO_COLUMN,
        .zone = zone || !settings->timezone ? zone : stamp_find_zone(settings->timezone),
        .order = settings->date_order ? settings->date_order : find_order(table, column),
    };
}

void stamp_column_join_clock(StampColumn *column, int clock_column)
{
    column->clock_column = clock_column;
    GTimeZone *zone =
        clock_column == CSV_NO_COLUMN
            ? NULL
            : zone_in_header(csv_table_cell(column->table, CSV_HEADER_ROW, clock_column));
    if (zone) {
        stamp_column_clear(column);
        column->zone = zone;
    }
}

void stamp_column_clear(StampColumn *column)
{
    g_clear_pointer(&column->zone, g_time_zone_unref);
}

Stamp stamp_resolve(GTimeZone *zone, Time clock)
{
    Time before = clock - zone_offset_s(zone, clock - DAY_S);
    Time after = clock - zone_offset_s(zone, clock + DAY_S);
    bool shown_before = before == after || before + zone_offset_s(zone, before) == clock;
    bool shown_after = before == after || after + zone_offset_s(zone, after) == clock;
    bool skipped = !shown_before && !shown_after;
    return (Stamp){
        .time = shown_before || !shown_after ? before : after,
        .again = shown_after ? after : before,
        .skipped = skipped,
        .begins_jump = skipped && before + zone_offset_s(zone, before - 1) == clock,
    };
}

static const char *why_unreadable(const StampColumn *column, const char *cell)
{
    if (!stamp_text_is_valid(cell)) {
        return "is not a time like 2030-01-01T08:00:00Z";
    }
    return column->order == DATE_ORDER_AUTO
               ? "may have the day or the month first; set date_order to day-first or month-first"
               : "has day and month in another order than date_order or the other rows";
}

bool stamp_column_read(const StampColumn *column, int row, Stamp *stamp, GError **error)
{
    const CsvTable *table = column->table;
    const char *cell = csv_table_cell(table, row, column->column);
    g_autofree char *joined = NULL;
    if (column->clock_column != CSV_NO_COLUMN) {
        joined = g_strjoin(" ", cell, csv_table_cell(table, row, column->clock_column), NULL);
        cell = joined;
    }
    StampText text;
    const char *problem = NULL;
    if (!stamp_text_parse(cell, column->order, &text)) {
        problem = why_unreadable(column, cell);
    } else if (text.has_offset) {
        *stamp = (Stamp){.time = text.clock - text.offset_s, .again = text.clock - text.offset_s};
    } else if (column->zone) {
        *stamp = stamp_resolve(column->zone, text.clock);
    } else {
        problem = "has no time zone; set timezone, such as UTC or Europe/Berlin";
    }
    return !problem ||
           csv_table_fail(table, row, error, "%.80s: \"%.80s\" %s",
                          csv_table_cell(table, CSV_HEADER_ROW, column->column), cell, problem);
}
