/* Exports of Slurm's accounting. Each run of a job becomes a job, with a task for each CPU. */
#include "datacenter/formats/jobs.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/sacct_table.h"
#include "datacenter/formats/stamp_text.h"

#define HEAD_BYTES 4096
#define OWN_COLUMN "runtime[_ ]+s\\b"
#define SACCT_COLUMN "(^|[|,;\t\" ])(job[_ ]?id|start([_ ]?time)?)([|,;\t\" ]|$)"
#define BARRED_TIME "(^|\\|) *([^|\n]*\\d:\\d\\d:\\d\\d|1\\d{9}) *\\|"

static const char *const role_names[SACCT_ROLE_COUNT] = {
    [SACCT_SUBMIT] = "Submit", [SACCT_ELIGIBLE] = "Eligible", [SACCT_START] = "Start",
    [SACCT_END] = "End",       [SACCT_ELAPSED] = "Elapsed",   [SACCT_LIMIT] = "Timelimit",
    [SACCT_CPUS] = "NCPUS",
};

typedef struct {
    const JobSpec *defaults;
    const SacctTable *table;
    SacctLayout layout;
    GTimeZone *zone; /* or NULL */
    GArray *jobs;
    DateOrder order;
    GHashTable *runs;  /* the place among `jobs` of each id and start */
    GHashTable *names; /* how many runs each id has had */
    bool has_plain_ids;
    int without_run;
    int unfinished;
} Export;

/* One row. A time is TIME_NEVER and a number is NAN where it has none. */
typedef struct {
    const SacctRow *row;
    int surplus; /* cells that are really part of the job's name */
    Time submit;
    Time eligible;
    Time start;
    Time end;
    double elapsed_s;
    double limit_s;
    double cpus;
} Record;

bool jobs_sacct_is_likely(const char *text)
{
    g_autofree char *head = g_strndup(text, HEAD_BYTES);
    GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW;
    return !g_regex_match_simple(OWN_COLUMN, head, flags, 0) &&
           (g_regex_match_simple(SACCT_COLUMN, head, flags, 0) ||
            g_regex_match_simple(BARRED_TIME, head, flags, 0));
}

static const char *cell_of(const Export *export, const Record *record, SacctRole role)
{
    int column = export->layout.columns[role];
    int shift = column > export->layout.columns[SACCT_NAME] ? record->surplus : 0;
    return sacct_cell(export->table, record->row, column + shift);
}

static bool refuse(const Export *export, const Record *record, SacctRole role, const char *problem,
                   GError **error)
{
    return fail_at(error, export->table->path, record->row->line, "%s: \"%.80s\" %s",
                   role_names[role], cell_of(export, record, role), problem);
}

/* Of a time that clocks showed twice, it takes the first that is not before `after`. */
static bool read_time(const Export *export, const Record *record, SacctRole role, Time after,
                      Time *time, GError **error)
{
    const char *cell = cell_of(export, record, role);
    *time = TIME_NEVER;
    StampText text;
    if (sacct_is_unset(cell)) {
        return true;
    }
    if (!stamp_text_parse(cell, export->order, &text)) {
        return refuse(export, record, role,
                      stamp_text_is_valid(cell) ? "needs date_order set to day-first or month-first"
                                                : "is not a time like 2030-01-01T08:00:00",
                      error);
    }
    if (text.has_offset) {
        *time = text.clock - text.offset_s;
        return true;
    }
    if (!export->zone) {
        return refuse(export, record, role,
                      "has no time zone; set timezone to that of the machine where sacct ran, "
                      "such as Europe/Berlin",
                      error);
    }
    Stamp stamp = stamp_resolve(export->zone, text.clock);
    *time = stamp.time < after ? stamp.again : stamp.time;
    return !stamp.skipped ||
           refuse(export, record, role, "does not exist, as clocks went forward; check timezone",
                  error);
}

static bool read_duration(const Export *export, const Record *record, SacctRole role,
                          double *seconds, GError **error)
{
    const char *cell = cell_of(export, record, role);
    double number = sacct_number(cell);
    double unit_s = role == SACCT_LIMIT ? export->layout.limit_unit_s : 1;
    *seconds = number >= 0 ? number * unit_s : sacct_clock_s(cell);
    return !isnan(*seconds) || sacct_is_unset(cell) ||
           refuse(export, record, role, "is not a duration like 1-08:00:00", error);
}

static bool read_record(const Export *export, Record *record, GError **error)
{
    const char *cpus = cell_of(export, record, SACCT_CPUS);
    record->cpus = sacct_cpus(cpus);
    return read_time(export, record, SACCT_SUBMIT, 0, &record->submit, error) &&
           read_time(export, record, SACCT_ELIGIBLE, record->submit, &record->eligible, error) &&
           read_time(export, record, SACCT_START, record->submit, &record->start, error) &&
           read_time(export, record, SACCT_END, record->start, &record->end, error) &&
           read_duration(export, record, SACCT_ELAPSED, &record->elapsed_s, error) &&
           read_duration(export, record, SACCT_LIMIT, &record->limit_s, error) &&
           (record->cpus <= codec_find(job_spec_fields, "tasks")->max || sacct_is_unset(cpus) ||
            refuse(export, record, SACCT_CPUS, "is not a number of CPUs up to a million", error));
}

/* Overlapping exports list a run twice, perhaps once unfinished; the longer account stands. */
static WorkloadJob *job_for(Export *export, const char *id, Time start)
{
    char *run = g_strdup_printf("%s %" G_GINT64_FORMAT, id, start);
    int place = GPOINTER_TO_INT(g_hash_table_lookup(export->runs, run));
    if (place == 0 || export->layout.shares_ids) {
        int runs = GPOINTER_TO_INT(g_hash_table_lookup(export->names, id)) + 1;
        g_hash_table_insert(export->names, g_strdup(id), GINT_TO_POINTER(runs));
        WorkloadJob job = {.spec = *export->defaults};
        job.spec.name = runs > 1 ? g_strdup_printf("%s-run%d", id, runs) : g_strdup(id);
        g_array_append_val(export->jobs, job);
        place = (int)export->jobs->len;
    }
    g_hash_table_insert(export->runs, run, GINT_TO_POINTER(place));
    return &g_array_index(export->jobs, WorkloadJob, place - 1);
}

static void add_run(Export *export, const Record *record, double run_s)
{
    g_autofree char *line = g_strdup_printf("%zu", record->row->line);
    const char *id = cell_of(export, record, SACCT_ID);
    WorkloadJob *job = job_for(export, *id ? id : line, record->start);
    /* A requeue resets Submit and Eligible, so they may lie after an earlier run's start. */
    job->submit = MIN(record->submit, record->start);
    job->actual_wait_s = (double)(record->start - job->submit);
    job->actual_runtime_s = MAX(job->actual_runtime_s, run_s);
    job->spec.runtime_s =
        record->limit_s > 0 ? MIN(record->limit_s, YEAR_S) : job->actual_runtime_s;
    job->spec.tasks = (int)record->cpus;
    if (record->eligible > job->submit && record->eligible <= record->start) {
        job->spec.not_before = record->eligible;
    }
}

static bool add_record(Export *export, const Record *record, GError **error)
{
    double run_s = record->elapsed_s;
    if (isnan(run_s) && record->end != TIME_NEVER) {
        run_s = (double)(record->end - record->start);
    }
    /* Older versions give a job that was cancelled in the queue a start, at its end. */
    bool was_withdrawn =
        run_s == 0 && g_str_has_prefix(cell_of(export, record, SACCT_STATE), "CANCELLED");
    if (record->start == TIME_NEVER || isnan(run_s) || !(record->cpus > 0) || was_withdrawn) {
        export->without_run++;
        return true;
    }
    if (run_s < 0 || run_s > YEAR_S) {
        return refuse(export, record, isnan(record->elapsed_s) ? SACCT_END : SACCT_ELAPSED,
                      "does not make a run of between no time and a year", error);
    }
    export->unfinished +=
        record->end == TIME_NEVER && export->layout.columns[SACCT_END] != CSV_NO_COLUMN;
    add_run(export, record, run_s);
    return true;
}

static bool repeats_header(const Export *export, const SacctRow *row)
{
    int column = export->layout.columns[SACCT_SUBMIT];
    return export->layout.has_header &&
           g_str_equal(sacct_cell(export->table, row, column),
                       sacct_cell(export->table, sacct_row(export->table, 0), column));
}

/* A step's id is its job's with .0 or .batch after it. Where every id has a point, a spreadsheet
 * has written them as 1234.0 or 1.234. */
static bool is_step(const Export *export, const char *id)
{
    const char *point = strchr(id, '.');
    return point && (export->has_plain_ids || !g_ascii_isdigit(point[1]));
}

static bool find_plain_id(const SacctTable *table, const SacctLayout *layout)
{
    for (guint row = 0; row < table->rows->len; row++) {
        const char *id = sacct_cell(table, sacct_row(table, row), layout->columns[SACCT_ID]);
        if (!strchr(id, '.') && strpbrk(id, G_CSET_DIGITS)) {
            return true;
        }
    }
    return false;
}

static bool read_row(Export *export, const SacctRow *row, GError **error)
{
    const SacctLayout *layout = &export->layout;
    if (row->count < layout->width) {
        return fail_at(error, export->table->path, row->line,
                       "the line is cut short: it has %d of %d fields", row->count, layout->width);
    }
    Record record = {.row = row};
    if (is_step(export, cell_of(export, &record, SACCT_ID)) || repeats_header(export, row)) {
        return true;
    }
    /* Bars beyond the header's lie in the job's name, or else in some text further on. */
    record.surplus = layout->columns[SACCT_NAME] == CSV_NO_COLUMN ? 0 : row->count - layout->width;
    bool is_read = record.surplus > 0 && read_record(export, &record, NULL);
    if (!is_read) {
        record.surplus = 0;
        is_read = read_record(export, &record, error);
    }
    return is_read && add_record(export, &record, error);
}

static DateOrder find_order(const JobsSettings *settings, const SacctTable *table,
                            const SacctLayout *layout)
{
    DateOrder order = settings->stamps.date_order;
    for (guint row = 0; order == DATE_ORDER_AUTO && row < table->rows->len; row++) {
        const char *cell = sacct_cell(table, sacct_row(table, row), layout->columns[SACCT_SUBMIT]);
        if (stamp_text_shows_order(cell, &order)) {
            break;
        }
    }
    return order;
}

bool jobs_sacct_read(const JobsSettings *settings, char *text, const JobSpec *defaults,
                     GArray *jobs, GError **error)
{
    g_auto(SacctTable) table;
    SacctLayout layout;
    if (!sacct_table_parse(&table, text, settings->file, error) ||
        !sacct_layout_find(&table, settings->columns, &layout, error)) {
        return false;
    }
    const char *zone_name = settings->stamps.timezone;
    g_autoptr(GTimeZone) zone = zone_name ? stamp_find_zone(zone_name) : NULL;
    g_autoptr(GHashTable) runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Export export = {
        .defaults = defaults,
        .table = &table,
        .layout = layout,
        .zone = zone,
        .jobs = jobs,
        .order = find_order(settings, &table, &layout),
        .runs = runs,
        .names = names,
        .has_plain_ids = find_plain_id(&table, &layout),
    };
    for (guint row = 0; row < table.rows->len; row++) {
        if (!read_row(&export, sacct_row(&table, row), error)) {
            return false;
        }
    }
    if (export.without_run > 0) {
        g_warning("%s: skipped %d job%s without a start, a run time or CPUs", settings->file,
                  export.without_run, export.without_run == 1 ? "" : "s");
    }
    if (export.unfinished > 0) {
        g_warning("%s: %d unfinished job%s for the time elapsed so far", settings->file,
                  export.unfinished, export.unfinished == 1 ? " counts" : "s count");
    }
    return jobs->len > 0 || fail_at(error, settings->file, 0, "the log has no jobs that ran");
}
