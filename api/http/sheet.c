#include "api/http/sheet.h"

#include <math.h>
#include <string.h>

#include "api/http/documents.h"
#include "datacenter/formats/csv_writer.h"

#define DECIMAL 10
#define LEAST_PLAIN 1e-4
#define MOST_PLAIN 1e15

/* Returns whether a value is to follow. */
static bool write_key(Sheet *sheet, const char *key)
{
    if (sheet->needs_comma) {
        putc_unlocked(',', sheet->file);
    }
    sheet->needs_comma = true;
    if (sheet->format == SHEET_CSV_HEADER) {
        fputs_unlocked(key, sheet->file);
    } else if (sheet->format == SHEET_JSON && key) {
        putc_unlocked('"', sheet->file);
        fputs_unlocked(key, sheet->file);
        fputs_unlocked("\":", sheet->file);
    }
    return sheet->format != SHEET_CSV_HEADER;
}

static void write_plain(Sheet *sheet, const char *key, const char *value)
{
    if (write_key(sheet, key) && (value || sheet->format == SHEET_JSON)) {
        fputs_unlocked(value ? value : "null", sheet->file);
    }
}

void sheet_open(Sheet *sheet, const char *key, char bracket)
{
    write_key(sheet, key);
    putc_unlocked(bracket, sheet->file);
    sheet->needs_comma = false;
}

void sheet_close(Sheet *sheet, char bracket)
{
    putc_unlocked(bracket, sheet->file);
    sheet->needs_comma = true;
}

void sheet_open_row(Sheet *sheet)
{
    if (sheet->format == SHEET_JSON) {
        fputs_unlocked(sheet->needs_comma ? ",\n{" : "\n{", sheet->file);
    }
    sheet->needs_comma = false;
}

void sheet_close_row(Sheet *sheet)
{
    fputs_unlocked(sheet->format == SHEET_JSON ? "}" : "\r\n", sheet->file);
}

void sheet_text(Sheet *sheet, const char *key, const char *text)
{
    if (!text) {
        write_plain(sheet, key, NULL);
    } else if (sheet->format == SHEET_JSON && name_is_valid(text)) {
        write_plain(sheet, key, "\"");
        fputs_unlocked(text, sheet->file);
        putc_unlocked('"', sheet->file);
    } else if (sheet->format == SHEET_JSON) {
        json_auto_t *json = json_string(text);
        g_autofree char *quoted = json_dumps(json, JSON_ENCODE_ANY);
        write_plain(sheet, key, quoted);
    } else if (write_key(sheet, key)) {
        csv_writer_text(sheet->file, text);
    }
}

/* As "%.15g" would, in a fifth of its time, for a number from LEAST_PLAIN to below MOST_PLAIN. The
 * text ends at `end`. */
static char *format_plain(double number, char *end)
{
    long double scale = 1;
    int decimals = 0;
    for (; fabs(number) * scale < MOST_PLAIN / DECIMAL; decimals++) {
        scale *= DECIMAL;
    }
    int64_t digits = llrintl(fabs(number) * scale);
    for (; decimals > 0 && digits % DECIMAL == 0; decimals--) {
        digits /= DECIMAL;
    }
    *--end = '\0';
    for (; digits > 0 || decimals >= 0; digits /= DECIMAL) {
        *--end = (char)('0' + digits % DECIMAL);
        if (--decimals == 0) {
            *--end = '.';
        }
    }
    if (number < 0) {
        *--end = '-';
    }
    return end;
}

void sheet_number(Sheet *sheet, const char *key, double number)
{
    char room[G_ASCII_DTOSTR_BUF_SIZE];
    const char *text = number == 0 ? "0" : NULL;
    if (fabs(number) >= LEAST_PLAIN && fabs(number) < MOST_PLAIN) {
        text = format_plain(number, room + sizeof room);
    } else if (!text && isfinite(number)) {
        text = g_ascii_formatd(room, sizeof room, "%.15g", number);
    }
    write_plain(sheet, key, text);
}

void sheet_time(Sheet *sheet, const char *key, Time time)
{
    char text[sizeof(TimeText) + sizeof "\"\""];
    const char *quote = sheet->format == SHEET_JSON ? "\"" : "";
    if (time != TIME_NEVER) {
        g_stpcpy(g_stpcpy(g_stpcpy(text, quote), time_format(time).text), quote);
    }
    write_plain(sheet, key, time != TIME_NEVER ? text : NULL);
}

void sheet_flag(Sheet *sheet, const char *key, bool flag)
{
    write_plain(sheet, key, flag ? "true" : "false");
}

void sheet_figures(Sheet *sheet, const Figures *figures, const Figures *total)
{
    NamedFigures named = figures_named(figures, total);
    for (int i = 0; i < NAMED_FIGURE_COUNT; i++) {
        sheet_number(sheet, named.members[i].name, named.members[i].value);
    }
}

void sheet_labels(Sheet *sheet, const Tally *tally)
{
    NamedLabels named = tally_labels(tally);
    for (size_t i = 0; i < G_N_ELEMENTS(named.members); i++) {
        sheet_flag(sheet, named.members[i].name, named.members[i].holds);
    }
}

void sheet_kind(Sheet *sheet, const char *group, const char *usual)
{
    g_autofree char *kind =
        *group == GROUP_KIND_MARK ? g_strndup(group + 1, strlen(group) - strlen("()")) : NULL;
    sheet_text(sheet, "kind", kind ? kind : usual);
}
