/* Writes many rows of figures as JSON or CSV without holding them. Keys need no escaping. */
#pragma once

#include <stdio.h>

#include "api/http/request.h"

typedef enum {
    SHEET_JSON,
    SHEET_CSV,
    SHEET_CSV_HEADER, /* writes each key in place of its value */
} SheetFormat;

typedef struct {
    FILE *file;
    SheetFormat format;
    bool needs_comma;
    char *text; /* these two are a reply's */
    size_t size;
} Sheet;

/* Opens a JSON object in memory. The sheet must stay where it is until reply_sheet has closed and
 * sent it, and returned true. */
void sheet_begin_reply(Sheet *sheet);
bool reply_sheet(Request *request, unsigned status, Sheet *sheet);

/* For JSON. `bracket` is that of an object or a list, and `key` is NULL outside objects. */
void sheet_open(Sheet *sheet, const char *key, char bracket);
void sheet_close(Sheet *sheet, char bracket);

/* A row has a line of its own, in a JSON list too. */
void sheet_open_row(Sheet *sheet);
void sheet_close_row(Sheet *sheet);

/* NULL, NAN and TIME_NEVER are null in JSON and an empty cell in CSV. */
void sheet_text(Sheet *sheet, const char *key, const char *text);
void sheet_number(Sheet *sheet, const char *key, double number);
void sheet_time(Sheet *sheet, const char *key, Time time);
void sheet_flag(Sheet *sheet, const char *key, bool flag);

/* For JSON: a text of any length, with U+FFFD for NUL and for bytes that are not UTF-8. */
void sheet_bytes(Sheet *sheet, const char *key, const GString *bytes);

/* `value` is written as it is. */
void sheet_plain(Sheet *sheet, const char *key, const char *value);

/* For JSON: copies the members of `object`, the text of one that is not empty. */
void sheet_members(Sheet *sheet, const char *object);

/* `total` is the sum that the figures are part of. */
void sheet_figures(Sheet *sheet, const Figures *figures, const Figures *total);

/* Where the energy came from, and those with all other labels. */
void sheet_sources(Sheet *sheet, const Tally *tally);
void sheet_labels(Sheet *sheet, const Tally *tally);

/* The figures, the labels and the share that was measured. */
void sheet_tally(Sheet *sheet, const Tally *tally, const Tally *total);

/* What a group of the ledger is: the kind that its name holds, or else `usual`. */
void sheet_kind(Sheet *sheet, const char *group, const char *usual);
