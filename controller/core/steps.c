#include "controller/core/core_private.h"

#include <inttypes.h>

#define PARENTS_NAMED 3

typedef struct {
    int64_t latch;
    int parent;
} Watch;

typedef struct {
    int64_t id;
    GArray *watches; /* Watch */
} Watchers;

static void latch_free(void *data)
{
    Latch *latch = data;
    cohort_unref(latch->cohort);
    g_array_unref(latch->waiting);
    g_free(latch->project);
    g_free(latch->reason);
    g_free(latch);
}

static void watchers_free(void *data)
{
    g_array_unref(((Watchers *)data)->watches);
    g_free(data);
}

void steps_init(Steps *steps, const Fleet *fleet)
{
    *steps = (Steps){
        .latches = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, latch_free),
        .watchers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, watchers_free),
        .pace = fleet_pace(fleet),
    };
}

void steps_clear(Steps *steps)
{
    g_hash_table_unref(steps->latches);
    g_hash_table_unref(steps->watchers);
    g_queue_clear(&steps->stirred);
}

static OpenJob *find_job(const Core *core, int64_t id)
{
    return g_hash_table_lookup(core->jobs, &id);
}

static Latch *find_latch(const Core *core, int64_t id)
{
    return g_hash_table_lookup(core->steps.latches, &id);
}

Cohort *core_find_cohort(const Core *core, int64_t id)
{
    const Latch *latch = find_latch(core, id);
    return latch ? latch->cohort : NULL;
}

static void stir(Core *core, Latch *latch)
{
    if (!latch->is_stirred) {
        latch->is_stirred = true;
        g_queue_push_tail(&core->steps.stirred, latch);
    }
}

/* Whoever reads the latch's reason may have no right to another project's names. */
static void append_job(GString *text, const Core *core, const Latch *latch, int64_t id)
{
    const OpenJob *open = find_job(core, id);
    g_string_append_printf(text, "%" PRId64, id);
    if (open && open->job->spec.name && g_strcmp0(open->job->spec.project, latch->project) == 0) {
        g_string_append_printf(text, " (%s)", open->job->spec.name);
    }
}

static char *describe_wait(const Core *core, const Latch *latch)
{
    GString *text = g_string_new(latch->unmet > 1 ? "It waits for jobs " : "It waits for job ");
    int named = 0;
    for (const Parent *parent = latch->cohort->parents; named < MIN(latch->unmet, PARENTS_NAMED);
         parent++) {
        if (!job_state_is_final(parent->state)) {
            named++;
            g_string_append(text, named == 1 ? "" : named == latch->unmet ? " and " : ", ");
            append_job(text, core, latch, parent->id);
        }
    }
    if (named < latch->unmet) {
        g_string_append_printf(text, " and %d more", latch->unmet - named);
    }
    return g_string_free(g_string_append(text, " to succeed."), FALSE);
}

static void note_outcome(Core *core, Latch *latch, const Parent *parent)
{
    if (parent->state == JOB_SUCCEEDED) {
        latch->told = --latch->unmet == 0 ? 0 : latch->told;
        latch->ready =
            parent->ended == TIME_NEVER ? latch->ready : MAX(latch->ready, parent->ended);
    } else if (!latch->is_doomed) {
        GString *text = g_string_new("It waited for job ");
        append_job(text, core, latch, parent->id);
        g_string_append(text,
                        parent->state == JOB_FAILED ? ", which failed." : ", which was cancelled.");
        g_free(latch->reason);
        latch->reason = g_string_free(text, FALSE);
        latch->is_doomed = true;
    }
    stir(core, latch);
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
static Latch *latch_new(Core *core, Cohort *cohort, const char *project)
{
    Latch *latch = g_new(Latch, 1);
    *latch = (Latch){
        .cohort = cohort_ref(cohort),
        .project = g_strdup(project),
        .waiting = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .unmet = cohort->parent_count,
        .pressure.due = TIME_NEVER,
    };
    g_hash_table_insert(core->steps.latches, &cohort->id, latch);
    for (int i = 0; i < cohort->parent_count; i++) {
        Parent *parent = &cohort->parents[i];
        const OpenJob *open = find_job(core, parent->id);
        *parent = open ? job_as_parent(core->fleet, open->job) : *parent;
        if (job_state_is_final(parent->state)) {
            note_outcome(core, latch, parent);
        } else {
            watch(&core->steps, parent->id, &(Watch){cohort->id, i});
        }
    }
    if (latch->unmet > 0 && !latch->is_doomed) {
        latch->reason = describe_wait(core, latch);
    }
    return latch;
}

void steps_enter(Core *core, Job *job)
{
    JobStep *step = job->step;
    Latch *latch = find_latch(core, step->cohort->id);
    latch = latch ? latch : latch_new(core, step->cohort, job->spec.project);
    latch->open++;
    if (job->state == JOB_QUEUED) {
        g_array_append_val(latch->waiting, job->id);
        stir(core, latch);
        step_press_ancestors(core, job);
    } else {
        step->progress = STEP_RELEASED;
        latch->released++;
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
        Latch *latch = find_latch(core, entry->latch);
        Parent *parent = latch ? &latch->cohort->parents[entry->parent] : NULL;
        if (parent && !job_state_is_final(parent->state)) {
            *parent = job_as_parent(core->fleet, job);
            note_outcome(core, latch, parent);
        }
    }
    g_hash_table_remove(core->steps.watchers, &job->id);
}

/* Safe to repeat. It only stirs latches, so a long chain is followed without recursion. */
static void note_end(Core *core, const Job *job)
{
    JobStep *step = job->step;
    Latch *latch = step && step->progress != STEP_OVER ? find_latch(core, step->cohort->id) : NULL;
    if (latch) {
        latch->open--;
        latch->released -= step->progress == STEP_RELEASED;
        step->progress = STEP_OVER;
        stir(core, latch);
    }
    tell_watchers(core, job);
}

/* NULL if that one has been cancelled. */
static OpenJob *waiting_job(const Core *core, const Latch *latch, guint place)
{
    OpenJob *open = find_job(core, g_array_index(latch->waiting, int64_t, place));
    return open && open->job->step->progress == STEP_WAITING ? open : NULL;
}

static void release(Core *core, Latch *latch, OpenJob *open)
{
    Job *job = open->job;
    job->step->progress = STEP_RELEASED;
    latch->released++;
    step_renew_demand(core, job);
    if (job->reason) {
        replace_text(&job->reason, NULL);
        lifecycle_record(core, open);
    }
    planner_add(core->planner, &open->ticket);
    planner_note_arrival(core->planner, open->ticket.booking.demand, core->now);
}

static void tell_reasons(Core *core, Latch *latch)
{
    latch->told = MAX(latch->told, latch->next);
    if (latch->told == latch->waiting->len) {
        return;
    }
    g_autofree char *turn =
        g_strdup_printf("It waits for its turn, since its array runs at most %d at once.",
                        latch->cohort->array.limit);
    const char *reason = latch->unmet > 0 ? latch->reason : turn;
    for (; latch->told < latch->waiting->len; latch->told++) {
        OpenJob *open = waiting_job(core, latch, latch->told);
        if (open && g_strcmp0(open->job->reason, reason) != 0) {
            replace_text(&open->job->reason, reason);
            lifecycle_record(core, open);
        }
    }
}

static bool is_passable(const Latch *latch)
{
    int limit = latch->cohort->array.limit;
    return latch->unmet == 0 && (limit == 0 || latch->released < limit);
}

/* True if it released a step. */
static bool work_latch(Core *core, Latch *latch)
{
    int released_before = latch->released;
    while (latch->next < latch->waiting->len && (latch->is_doomed || is_passable(latch))) {
        OpenJob *open = waiting_job(core, latch, latch->next++);
        if (open && latch->is_doomed) {
            lifecycle_cancel(core, open);
            replace_text(&open->job->reason, latch->reason);
            note_end(core, open->job);
        } else if (open) {
            release(core, latch, open);
        }
    }
    tell_reasons(core, latch);
    return latch->released > released_before;
}

bool steps_advance(Core *core)
{
    Steps *steps = &core->steps;
    if (g_hash_table_size(steps->latches) == 0 && g_hash_table_size(steps->watchers) == 0) {
        return false;
    }
    for (guint i = 0; i < core->output.jobs->len; i++) {
        const Job *job = core->output.jobs->pdata[i];
        if (job_state_is_final(job->state)) {
            note_end(core, job);
        }
    }
    bool released = false;
    for (Latch *latch; (latch = g_queue_pop_head(&steps->stirred));) {
        released |= work_latch(core, latch);
        latch->is_stirred = false;
        if (latch->open == 0) {
            g_hash_table_remove(steps->latches, &latch->cohort->id);
        }
    }
    return released;
}
