/* Logs in the Standard Workload Format of the Parallel Workloads Archive. */
#include "datacenter/formats/jobs.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/number.h"

/* Fields count from 0 here, and from 1 in the standard and in messages. */
enum {
    SWF_NUMBER = 0,
    SWF_SUBMIT_S = 1,
    SWF_WAIT_S = 2,
    SWF_RUN_S = 3,
    SWF_PROCESSORS = 4,
    SWF_REQUESTED_PROCESSORS = 7,
    SWF_REQUESTED_S = 8,
    SWF_STATUS = 10,
    SWF_FIELD_COUNT = 18,
};

/* Lines with these states describe one part of a job that has a line of its own. */
#define FIRST_PARTIAL_STATUS 2
#define LAST_PARTIAL_STATUS 4
#define QUOTED_LENGTH_LIMIT 40

typedef struct {
    const JobsSettings *settings;
    const JobSpec *defaults;
    GArray *jobs;
    double task_limit;
    size_t line;
    size_t skipped;
    size_t first_skipped_line;
    double previous_number;
    GError **error;
} Log;

#define REFUSE(log, ...) fail_at((log)->error, (log)->settings->file, (log)->line, __VA_ARGS__)

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static bool ends_fields(char character)
{
    return character == '\n' || character == '\0' || character == ';';
}

static const char *skip_blanks(const char *text)
{
    while (is_blank(*text)) {
        text++;
    }
    return text;
}

static bool read_fields(const Log *log, const char *text, double fields[SWF_FIELD_COUNT])
{
    int count = 0;
    for (; !ends_fields(*text); count++) {
        if (count == SWF_FIELD_COUNT) {
            return REFUSE(log, "the line has more than the %d fields of SWF", SWF_FIELD_COUNT);
        }
        const char *end = number_scan(text, &fields[count]);
        if (!end || !(is_blank(*end) || ends_fields(*end))) {
            return REFUSE(log, "field %d must be a number, not \"%.*s\"; SWF comments begin with ;",
                          count + 1, (int)MIN(strcspn(text, " \t\n"), QUOTED_LENGTH_LIMIT), text);
        }
        text = skip_blanks(end);
    }
    return count == SWF_FIELD_COUNT ||
           REFUSE(log, "the line is cut short: it has %d of %d fields", count, SWF_FIELD_COUNT);
}

static bool check_limit(const Log *log, const char *name, double value, double limit)
{
    return value <= limit || REFUSE(log, "%s must be at most %.0f, not %.15g", name, limit, value);
}

static bool add_job(Log *log, const char *text)
{
    double fields[SWF_FIELD_COUNT] = {0};
    if (!read_fields(log, text, fields)) {
        return false;
    }
    bool is_part = fields[SWF_NUMBER] == log->previous_number &&
                   fields[SWF_STATUS] >= FIRST_PARTIAL_STATUS &&
                   fields[SWF_STATUS] <= LAST_PARTIAL_STATUS;
    log->previous_number = fields[SWF_NUMBER];
    if (is_part) {
        return true;
    }
    double tasks = fields[fields[SWF_PROCESSORS] > 0 ? SWF_PROCESSORS : SWF_REQUESTED_PROCESSORS];
    if (tasks <= 0 || fields[SWF_RUN_S] < 0 || fields[SWF_SUBMIT_S] < 0) {
        log->first_skipped_line = log->skipped++ ? log->first_skipped_line : log->line;
        return true;
    }
    if (!check_limit(log, "the submit time", fields[SWF_SUBMIT_S], JOBS_OFFSET_LIMIT_S) ||
        !check_limit(log, "the run time", fields[SWF_RUN_S], YEAR_S) ||
        !check_limit(log, "the number of processors", tasks, log->task_limit)) {
        return false;
    }
    WorkloadJob job = {
        .spec = *log->defaults,
        .submit = log->settings->start + (Time)fields[SWF_SUBMIT_S],
        .actual_runtime_s = fields[SWF_RUN_S],
        .actual_wait_s = fields[SWF_WAIT_S] >= 0 ? MIN(fields[SWF_WAIT_S], YEAR_S) : NAN,
    };
    job.spec.name = g_strndup(text, strcspn(text, " \t"));
    job.spec.tasks = (int)ceil(tasks);
    /* Some logs write "no limit" as a huge request. */
    job.spec.runtime_s =
        fields[SWF_REQUESTED_S] > 0 ? MIN(fields[SWF_REQUESTED_S], YEAR_S) : fields[SWF_RUN_S];
    g_array_append_val(log->jobs, job);
    return true;
}

double jobs_swf_header(const char *text, const char *key)
{
    for (const char *line = text; *line && ends_fields(*skip_blanks(line));) {
        const char *word = line + strspn(line, "; \t");
        double number;
        if (g_ascii_strncasecmp(word, key, strlen(key)) == 0 && word[strlen(key)] == ':' &&
            number_scan(skip_blanks(word + strlen(key) + 1), &number)) {
            return number;
        }
        line = strchrnul(line, '\n');
        line += *line == '\n';
    }
    return NAN;
}

bool jobs_swf_read(const JobsSettings *settings, char *text, const JobSpec *defaults, GArray *jobs,
                   GError **error)
{
    g_autofree char *owned = text;
    Log log = {
        .settings = settings,
        .defaults = defaults,
        .jobs = jobs,
        .task_limit = codec_find(job_spec_fields, "tasks")->max,
        .previous_number = NAN,
        .error = error,
    };
    for (const char *next = owned; *next; next += *next == '\n') {
        log.line++;
        next = skip_blanks(next);
        if (!ends_fields(*next) && !add_job(&log, next)) {
            return false;
        }
        next = strchrnul(next, '\n');
    }
    if (log.skipped > 0) {
        g_warning("%s: skipped %zu job%s without processors, run time or submit time, the first "
                  "on line %zu",
                  settings->file, log.skipped, log.skipped == 1 ? "" : "s", log.first_skipped_line);
    }
    return jobs->len > 0 || fail(error, ERROR_INPUT, "%s: the log has no jobs", settings->file);
}
