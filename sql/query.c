#include "sql/query.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#define POSTGRES_EPOCH 946684800 /* 2000-01-01 */
#define NULL_SIZE (-1)
#define REMEMBERED_COLUMNS 1021

/* From pg_type, where they never change. */
static const struct {
    Oid scalar;
    Oid array;
} type_ids[] = {
    [VALUE_BOOL] = {16, 1000},   [VALUE_INT] = {20, 1016},  [VALUE_NUMBER] = {701, 1022},
    [VALUE_TIME] = {1184, 1185}, [VALUE_TEXT] = {25, 1009}, [VALUE_BYTES] = {17, 1001},
};

typedef union {
    double number;
    int64_t bits;
} NumberBits;

static Value word_value(ValueKind kind, int64_t word)
{
    return (Value){.kind = kind, .word = GUINT64_TO_BE(word), .size = sizeof word};
}

Value null_unless(bool present, Value value)
{
    value.null |= !present;
    return value;
}

Value as_bool(bool value)
{
    return (Value){.kind = VALUE_BOOL, .bytes = value ? "\1" : "", .size = 1};
}

Value as_int(int64_t value)
{
    return word_value(VALUE_INT, value);
}

Value as_number(double value)
{
    return null_unless(!isnan(value), word_value(VALUE_NUMBER, (NumberBits){value}.bits));
}

Value as_time(Time time)
{
    bool present = time < TIME_NEVER;
    int64_t microseconds = present ? (time - POSTGRES_EPOCH) * G_USEC_PER_SEC : 0;
    return null_unless(present, word_value(VALUE_TIME, microseconds));
}

Value as_text(const char *text)
{
    return (Value){
        .kind = VALUE_TEXT, .null = !text, .bytes = text, .size = text ? strlen(text) : 0};
}

Value as_bytes(const void *bytes, size_t size)
{
    return (Value){.kind = VALUE_BYTES, .bytes = bytes, .size = size};
}

static const void *value_bytes(const Value *value)
{
    return value->bytes ? value->bytes : &value->word;
}

PGresult *query(Database *database, const char *sql, const Value *values, GError **error)
{
    Parameters parameters = {0};
    for (const Value *value = values; value->kind != VALUE_END; value++) {
        g_assert(parameters.count < PARAMETER_LIMIT);
        parameters.types[parameters.count] = type_ids[value->kind].scalar;
        parameters.bytes[parameters.count] = value->null ? NULL : value_bytes(value);
        parameters.sizes[parameters.count++] = (int)value->size;
    }
    return database_execute(database, sql, &parameters, error);
}

bool query_run(Database *database, const char *sql, const Value *values, GError **error)
{
    g_autoptr(PGresult) result = query(database, sql, values, error);
    return result != NULL;
}

/* The binary form of an array begins so, in big-endian. */
typedef struct {
    uint32_t dimensions;
    uint32_t has_nulls; /* the server works this out itself */
    uint32_t element_type;
    uint32_t length;
    uint32_t lower_bound;
} ArrayHeader;

static ArrayHeader array_header(ValueKind kind, int length)
{
    return (ArrayHeader){
        .dimensions = g_htonl(1),
        .element_type = g_htonl(type_ids[kind].scalar),
        .length = g_htonl(length),
        .lower_bound = g_htonl(1),
    };
}

/* An array's elements and a copied row's fields have the same form. */
static void append_value(GString *bytes, const Value *value)
{
    uint32_t size = g_htonl(value->null ? NULL_SIZE : (int)value->size);
    g_string_append_len(bytes, (const char *)&size, sizeof size);
    if (!value->null) {
        g_string_append_len(bytes, value_bytes(value), (gssize)value->size);
    }
}

struct Batch {
    int row_count;
    int column_count;
    ValueKind kinds[PARAMETER_LIMIT];
    GString *columns[PARAMETER_LIMIT];
};

Batch *batch_new(void)
{
    return g_new0(Batch, 1);
}

void batch_free(Batch *batch)
{
    for (int i = 0; i < batch->column_count; i++) {
        g_string_free(batch->columns[i], TRUE);
    }
    g_free(batch);
}

void batch_add(Batch *batch, const Value *values)
{
    for (int i = 0; values[i].kind != VALUE_END; i++) {
        if (i == batch->column_count) {
            g_assert(i < PARAMETER_LIMIT);
            batch->kinds[i] = values[i].kind;
            batch->columns[i] = g_string_set_size(g_string_new(NULL), sizeof(ArrayHeader));
            batch->column_count++;
        }
        append_value(batch->columns[i], &values[i]);
    }
    batch->row_count++;
}

PGresult *batch_query(Database *database, const char *sql, Batch *batch, GError **error)
{
    if (batch->row_count == 0) {
        return PQmakeEmptyPGresult(NULL, PGRES_TUPLES_OK);
    }
    Parameters parameters = {.count = batch->column_count};
    for (int i = 0; i < batch->column_count; i++) {
        ArrayHeader header = array_header(batch->kinds[i], batch->row_count);
        memcpy(batch->columns[i]->str, &header, sizeof header);
        parameters.types[i] = type_ids[batch->kinds[i]].array;
        parameters.bytes[i] = batch->columns[i]->str;
        parameters.sizes[i] = (int)batch->columns[i]->len;
    }
    return database_execute(database, sql, &parameters, error);
}

bool batch_run(Database *database, const char *sql, Batch *batch, GError **error)
{
    g_autoptr(PGresult) result = batch_query(database, sql, batch, error);
    return result != NULL;
}

GString *copy_rows_new(void)
{
    static const char header[] = "PGCOPY\n\377\r\n\0"
                                 "\0\0\0\0"  /* flags */
                                 "\0\0\0\0"; /* the length of extensions */
    return g_string_new_len(header, sizeof header - 1);
}

void copy_rows_add(GString *rows, const Value *values)
{
    uint16_t count = 0;
    while (values[count].kind != VALUE_END) {
        count++;
    }
    g_string_append_len(rows, (const char *)&(uint16_t){g_htons(count)}, sizeof count);
    for (const Value *value = values; value < values + count; value++) {
        append_value(rows, value);
    }
}

Value as_narrow_int(int value, uint32_t *room)
{
    *room = g_htonl(value);
    return as_bytes(room, sizeof *room);
}

Value as_int_array(const GArray *numbers, GString *room)
{
    ArrayHeader header = array_header(VALUE_INT, (int)numbers->len);
    g_string_append_len(g_string_truncate(room, 0), (const char *)&header, sizeof header);
    for (guint i = 0; i < numbers->len; i++) {
        Value number = as_int(g_array_index(numbers, int64_t, i));
        append_value(room, &number);
    }
    return null_unless(numbers->len > 0, as_bytes(room->str, room->len));
}

bool rows_found(const PGresult *rows, const char *kind, int64_t id, GError **error)
{
    return rows && (PQntuples(rows) > 0 ||
                    fail(error, ERROR_NOT_FOUND, "there is no %s %" PRId64, kind, id));
}

/* PQfnumber compares every name, for every row, so the place where each was last is tried first. */
static int find_column(const PGresult *result, const char *column)
{
    static atomic_int last_places[REMEMBERED_COLUMNS];
    atomic_int *last = &last_places[(uintptr_t)column % REMEMBERED_COLUMNS];
    int place = atomic_load_explicit(last, memory_order_relaxed);
    if (place >= PQnfields(result) || strcmp(PQfname(result, place), column) != 0) {
        place = PQfnumber(result, column);
        g_assert(place >= 0);
        atomic_store_explicit(last, place, memory_order_relaxed);
    }
    return place;
}

const void *row_bytes(Row row, const char *column, size_t *size)
{
    int index = find_column(row.result, column);
    *size = PQgetlength(row.result, row.index, index);
    return PQgetisnull(row.result, row.index, index) ? NULL
                                                     : PQgetvalue(row.result, row.index, index);
}

const char *row_text(Row row, const char *column)
{
    size_t size;
    return row_bytes(row, column, &size);
}

bool row_has(Row row, const char *column)
{
    return row_text(row, column) != NULL;
}

/* A big-endian integer of any width. */
static bool read_word(Row row, const char *column, int64_t *word)
{
    size_t size;
    const uint8_t *bytes = row_bytes(row, column, &size);
    uint64_t bits = bytes && bytes[0] > INT8_MAX ? UINT64_MAX : 0;
    for (size_t i = 0; bytes && i < size; i++) {
        bits = bits << CHAR_BIT | bytes[i];
    }
    *word = (int64_t)bits;
    return bytes != NULL;
}

int64_t row_int(Row row, const char *column)
{
    int64_t word;
    read_word(row, column, &word);
    return word;
}

bool row_bool(Row row, const char *column)
{
    return row_int(row, column) != 0;
}

double row_number(Row row, const char *column)
{
    NumberBits value;
    return read_word(row, column, &value.bits) ? value.number : NAN;
}

Time row_time(Row row, const char *column)
{
    int64_t microseconds;
    return read_word(row, column, &microseconds) ? microseconds / G_USEC_PER_SEC + POSTGRES_EPOCH
                                                 : TIME_NEVER;
}

json_t *row_json(Row row, const char *column)
{
    const char *text = row_text(row, column);
    return text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
}

int row_choice(Row row, const char *column, const char *const *names)
{
    const char *text = row_text(row, column);
    for (int i = 0; names[i]; i++) {
        if (g_strcmp0(names[i], text) == 0) {
            return i;
        }
    }
    return 0;
}

char *names_in_set(const char *const *names, unsigned set)
{
    GString *list = g_string_new(NULL);
    for (int i = 0; names[i]; i++) {
        if (set & 1U << i) {
            g_string_append_printf(list, "%s%s", list->len ? "," : "", names[i]);
        }
    }
    return g_string_free(list, FALSE);
}

char *json_to_text(const json_t *json)
{
    return json ? json_dumps(json, JSON_STYLE | JSON_COMPACT) : NULL;
}
