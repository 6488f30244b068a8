/* A table with a named thing on each row, whose columns are that thing's fields. */
#pragma once

#include "datacenter/formats/csv.h"

typedef struct {
    const Field *field;
    size_t base; /* where in the thing the struct that the field describes begins */
    int index;
    bool required;
} FieldColumn;

typedef struct {
    CsvTable *table;
    GArray *columns;   /* FieldColumn, of the fields that the table has */
    GPtrArray *known;  /* the names of all the fields */
    GHashTable *names; /* of the things so far, to the row of each */
    const char *missing;
} FieldSheet;

FieldSheet field_sheet_new(CsvTable *table);
void field_sheet_clear(FieldSheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FieldSheet, field_sheet_clear)

/* Finds the columns of `fields`. `optional` is NULL, or names a required one that may be absent. */
void field_sheet_bind(FieldSheet *sheet, const Field *fields, size_t base, const char *optional);

/* Refuses a named column that is neither bound nor for notes, since it may be a mistyped rule. */
bool field_sheet_check_known(const FieldSheet *sheet, GError **error);
bool field_sheet_check_required(const FieldSheet *sheet, GError **error);

/* NULL if the cell gives no value. That is an error, and clears `valid`, in a required column. */
const char *field_sheet_cell(const FieldSheet *sheet, int row, const FieldColumn *column,
                             bool *valid, GError **error);

/* Refuses a name that an earlier row has. `name` must outlive the sheet. */
bool field_sheet_claim_name(const FieldSheet *sheet, int row, char *name, const char *noun,
                            GError **error);
