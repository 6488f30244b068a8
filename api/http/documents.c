#include "api/http/documents.h"

NamedLabels tally_labels(const Tally *tally)
{
    int64_t measured_j = tally->figures.measured_j;
    return (NamedLabels){{
        {"synthetic", tally->synthetic},
        {"estimated", tally->estimated},
        {"measured", measured_j > 0},
        {"modelled",
         tally->modelled && (measured_j == 0 || measured_j < tally->figures.it_energy_j)},
        {"simulated", tally->simulated},
    }};
}

double tally_measured_share(const Tally *tally)
{
    const Figures *figures = &tally->figures;
    return figures->measured_j > 0 ? (double)figures->measured_j / (double)figures->it_energy_j : 0;
}

json_t *tally_to_json(const Tally *tally, const Tally *total)
{
    json_t *json = figures_to_json(&tally->figures, &total->figures);
    NamedLabels labels = tally_labels(tally);
    for (size_t i = 0; i < G_N_ELEMENTS(labels.members); i++) {
        put(json, labels.members[i].name, json_boolean(labels.members[i].holds));
    }
    put(json, "measured_share", json_real(tally_measured_share(tally)));
    return json;
}

static json_t *exit_code_to_json(const Attempt *attempt)
{
    return attempt->outcome == OUTCOME_EXITED ? json_integer(attempt->exit_code) : NULL;
}

static json_t *attempt_to_json(const AttemptRecord *record)
{
    const Attempt *attempt = &record->attempt;
    json_t *json = json_object();
    put(json, "number", json_integer(attempt->number));
    put(json, "site", json_string(record->site));
    put(json, "hosts", json_incref(record->shares));
    put(json, "frequency_ghz", json_real(record->frequency_ghz));
    put(json, "launched", time_to_json(attempt->launched));
    put(json, "started", time_to_json(attempt->started));
    put(json, "exited", time_to_json(attempt->exited));
    put(json, "ended", time_to_json(attempt->ended));
    put(json, "outcome", attempt->outcome ? json_string(outcome_names[attempt->outcome]) : NULL);
    put(json, "exit_code", exit_code_to_json(attempt));
    return json;
}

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

static json_t *host_names(const AttemptRecord *attempt)
{
    json_t *names = json_array();
    for (size_t i = 0; attempt && i < json_array_size(attempt->shares); i++) {
        json_array_append(names, json_object_get(json_array_get(attempt->shares, i), "host"));
    }
    return names;
}

static json_t *attempts_to_json(const GArray *attempts)
{
    json_t *list = json_array();
    for (guint i = 0; attempts && i < attempts->len; i++) {
        json_array_append_new(list, attempt_to_json(&g_array_index(attempts, AttemptRecord, i)));
    }
    return list;
}

json_t *job_record_to_json(const JobRecord *record, const Fleet *fleet)
{
    Time now = wall_clock();
    Run run = job_run(record, now);
    const Tally *tally = &record->tally;
    bool accounted = tally->modelled || tally->simulated;
    int site = fleet_find_site(fleet, run.site);
    bool synthetic =
        accounted ? tally->synthetic : site != NO_INDEX && site_is_synthetic(&fleet->sites[site]);
    json_t *json = json_object();
    put(json, "id", json_integer(record->id));
    put(json, "state", json_string_nocheck(job_state_names[record->state]));
    json_object_update(json, record->spec);
    bool is_task = json_is_string(json_object_get(record->spec, "array"));
    put(json, "workflow", record->workflow ? json_integer(record->workflow) : NULL);
    put(json, "array_index", is_task ? json_integer(record->array_index) : NULL);
    put(json, "submitted", time_to_json(record->submitted));
    put(json, "cancel_requested", json_boolean(record->cancel_requested));
    put(json, "site", json_string(run.site));
    put(json, "hosts", host_names(run.attempt));
    put(json, "start", time_to_json(run.start));
    put(json, "end", time_to_json(run.end));
    put(json, "frequency_ghz", run.site ? json_real(run.frequency_ghz) : NULL);
    put(json, "exit_code", run.attempt ? exit_code_to_json(&run.attempt->attempt) : NULL);
    put(json, "reason", json_string(record->reason));
    put(json, "late", json_boolean(is_late(record, &run, now)));
    put(json, "attempts", attempts_to_json(record->attempts));
    put(json, "synthetic", json_boolean(synthetic));
    put(json, "currency", json_string_nocheck(fleet->currency));
    put(json, "figures", accounted ? tally_to_json(tally, tally) : NULL);
    return json;
}

json_t *bare_explanation(const char *summary)
{
    return json_pack("{ss sn sn s[] s[]}", "summary", summary, "chosen", "run_now", "alternatives",
                     "ruled_out");
}
