/* How the store's files talk to PostgreSQL: prepared statements with typed, binary values. */
#pragma once

#include <libpq-fe.h>

#include "models/codec.h"
#include "sql/database.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef enum {
    VALUE_END,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_NUMBER,
    VALUE_TIME,
    VALUE_TEXT,
    VALUE_BYTES,
} ValueKind;

typedef struct {
    ValueKind kind;
    bool null;
    uint64_t word;     /* big-endian, for the kinds of fixed size */
    const void *bytes; /* borrowed, for the others */
    size_t size;
} Value;

#define VALUES(...) ((const Value[]){__VA_ARGS__, {0}})
#define NO_VALUES ((const Value[]){{0}})

/* NAN, TIME_NEVER and NULL become SQL's null. */
Value as_bool(bool value);
Value as_int(int64_t value);
Value as_number(double value);
Value as_time(Time time);
Value as_text(const char *text);
Value as_bytes(const void *bytes, size_t size);
Value null_unless(bool present, Value value);

/* `sql` must be a string constant: its address names the prepared statement. */
PGresult *query(Database *database, const char *sql, const Value *values, GError **error);
bool query_run(Database *database, const char *sql, const Value *values, GError **error);

/* Any number of statements, neither prepared nor given values. */
bool query_script(Database *database, const char *sql, GError **error);

bool query_notify(Database *database, Notice notice, GError **error);

/* Rows for one statement, which gets each column as an array to unnest. */
typedef struct Batch Batch;

Batch *batch_new(void);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* Copies the values. */
void batch_add(Batch *batch, const Value *values);

/* Without rows nothing is sent, and the result is empty. */
PGresult *batch_query(Database *database, const char *sql, Batch *batch, GError **error);
bool batch_run(Database *database, const char *sql, Batch *batch, GError **error);

/* Rows for a COPY FROM STDIN in the binary format, which stores many sooner than a batch does. Its
 * values must have their columns' very types. */
GString *copy_rows_new(void);
void copy_rows_add(GString *rows, const Value *values);

/* For a column of the type integer. The value borrows `room`. */
Value as_narrow_int(int value, uint32_t *room);

/* `numbers` (int64_t) as a bigint[], or null if there are none. The value borrows `room`. */
Value as_int_array(const GArray *numbers, GString *room);

/* After query_script has begun the COPY, these send the rows and empty them. The session is good
 * for nothing else until copy_end. */
bool copy_send(Database *database, GString *rows, GError **error);
bool copy_end(Database *database, GString *rows, GError **error);

/* False if the query failed, or with ERROR_NOT_FOUND if it gave no row for this `kind` and `id`. */
bool rows_found(const PGresult *rows, const char *kind, int64_t id, GError **error);

typedef struct {
    const PGresult *result;
    int index;
} Row;

#define FOR_EACH_ROW(row, rows)                                                                    \
    for (Row row = {rows, 0}; (row).index < PQntuples(rows); (row).index++)

/* Null becomes false, 0, NAN, TIME_NEVER or NULL. Texts and bytes last as long as the result. No
 * other column may have the same name. */
bool row_has(Row row, const char *column);
bool row_bool(Row row, const char *column);
int64_t row_int(Row row, const char *column);
double row_number(Row row, const char *column);
Time row_time(Row row, const char *column);
const char *row_text(Row row, const char *column);
const void *row_bytes(Row row, const char *column, size_t *size);
json_t *row_json(Row row, const char *column);

/* The index of the column's text in `names`, or 0 if it is not there. */
int row_choice(Row row, const char *column, const char *const *names);

/* Those of `names` that have their bit in `set`, with commas between. */
char *names_in_set(const char *const *names, unsigned set);

/* Compact, for storing. NULL for NULL. */
char *json_to_text(const json_t *json);

/* For query.c and database.c, which split the work on one connection. */
#define PARAMETER_LIMIT 40

typedef struct {
    int count;
    Oid types[PARAMETER_LIMIT];
    const char *bytes[PARAMETER_LIMIT];
    int sizes[PARAMETER_LIMIT];
} Parameters;

PGresult *database_execute(Database *database, const char *sql, const Parameters *parameters,
                           GError **error);
