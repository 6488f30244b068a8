/* A step's share of the slack is fixed only when it may start, so what the steps before it left
 * unused goes to it and to those after it. */
#include "controller/core/core_private.h"

static Latch *latch_of(const Core *core, const Job *job)
{
    return g_hash_table_lookup(core->steps.latches, &job->step->cohort->id);
}

/* It follows from what is stored where it can, so that a restart gives no step more slack. */
static Time ready_time(const Core *core, const Job *job)
{
    const Latch *latch = latch_of(core, job);
    Time ready = job_spec_release(&job->spec, job->submitted);
    if (latch) {
        ready = MAX(ready, latch->cohort->array.limit > 0 ? core->now : latch->ready);
    }
    return ready;
}

/* A job with no deadline and no default slack is never delayed, whatever waits for it. */
static Time step_deadline(const Core *core, const Job *job, Time ready)
{
    const StepTiming *timing = &job->step->timing;
    double span_s = step_span_s(&job->spec, &core->steps.pace);
    double default_slack_s = core->fleet->policy.default_slack_s;
    Time own = job->spec.deadline;
    if (own == TIME_NEVER && default_slack_s > 0) {
        double path_s = timing->head_s + span_s + timing->tail_s;
        own = ready + duration_ceil_s(job->spec.runtime_s + default_slack_s * span_s / path_s);
    }
    return own == TIME_NEVER ? own : MIN(own, step_timing_deadline(timing, span_s, ready));
}

void step_renew_demand(Core *core, const Job *job)
{
    OpenJob *open = g_hash_table_lookup(core->jobs, &job->id);
    Demand *demand = lifecycle_demand(core, job);
    demand->release = ready_time(core, job);
    demand->deadline = step_deadline(core, job, demand->release);
    demand_unref(open->ticket.booking.demand);
    open->ticket.booking.demand = demand;
}

static void plan_again_if_hurried(Core *core, OpenJob *open)
{
    Job *job = open->job;
    if (step_deadline(core, job, ready_time(core, job)) < open->ticket.booking.demand->deadline) {
        planner_remove(core->planner, &open->ticket);
        job->state = JOB_QUEUED;
        job->placement = PLACEMENT_NONE;
        lifecycle_record(core, open);
        step_renew_demand(core, job);
        planner_add(core->planner, &open->ticket);
    }
}

/* True if it presses harder on its parents than its cohort did before. */
static bool press_latch(const Core *core, const Job *job)
{
    StepTiming pressure = step_pressure(&job->step->timing, &job->spec, &core->steps.pace);
    return pressure.due != TIME_NEVER &&
           step_timing_tighten(&latch_of(core, job)->pressure, &pressure);
}

static void press_parents(Core *core, const Latch *latch, GQueue *pressed)
{
    for (int i = 0; i < latch->cohort->parent_count; i++) {
        OpenJob *open = g_hash_table_lookup(core->jobs, &latch->cohort->parents[i].id);
        Job *job = open ? open->job : NULL;
        if (!job || job->attempt.number > 0 || job_state_is_final(job->state)) {
            continue;
        }
        if (!job->step) {
            job->step = step_new(cohort_new(job->id, 0), 0, 0, &(StepTiming){.due = TIME_NEVER});
            job->step->progress = STEP_RELEASED;
        }
        if (!step_timing_tighten(&job->step->timing, &latch->pressure)) {
            continue;
        }
        if (job->step->progress == STEP_RELEASED) {
            plan_again_if_hurried(core, open);
        } else if (press_latch(core, job)) {
            g_queue_push_tail(pressed, latch_of(core, job));
        }
    }
}

void step_press_ancestors(Core *core, const Job *job)
{
    GQueue pressed = G_QUEUE_INIT;
    for (const Latch *latch = press_latch(core, job) ? latch_of(core, job) : NULL; latch;
         latch = g_queue_pop_head(&pressed)) {
        press_parents(core, latch, &pressed);
    }
}
