/* Writes many rows of figures as JSON or CSV without holding them. Keys need no escaping. */
#pragma once

#include <stdio.h>

#include "sql/ledger.h"

typedef enum {
    SHEET_JSON,
    SHEET_CSV,
    SHEET_CSV_HEADER, /* writes each key in place of its value */
} SheetFormat;

typedef struct {
    FILE *file;
    SheetFormat format;
    bool needs_comma;
} Sheet;

/* For JSON. `bracket` is that of an object or a list, and `key` is NULL at the top. */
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

/* `total` is the sum that the figures are part of. */
void sheet_figures(Sheet *sheet, const Figures *figures, const Figures *total);
void sheet_labels(Sheet *sheet, const Tally *tally);

/* What a group of the ledger is: the kind that its name holds, or else `usual`. */
void sheet_kind(Sheet *sheet, const char *group, const char *usual);
