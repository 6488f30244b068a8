#include "api/http/sheet.h"

#include <math.h>
#include <string.h>

#include "api/http/documents.h"
#include "datacenter/formats/csv_writer.h"

#define DECIMAL 10
#define SHORT_MEMBER_BYTES 100
#define LEAST_PLAIN 1e-4
#define MOST_PLAIN 1e15
#define PIECE_BYTES 65536
#define UTF8_TAIL_LIMIT 3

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

/* A call to stdio for each part would take longer than making the number. */
static void write_short_member(Sheet *sheet, const char *key, const char *value)
{
    char text[SHORT_MEMBER_BYTES + sizeof ",\"\":"];
    char *end = stpcpy(text, sheet->needs_comma ? ",\"" : "\"");
    end = stpcpy(stpcpy(stpcpy(end, key), "\":"), value);
    fwrite_unlocked(text, 1, end - text, sheet->file);
    sheet->needs_comma = true;
}

void sheet_plain(Sheet *sheet, const char *key, const char *value)
{
    if (sheet->format == SHEET_JSON && key && value &&
        strlen(key) + strlen(value) <= SHORT_MEMBER_BYTES) {
        write_short_member(sheet, key, value);
    } else if (write_key(sheet, key) && (value || sheet->format == SHEET_JSON)) {
        fputs_unlocked(value ? value : "null", sheet->file);
    }
}

void sheet_members(Sheet *sheet, const char *object)
{
    const char *members = strchr(object, '{') + 1;
    write_key(sheet, NULL);
    fwrite_unlocked(members, 1, strrchr(members, '}') - members, sheet->file);
}

void sheet_begin_reply(Sheet *sheet)
{
    *sheet = (Sheet){0};
    sheet->file = open_memstream(&sheet->text, &sheet->size);
    sheet_open(sheet, NULL, '{');
}

bool reply_sheet(Request *request, unsigned status, Sheet *sheet)
{
    sheet_close(sheet, '}');
    fclose(sheet->file);
    return reply_bytes(request, status, "application/json", sheet->text, sheet->size);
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
        sheet_plain(sheet, key, NULL);
    } else if (sheet->format == SHEET_JSON && name_is_valid(text)) {
        sheet_plain(sheet, key, "\"");
        fputs_unlocked(text, sheet->file);
        putc_unlocked('"', sheet->file);
    } else if (sheet->format == SHEET_JSON) {
        json_auto_t *json = json_string(text);
        g_autofree char *quoted = json_dumps(json, JSON_ENCODE_ANY);
        sheet_plain(sheet, key, quoted);
    } else if (write_key(sheet, key)) {
        csv_writer_text(sheet->file, text);
    }
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* In pieces, since escapes can make it six times as long. */
void sheet_bytes(Sheet *sheet, const char *key, const GString *bytes)
{
    sheet_plain(sheet, key, "\"");
    for (size_t start = 0, end; start < bytes->len; start = end) {
        end = MIN(start + PIECE_BYTES, bytes->len);
        for (int i = 0; i < UTF8_TAIL_LIMIT && continues_character(bytes->str[end]); i++) {
            end++;
        }
        g_autofree char *text = g_utf8_make_valid(bytes->str + start, (gssize)(end - start));
        json_auto_t *json = json_string_nocheck(text);
        g_autofree char *quoted = json_dumps(json, JSON_ENCODE_ANY);
        fwrite_unlocked(quoted + 1, 1, strlen(quoted) - strlen("\"\""), sheet->file);
    }
    putc_unlocked('"', sheet->file);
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
    uint64_t digits = llrintl(fabs(number) * scale);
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
    sheet_plain(sheet, key, text);
}

void sheet_time(Sheet *sheet, const char *key, Time time)
{
    char text[sizeof(TimeText) + sizeof "\"\""];
    const char *quote = sheet->format == SHEET_JSON ? "\"" : "";
    if (time != TIME_NEVER) {
        g_stpcpy(g_stpcpy(g_stpcpy(text, quote), time_format(time).text), quote);
    }
    sheet_plain(sheet, key, time != TIME_NEVER ? text : NULL);
}

void sheet_flag(Sheet *sheet, const char *key, bool flag)
{
    sheet_plain(sheet, key, flag ? "true" : "false");
}

void sheet_figures(Sheet *sheet, const Figures *figures, const Figures *total)
{
    NamedFigures named = figures_named(figures, total);
    for (int i = 0; i < NAMED_FIGURE_COUNT; i++) {
        sheet_number(sheet, named.members[i].name, named.members[i].value);
    }
}

void sheet_sources(Sheet *sheet, const Tally *tally)
{
    int64_t measured_j = tally->figures.measured_j;
    sheet_flag(sheet, "measured", measured_j > 0);
    sheet_flag(sheet, "modelled",
               tally->modelled && (measured_j == 0 || measured_j < tally->figures.it_energy_j));
    sheet_flag(sheet, "simulated", tally->simulated);
}

void sheet_labels(Sheet *sheet, const Tally *tally)
{
    sheet_flag(sheet, "synthetic", tally->synthetic);
    sheet_flag(sheet, "estimated", tally->estimated);
    sheet_sources(sheet, tally);
}

void sheet_tally(Sheet *sheet, const Tally *tally, const Tally *total)
{
    sheet_figures(sheet, &tally->figures, &total->figures);
    sheet_number(sheet, "measured_share", tally_measured_share(tally));
    sheet_labels(sheet, tally);
}

void sheet_kind(Sheet *sheet, const char *group, const char *usual)
{
    g_autofree char *kind =
        *group == GROUP_KIND_MARK ? g_strndup(group + 1, strlen(group) - strlen("()")) : NULL;
    sheet_text(sheet, "kind", kind ? kind : usual);
}
