/* A table of jobs: the fields of a job as columns, with `submit` and what really happened. */
#include "datacenter/formats/jobs.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/number.h"
#include "datacenter/formats/yaml.h"

G_STATIC_ASSERT(offsetof(WorkloadJob, spec) == 0); /* so both tables of fields fit a WorkloadJob */

static const Field replay_fields[] = {
    {FIELD(WorkloadJob, submit, FIELD_TIME), .required = true},
    {FIELD(WorkloadJob, actual_runtime_s, FIELD_NUMBER), .max = YEAR_S},
    {FIELD(WorkloadJob, actual_wait_s, FIELD_NUMBER), .max = YEAR_S},
    {0},
};

/* A column for each server model. */
#define MODEL_PREFIX "runtime_s_by_model."

typedef struct {
    const Field *field;
    const char *model; /* whose runtime it gives; or NULL */
    int index;
    bool required;
    StampColumn stamps; /* for times */
} Column;

typedef struct {
    const JobsSettings *settings;
    CsvTable *table;
    GArray *columns;   /* Column */
    GHashTable *names; /* to the row of each */
} Sheet;

static void column_clear(void *column)
{
    stamp_column_clear(&((Column *)column)->stamps);
}

static bool is_bound(const Sheet *sheet, int index)
{
    for (guint i = 0; i < sheet->columns->len; i++) {
        if (g_array_index(sheet->columns, Column, i).index == index) {
            return true;
        }
    }
    return false;
}

/* Returns the name of a required column that is missing, or NULL. */
static const char *bind_columns(Sheet *sheet, const Field *fields, GString *known)
{
    const char *missing = NULL;
    for (const Field *field = fields; field->name; field++) {
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", field->name);
        Column column = {
            .field = field,
            .index = csv_table_find(sheet->table, field->name),
            .required = field->required && field->offset != offsetof(JobSpec, command),
        };
        if (column.index == CSV_NO_COLUMN) {
            missing = column.required ? field->name : missing;
            continue;
        }
        if (field->kind == FIELD_TIME) {
            column.stamps = stamp_column_open(sheet->table, column.index, &sheet->settings->stamps);
        }
        g_array_append_val(sheet->columns, column);
    }
    return missing;
}

static bool read_header(Sheet *sheet, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    const char *missing_replay = bind_columns(sheet, replay_fields, known);
    const char *missing_spec = bind_columns(sheet, job_spec_fields, known);
    for (int index = 0; index < csv_table_columns(sheet->table); index++) {
        const char *name = csv_table_cell(sheet->table, CSV_HEADER_ROW, index);
        if (g_ascii_strncasecmp(name, MODEL_PREFIX, strlen(MODEL_PREFIX)) == 0) {
            Column column = {codec_find(job_spec_fields, "runtime_s_by_model"),
                             name + strlen(MODEL_PREFIX), .index = index};
            g_array_append_val(sheet->columns, column);
        }
        /* A column without a name is an index that a data frame has added. */
        if (*name && !is_bound(sheet, index)) {
            return csv_table_fail(sheet->table, CSV_HEADER_ROW, error,
                                  "unknown column \"%.80s\"; the columns are %s", name, known->str);
        }
    }
    const char *missing = missing_replay ? missing_replay : missing_spec;
    return !missing || csv_table_fail(sheet->table, CSV_HEADER_ROW, error,
                                      "the column %s is required", missing);
}

static bool read_time(const Sheet *sheet, int row, const Column *column, Time *time, GError **error)
{
    const char *cell = csv_table_cell(sheet->table, row, column->index);
    double offset_s;
    const char *end = number_scan(cell, &offset_s);
    bool is_number = end && !*end;
    if (is_number && sheet->settings->start != TIME_NEVER) {
        bool valid = offset_s >= 0 && offset_s <= JOBS_OFFSET_LIMIT_S;
        *time = sheet->settings->start + (valid ? (Time)offset_s : 0);
        return valid || csv_table_fail(sheet->table, row, error,
                                       "%s: %s seconds after the start is out of range",
                                       column->field->name, cell);
    }
    Stamp stamp;
    if (!stamp_column_read(&column->stamps, row, &stamp, is_number ? NULL : error)) {
        return is_number &&
               csv_table_fail(sheet->table, row, error,
                              "%s: %s is not a time; set start to count seconds from it",
                              column->field->name, cell);
    }
    *time = stamp.time;
    return !stamp.skipped ||
           csv_table_fail(sheet->table, row, error,
                          "%s: \"%s\" does not exist, as clocks went forward; check timezone",
                          column->field->name, cell);
}

static bool read_model_runtime(const Sheet *sheet, int row, const Column *column, JobSpec *spec,
                               GError **error)
{
    double runtime_s;
    if (!csv_table_number(sheet->table, row, column->index, &runtime_s, error)) {
        return false;
    }
    spec->runtime_s_by_model = spec->runtime_s_by_model ? spec->runtime_s_by_model : json_object();
    json_object_set_new(spec->runtime_s_by_model, column->model, json_real(runtime_s));
    return true;
}

static bool read_cell(const Sheet *sheet, int row, const Column *column, WorkloadJob *job,
                      GError **error)
{
    const Field *field = column->field;
    const char *cell = csv_table_cell(sheet->table, row, column->index);
    bool is_text =
        field->kind == FIELD_TEXT || field->kind == FIELD_NAME || field->kind == FIELD_TEXTS;
    if (is_text ? !*cell : csv_cell_is_missing(cell)) {
        return !column->required ||
               csv_table_fail(sheet->table, row, error, "%s: is required", field->name);
    }
    if (field->offset == offsetof(JobSpec, shape)) {
        g_autoptr(GError) cause = NULL;
        job->spec.shape = yaml_to_json(cell, strlen(cell), &cause);
        return job->spec.shape ||
               csv_table_fail(sheet->table, row, error, "shape: %s", cause->message);
    }
    if (column->model) {
        return read_model_runtime(sheet, row, column, &job->spec, error);
    }
    return field->kind == FIELD_TIME
               ? read_time(sheet, row, column, G_STRUCT_MEMBER_P(job, field->offset), error)
               : csv_table_decode(sheet->table, row, column->index, field, job, error);
}

static bool read_job(const Sheet *sheet, int row, WorkloadJob *job, GError **error)
{
    for (guint i = 0; i < sheet->columns->len; i++) {
        if (!read_cell(sheet, row, &g_array_index(sheet->columns, Column, i), job, error)) {
            return false;
        }
    }
    if (isnan(job->actual_runtime_s)) {
        job->actual_runtime_s = job->spec.runtime_s;
    }
    if (!job->spec.name) {
        job->spec.name = g_strdup_printf("%d", row + 1);
    }
    void *other_row;
    if (g_hash_table_lookup_extended(sheet->names, job->spec.name, NULL, &other_row)) {
        return csv_table_fail(sheet->table, row, error, "name: the job on line %zu is also \"%s\"",
                              csv_table_line(sheet->table, GPOINTER_TO_INT(other_row)),
                              job->spec.name);
    }
    g_hash_table_insert(sheet->names, job->spec.name, GINT_TO_POINTER(row));
    g_autoptr(GError) cause = NULL;
    return job_spec_check(&job->spec, &cause) ||
           csv_table_fail(sheet->table, row, error, "%s", cause->message);
}

bool jobs_csv_read(const JobsSettings *settings, char *text, const JobSpec *defaults, GArray *jobs,
                   GError **error)
{
    g_autoptr(CsvTable) table = csv_table_parse(text, settings->file, "submit", error);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(Column));
    g_array_set_clear_func(columns, column_clear);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Sheet sheet = {settings, table, columns, names};
    if (!table || !read_header(&sheet, error)) {
        return false;
    }
    for (int row = 0; row < csv_table_rows(table); row++) {
        const WorkloadJob blank = {
            .spec = *defaults, .actual_runtime_s = NAN, .actual_wait_s = NAN};
        g_array_append_vals(jobs, &blank, 1);
        if (!read_job(&sheet, row, &g_array_index(jobs, WorkloadJob, jobs->len - 1), error)) {
            return false;
        }
    }
    return true;
}
