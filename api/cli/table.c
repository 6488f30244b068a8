#include "api/cli/table.h"

#include <math.h>
#include <stdio.h>

#include "api/cli/cli.h"

#define RIGHT_ALIGNED '>'

typedef struct {
    int width;
    bool right_aligned;
} Column;

struct Table {
    Column *columns;
    guint column_count;
    GPtrArray *cells;
};

Table *table_new(const char *const *headings)
{
    Table *table = g_new(Table, 1);
    table->column_count = g_strv_length((char **)headings);
    table->columns = g_new0(Column, table->column_count);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < table->column_count; i++) {
        table->columns[i].right_aligned = headings[i][0] == RIGHT_ALIGNED;
        table_add(table, "%s", headings[i] + table->columns[i].right_aligned);
    }
    return table;
}

void table_free(Table *table)
{
    if (table) {
        g_ptr_array_unref(table->cells);
        g_free(table->columns);
        g_free(table);
    }
}

void table_add(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *cell = cli_printable(text);
    Column *column = &table->columns[table->cells->len % table->column_count];
    column->width = MAX(column->width, (int)g_utf8_strlen(cell, -1));
    g_ptr_array_add(table->cells, cell);
}

void table_add_amount(Table *table, double amount)
{
    if (isnan(amount)) {
        table_add(table, "unknown");
        return;
    }
    int whole_digits = amount == 0 ? 1 : (int)floor(log10(fabs(amount))) + 1;
    table_add(table, "%.*f", CLAMP(3 - whole_digits, 1, 9), amount);
}

void table_print(const Table *table)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < table->cells->len; i++) {
        const char *cell = table->cells->pdata[i];
        const Column *column = &table->columns[i % table->column_count];
        int padding = column->width - (int)g_utf8_strlen(cell, -1);
        int before = column->right_aligned ? padding : 0;
        g_string_append_printf(line, "%*s%s%*s  ", before, "", cell, padding - before, "");
        if ((i + 1) % table->column_count == 0) {
            puts(g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
}
