/* Aligned columns on standard output. */
#pragma once

#include <glib.h>

typedef struct Table Table;

/* `headings` is NULL-terminated. A heading that starts with '>' is aligned to the right. */
Table *table_new(const char *const *headings);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Fills the next cell, row by row. */
void table_add(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* At least three significant digits, and no exponent; "unknown" for NAN. */
void table_add_amount(Table *table, double amount);

void table_print(const Table *table);
