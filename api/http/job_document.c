#include "api/http/job_document.h"

#include <math.h>

#include "sql/query.h"

/* Where and when a job ran, or else is planned to. */
typedef struct {
    const char *site;
    const AttemptRecord *attempt; /* NULL unless it has launched for good */
    Time start;
    Time end;
    double frequency_ghz;
} Run;

static Run job_run(const JobRecord *record, Time now)
{
    const AttemptRecord *last = job_record_attempt(record);
    const Placement *plan = &record->placement;
    if (record->state == JOB_PLANNED) {
        return (Run){record->site, NULL, plan->start, plan->end, plan->frequency_ghz};
    }
    if (!last || record->state == JOB_QUEUED) {
        return (Run){.start = TIME_NEVER, .end = TIME_NEVER};
    }
    const Attempt *attempt = &last->attempt;
    Time end = MIN(attempt->exited, attempt->ended);
    return (Run){
        .site = last->site,
        .attempt = last,
        .start = attempt->started == TIME_NEVER ? attempt->launched : attempt->started,
        .end = end == TIME_NEVER ? MAX(plan->end, now) : end,
        .frequency_ghz = last->frequency_ghz,
    };
}

static bool is_late(const JobRecord *record, const Run *run, Time now)
{
    if (run->end != TIME_NEVER) {
        return run->end > record->deadline;
    }
    return record->state == JOB_QUEUED && now > record->deadline;
}

static double exit_code_of(const AttemptRecord *record)
{
    bool has_exited = record && record->attempt.outcome == OUTCOME_EXITED;
    return has_exited ? (double)record->attempt.exit_code : NAN;
}

static void write_attempt(Sheet *sheet, const AttemptRecord *record)
{
    const Attempt *attempt = &record->attempt;
    g_autofree char *shares = json_to_text(record->shares);
    sheet_open(sheet, NULL, '{');
    sheet_number(sheet, "number", attempt->number);
    sheet_text(sheet, "site", record->site);
    sheet_plain(sheet, "hosts", shares);
    sheet_number(sheet, "frequency_ghz", record->frequency_ghz);
    sheet_time(sheet, "launched", attempt->launched);
    sheet_time(sheet, "started", attempt->started);
    sheet_time(sheet, "exited", attempt->exited);
    sheet_time(sheet, "ended", attempt->ended);
    sheet_text(sheet, "outcome", attempt->outcome ? outcome_names[attempt->outcome] : NULL);
    sheet_number(sheet, "exit_code", exit_code_of(record));
    sheet_close(sheet, '}');
}

static void write_attempts(Sheet *sheet, const GArray *attempts)
{
    sheet_open(sheet, "attempts", '[');
    for (guint i = 0; attempts && i < attempts->len; i++) {
        write_attempt(sheet, &g_array_index(attempts, AttemptRecord, i));
    }
    sheet_close(sheet, ']');
}

static void write_run(Sheet *sheet, const Run *run)
{
    sheet_text(sheet, "site", run->site);
    sheet_open(sheet, "hosts", '[');
    for (size_t i = 0; run->attempt && i < json_array_size(run->attempt->shares); i++) {
        sheet_text(sheet, NULL, text_in(json_array_get(run->attempt->shares, i), "host"));
    }
    sheet_close(sheet, ']');
    sheet_time(sheet, "start", run->start);
    sheet_time(sheet, "end", run->end);
    sheet_number(sheet, "frequency_ghz", run->site ? run->frequency_ghz : NAN);
    sheet_number(sheet, "exit_code", exit_code_of(run->attempt));
}

static void write_account(Sheet *sheet, const Tally *tally, const char *site, const Fleet *fleet)
{
    sheet_text(sheet, "currency", fleet->currency);
    if (!tally->modelled && !tally->simulated) {
        int index = fleet_find_site(fleet, site);
        sheet_flag(sheet, "synthetic",
                   index != NO_INDEX && site_is_synthetic(&fleet->sites[index]));
        sheet_plain(sheet, "figures", NULL);
        return;
    }
    sheet_flag(sheet, "synthetic", tally->synthetic);
    sheet_open(sheet, "figures", '{');
    sheet_tally(sheet, tally, tally);
    sheet_close(sheet, '}');
}

void sheet_job(Sheet *sheet, const JobRecord *record, const Fleet *fleet)
{
    Time now = wall_clock();
    Run run = job_run(record, now);
    sheet_number(sheet, "id", (double)record->id);
    sheet_text(sheet, "state", job_state_names[record->state]);
    sheet_members(sheet, record->spec);
    sheet_number(sheet, "workflow", record->workflow ? (double)record->workflow : NAN);
    sheet_number(sheet, "array_index", record->is_task ? (double)record->array_index : NAN);
    sheet_time(sheet, "submitted", record->submitted);
    sheet_flag(sheet, "cancel_requested", record->cancel_requested);
    write_run(sheet, &run);
    sheet_text(sheet, "reason", record->reason);
    sheet_flag(sheet, "late", is_late(record, &run, now));
    write_attempts(sheet, record->attempts);
    write_account(sheet, &record->tally, run.site, fleet);
}

bool reply_job(Request *request, unsigned status, const JobRecord *record)
{
    Sheet sheet;
    sheet_begin_reply(&sheet);
    sheet_job(&sheet, record, request->fleet);
    return reply_sheet(request, status, &sheet);
}
