#include "controller/core/core_private.h"

#include <inttypes.h>

#define PARENTS_NAMED 3

typedef struct {
    int64_t gate;
    int parent;
} Watch;

typedef struct {
    int64_t id;
    GArray *watches; /* Watch */
} Watchers;

static void gate_free(void *data)
{
    Gate *gate = data;
    cohort_unref(gate->cohort);
    g_array_unref(gate->waiting);
    g_free(gate->reason);
    g_free(gate);
}

static void watchers_free(void *data)
{
    g_array_unref(((Watchers *)data)->watches);
    g_free(data);
}

void steps_init(Steps *steps, const Fleet *fleet)
{
    *steps = (Steps){
        .gates = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, gate_free),
        .watchers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, watchers_free),
        .pace = fleet_pace(fleet),
    };
}

void steps_clear(Steps *steps)
{
    g_hash_table_unref(steps->gates);
    g_hash_table_unref(steps->watchers);
    g_queue_clear(&steps->stirred);
}

static OpenJob *find_job(const Core *core, int64_t id)
{
    return g_hash_table_lookup(core->jobs, &id);
}

static Gate *find_gate(const Core *core, int64_t id)
{
    return g_hash_table_lookup(core->steps.gates, &id);
}

Cohort *core_find_cohort(const Core *core, int64_t id)
{
    const Gate *gate = find_gate(core, id);
    return gate ? gate->cohort : NULL;
}

static void stir(Core *core, Gate *gate)
{
    if (!gate->is_stirred) {
        gate->is_stirred = true;
        g_queue_push_tail(&core->steps.stirred, gate);
    }
}

static void append_job(GString *text, const Core *core, int64_t id)
{
    const OpenJob *open = find_job(core, id);
    g_string_append_printf(text, "%" PRId64, id);
    if (open && open->job->spec.name) {
        g_string_append_printf(text, " (%s)", open->job->spec.name);
    }
}

static char *describe_wait(const Core *core, const Gate *gate)
{
    GString *text = g_string_new(gate->unmet > 1 ? "It waits for jobs " : "It waits for job ");
    int named = 0;
    for (const Parent *parent = gate->cohort->parents; named < MIN(gate->unmet, PARENTS_NAMED);
         parent++) {
        if (!job_state_is_final(parent->state)) {
            named++;
            g_string_append(text, named == 1 ? "" : named == gate->unmet ? " and " : ", ");
            append_job(text, core, parent->id);
        }
    }
    if (named < gate->unmet) {
        g_string_append_printf(text, " and %d more", gate->unmet - named);
    }
    return g_string_free(g_string_append(text, " to succeed."), FALSE);
}

static void note_outcome(Core *core, Gate *gate, const Parent *parent)
{
    if (parent->state == JOB_SUCCEEDED) {
        gate->told = --gate->unmet == 0 ? 0 : gate->told;
        gate->ready = parent->ended == TIME_NEVER ? gate->ready : MAX(gate->ready, parent->ended);
    } else if (!gate->is_doomed) {
        GString *text = g_string_new("It waited for job ");
        append_job(text, core, parent->id);
        g_string_append(text,
                        parent->state == JOB_FAILED ? ", which failed." : ", which was cancelled.");
        g_free(gate->reason);
        gate->reason = g_string_free(text, FALSE);
        gate->is_doomed = true;
    }
    stir(core, gate);
}

static void watch(Steps *steps, int64_t id, const Watch *entry)
{
    Watchers *watchers = g_hash_table_lookup(steps->watchers, &id);
    if (!watchers) {
        watchers = g_new(Watchers, 1);
        *watchers = (Watchers){id, g_array_new(FALSE, FALSE, sizeof(Watch))};
        g_hash_table_insert(steps->watchers, &watchers->id, watchers);
    }
    g_array_append_vals(watchers->watches, entry, 1);
}

/* What the core knows of a parent is newer than what was stored. */
static Gate *gate_new(Core *core, Cohort *cohort)
{
    Gate *gate = g_new(Gate, 1);
    *gate = (Gate){
        .cohort = cohort_ref(cohort),
        .waiting = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .unmet = cohort->parent_count,
        .pressure.due = TIME_NEVER,
    };
    g_hash_table_insert(core->steps.gates, &cohort->id, gate);
    for (int i = 0; i < cohort->parent_count; i++) {
        Parent *parent = &cohort->parents[i];
        const OpenJob *open = find_job(core, parent->id);
        *parent = open ? job_as_parent(core->fleet, open->job) : *parent;
        if (job_state_is_final(parent->state)) {
            note_outcome(core, gate, parent);
        } else {
            watch(&core->steps, parent->id, &(Watch){cohort->id, i});
        }
    }
    if (gate->unmet > 0 && !gate->is_doomed) {
        gate->reason = describe_wait(core, gate);
    }
    return gate;
}

void steps_enter(Core *core, Job *job)
{
    JobStep *step = job->step;
    Gate *gate = find_gate(core, step->cohort->id);
    gate = gate ? gate : gate_new(core, step->cohort);
    gate->open++;
    if (job->state == JOB_QUEUED) {
        g_array_append_val(gate->waiting, job->id);
        stir(core, gate);
        step_press_ancestors(core, job);
    } else {
        step->progress = STEP_RELEASED;
        gate->released++;
        step_renew_demand(core, job);
    }
}

static void tell_watchers(Core *core, const Job *job)
{
    const Watchers *watchers = g_hash_table_lookup(core->steps.watchers, &job->id);
    if (!watchers) {
        return;
    }
    for (guint i = 0; i < watchers->watches->len; i++) {
        const Watch *entry = &g_array_index(watchers->watches, Watch, i);
        Gate *gate = find_gate(core, entry->gate);
        Parent *parent = gate ? &gate->cohort->parents[entry->parent] : NULL;
        if (parent && !job_state_is_final(parent->state)) {
            *parent = job_as_parent(core->fleet, job);
            note_outcome(core, gate, parent);
        }
    }
    g_hash_table_remove(core->steps.watchers, &job->id);
}

/* Safe to repeat. It only stirs gates, so a long chain is followed without recursion. */
static void note_end(Core *core, const Job *job)
{
    JobStep *step = job->step;
    Gate *gate = step && step->progress != STEP_OVER ? find_gate(core, step->cohort->id) : NULL;
    if (gate) {
        gate->open--;
        gate->released -= step->progress == STEP_RELEASED;
        step->progress = STEP_OVER;
        stir(core, gate);
    }
    tell_watchers(core, job);
}

/* NULL if that one has been cancelled. */
static OpenJob *waiting_job(const Core *core, const Gate *gate, guint place)
{
    OpenJob *open = find_job(core, g_array_index(gate->waiting, int64_t, place));
    return open && open->job->step->progress == STEP_WAITING ? open : NULL;
}

static void release(Core *core, Gate *gate, OpenJob *open)
{
    Job *job = open->job;
    job->step->progress = STEP_RELEASED;
    gate->released++;
    step_renew_demand(core, job);
    if (job->reason) {
        replace_text(&job->reason, NULL);
        lifecycle_record(core, open);
    }
    planner_add(core->planner, &open->ticket);
    planner_note_arrival(core->planner, open->ticket.booking.demand, core->now);
}

static void tell_reasons(Core *core, Gate *gate)
{
    gate->told = MAX(gate->told, gate->next);
    if (gate->told == gate->waiting->len) {
        return;
    }
    g_autofree char *turn =
        g_strdup_printf("It waits for its turn, since its array runs at most %d at once.",
                        gate->cohort->array.limit);
    const char *reason = gate->unmet > 0 ? gate->reason : turn;
    for (; gate->told < gate->waiting->len; gate->told++) {
        OpenJob *open = waiting_job(core, gate, gate->told);
        if (open && g_strcmp0(open->job->reason, reason) != 0) {
            replace_text(&open->job->reason, reason);
            lifecycle_record(core, open);
        }
    }
}

static bool is_passable(const Gate *gate)
{
    int limit = gate->cohort->array.limit;
    return gate->unmet == 0 && (limit == 0 || gate->released < limit);
}

/* True if it released a step. */
static bool work_gate(Core *core, Gate *gate)
{
    int released_before = gate->released;
    while (gate->next < gate->waiting->len && (gate->is_doomed || is_passable(gate))) {
        OpenJob *open = waiting_job(core, gate, gate->next++);
        if (open && gate->is_doomed) {
            lifecycle_cancel(core, open);
            replace_text(&open->job->reason, gate->reason);
            note_end(core, open->job);
        } else if (open) {
            release(core, gate, open);
        }
    }
    tell_reasons(core, gate);
    return gate->released > released_before;
}

bool steps_advance(Core *core)
{
    Steps *steps = &core->steps;
    if (g_hash_table_size(steps->gates) == 0 && g_hash_table_size(steps->watchers) == 0) {
        return false;
    }
    for (guint i = 0; i < core->output.jobs->len; i++) {
        const Job *job = core->output.jobs->pdata[i];
        if (job_state_is_final(job->state)) {
            note_end(core, job);
        }
    }
    bool released = false;
    for (Gate *gate; (gate = g_queue_pop_head(&steps->stirred));) {
        released |= work_gate(core, gate);
        gate->is_stirred = false;
        if (gate->open == 0) {
            g_hash_table_remove(steps->gates, &gate->cohort->id);
        }
    }
    return released;
}
