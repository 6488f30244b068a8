/* A table of jobs: the fields of a job as columns, with `submit` and what really happened. */
#include "datacenter/formats/jobs.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/field_sheet.h"
#include "datacenter/formats/number.h"
#include "datacenter/formats/yaml.h"

static const Field replay_fields[] = {
    {FIELD(WorkloadJob, submit, FIELD_TIME), .required = true},
    {FIELD(WorkloadJob, actual_runtime_s, FIELD_NUMBER), .max = YEAR_S},
    {FIELD(WorkloadJob, actual_wait_s, FIELD_NUMBER), .max = YEAR_S},
    {0},
};

/* A column for each server model. */
#define MODEL_PREFIX "runtime_s_by_model."

typedef struct {
    const JobsSettings *settings;
    FieldSheet fields;
    GArray *stamps; /* a StampColumn for each of the table's columns; zeros unless it has times */
} Sheet;

static void sheet_clear(Sheet *sheet)
{
    field_sheet_clear(&sheet->fields);
    g_array_unref(sheet->stamps);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)

/* The server model whose runtime the column gives, or NULL. */
static const char *model_of(const CsvTable *table, int column)
{
    const char *name = csv_table_cell(table, CSV_HEADER_ROW, column);
    return g_ascii_strncasecmp(name, MODEL_PREFIX, strlen(MODEL_PREFIX)) == 0
               ? name + strlen(MODEL_PREFIX)
               : NULL;
}

static bool read_header(Sheet *sheet, GError **error)
{
    FieldSheet *fields = &sheet->fields;
    field_sheet_bind(fields, replay_fields, 0, NULL);
    field_sheet_bind(fields, job_spec_fields, offsetof(WorkloadJob, spec), "command");
    for (int index = 0; index < csv_table_columns(fields->table); index++) {
        FieldColumn column = {codec_find(job_spec_fields, "runtime_s_by_model"), .index = index};
        g_array_append_vals(fields->columns, &column, model_of(fields->table, index) != NULL);
    }
    g_array_set_clear_func(sheet->stamps, (GDestroyNotify)stamp_column_clear);
    g_array_set_size(sheet->stamps, csv_table_columns(fields->table));
    for (guint i = 0; i < fields->columns->len; i++) {
        const FieldColumn *column = &g_array_index(fields->columns, FieldColumn, i);
        if (column->field->kind == FIELD_TIME) {
            g_array_index(sheet->stamps, StampColumn, column->index) =
                stamp_column_open(fields->table, column->index, &sheet->settings->stamps);
        }
    }
    return field_sheet_check_known(fields, error) && field_sheet_check_required(fields, error);
}

static bool read_time(const Sheet *sheet, int row, const FieldColumn *column, Time *time,
                      GError **error)
{
    const char *cell = csv_table_cell(sheet->fields.table, row, column->index);
    double offset_s;
    const char *end = number_scan(cell, &offset_s);
    bool is_number = end && !*end;
    if (is_number && sheet->settings->start != TIME_NEVER) {
        bool valid = offset_s >= 0 && offset_s <= JOBS_OFFSET_LIMIT_S;
        *time = sheet->settings->start + (valid ? (Time)offset_s : 0);
        return valid || csv_table_fail(sheet->fields.table, row, error,
                                       "%s: %s seconds after the start is out of range",
                                       column->field->name, cell);
    }
    Stamp stamp;
    const StampColumn *stamps = &g_array_index(sheet->stamps, StampColumn, column->index);
    if (!stamp_column_read(stamps, row, &stamp, is_number ? NULL : error)) {
        return is_number &&
               csv_table_fail(sheet->fields.table, row, error,
                              "%s: %s is not a time; set start to count seconds from it",
                              column->field->name, cell);
    }
    *time = stamp.time;
    return !stamp.skipped ||
           csv_table_fail(sheet->fields.table, row, error,
                          "%s: \"%s\" does not exist, as clocks went forward; check timezone",
                          column->field->name, cell);
}

static bool read_model_runtime(const Sheet *sheet, int row, const FieldColumn *column,
                               JobSpec *spec, GError **error)
{
    double runtime_s;
    if (!csv_table_number(sheet->fields.table, row, column->index, &runtime_s, error)) {
        return false;
    }
    spec->runtime_s_by_model = spec->runtime_s_by_model ? spec->runtime_s_by_model : json_object();
    json_object_set_new(spec->runtime_s_by_model, model_of(sheet->fields.table, column->index),
                        json_real(runtime_s));
    return true;
}

static bool read_cell(const Sheet *sheet, int row, const FieldColumn *column, WorkloadJob *job,
                      GError **error)
{
    CsvTable *table = sheet->fields.table;
    const Field *field = column->field;
    bool valid;
    const char *cell = field_sheet_cell(&sheet->fields, row, column, &valid, error);
    if (!cell) {
        return valid;
    }
    void *holder = G_STRUCT_MEMBER_P(job, column->base);
    void *member = G_STRUCT_MEMBER_P(holder, field->offset);
    if (member == &job->spec.shape) {
        g_autoptr(GError) cause = NULL;
        job->spec.shape = yaml_to_json(cell, strlen(cell), &cause);
        return job->spec.shape || csv_table_fail(table, row, error, "shape: %s", cause->message);
    }
    if (field->kind == FIELD_OBJECT && model_of(table, column->index)) {
        return read_model_runtime(sheet, row, column, &job->spec, error);
    }
    return field->kind == FIELD_TIME
               ? read_time(sheet, row, column, member, error)
               : csv_table_decode(table, row, column->index, field, holder, error);
}

static bool read_job(const Sheet *sheet, int row, WorkloadJob *job, GError **error)
{
    for (guint i = 0; i < sheet->fields.columns->len; i++) {
        if (!read_cell(sheet, row, &g_array_index(sheet->fields.columns, FieldColumn, i), job,
                       error)) {
            return false;
        }
    }
    if (isnan(job->actual_runtime_s)) {
        job->actual_runtime_s = job->spec.runtime_s;
    }
    if (!job->spec.name) {
        job->spec.name = g_strdup_printf("%d", row + 1);
    }
    if (!field_sheet_claim_name(&sheet->fields, row, job->spec.name, "job", error)) {
        return false;
    }
    g_autoptr(GError) cause = NULL;
    return job_spec_check(&job->spec, &cause) ||
           csv_table_fail(sheet->fields.table, row, error, "%s", cause->message);
}

bool jobs_csv_read(const JobsSettings *settings, char *text, const JobSpec *defaults, GArray *jobs,
                   GError **error)
{
    g_autoptr(CsvTable) table = csv_table_parse(text, settings->file, "submit", error);
    if (!table) {
        return false;
    }
    g_auto(Sheet) sheet = {settings, field_sheet_new(table),
                           g_array_new(FALSE, TRUE, sizeof(StampColumn))};
    if (!read_header(&sheet, error)) {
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
