/* The lengths of a workflow's paths, and the share of a deadline that each step gets. */
#include "models/workflow.h"

#include <math.h>

#include "models/staging.h"

/* Sums of the same lengths in another order must not count as pressing harder. */
#define PRESSURE_TOLERANCE_S 1e-3

Pace fleet_pace(const Fleet *fleet)
{
    Pace pace = {.fleet = fleet};
    for (const Pool *pool = fleet->pools; pool < fleet->pools + fleet->pool_count; pool++) {
        pace.overhead_s = MAX(pace.overhead_s, (double)pool_overhead_s(pool));
        pace.cores += (double)pool->host_count * pool->model->cores;
    }
    return pace;
}

double step_span_s(const JobSpec *spec, const Pace *pace)
{
    double staging_s = spec->data && pace->fleet ? staging_least_s(pace->fleet, spec) : 0;
    return MAX(1, ceil(spec->runtime_s) + pace->overhead_s + staging_s);
}

bool step_timing_tighten(StepTiming *timing, const StepTiming *pressure)
{
    bool presses = pressure->due != TIME_NEVER;
    if (presses == (timing->due != TIME_NEVER)) {
        presses = (double)(timing->due - pressure->due) + pressure->tail_s - timing->tail_s >
                  PRESSURE_TOLERANCE_S;
    }
    if (presses) {
        timing->due = pressure->due;
        timing->tail_s = pressure->tail_s;
    }
    return presses;
}

static StepTiming with_own_deadline(StepTiming timing, const JobSpec *spec)
{
    step_timing_tighten(&timing, &(StepTiming){.due = spec->deadline});
    return timing;
}

StepTiming step_pressure(const StepTiming *timing, const JobSpec *spec, const Pace *pace)
{
    StepTiming pressure = with_own_deadline(*timing, spec);
    pressure.tail_s += step_span_s(spec, pace);
    return pressure;
}

Time step_timing_deadline(const StepTiming *timing, double span_s, Time ready)
{
    if (timing->due == TIME_NEVER) {
        return TIME_NEVER;
    }
    double slack_s = MAX(0, (double)(timing->due - ready) - span_s - timing->tail_s);
    return ready + (Time)(span_s + slack_s * span_s / (span_s + timing->tail_s));
}

/* An array with a limit runs in waves, which make a chain. */
static int wave_of(const Member *member, int task)
{
    return member->array.limit > 0 ? task / member->array.limit : 0;
}

static int wave_count(const Member *member)
{
    return wave_of(member, member_job_count(member) - 1) + 1;
}

StepTiming member_timing(const Member *member, int task, const Pace *pace)
{
    double span_s = step_span_s(&member->spec, pace);
    int waves_after = wave_count(member) - 1 - wave_of(member, task);
    StepTiming timing =
        waves_after > 0 ? with_own_deadline(member->timing, &member->spec) : member->timing;
    timing.head_s += wave_of(member, task) * span_s;
    timing.tail_s += waves_after * span_s;
    return timing;
}

static double member_end_s(const Member *member, const Pace *pace)
{
    return member->timing.head_s + wave_count(member) * step_span_s(&member->spec, pace);
}

double workflow_length_s(const Workflow *workflow, const Pace *pace)
{
    double length_s = 0;
    for (guint i = 0; i < workflow->members->len; i++) {
        length_s = MAX(length_s, member_end_s(workflow_member(workflow, i), pace));
    }
    return length_s;
}

/* What is known of a wait so far. */
typedef struct {
    StepTiming timing;
    int users_seen;
} Crossing;

static double head_of(const Workflow *workflow, const Member *member, const Pace *pace)
{
    const GArray *links = member_wait(workflow, member)->links;
    double head_s = 0;
    for (guint i = 0; i < links->len; i++) {
        int64_t link = g_array_index(links, int64_t, i);
        if (link >= 0) {
            const Member *parent = workflow_member(workflow, link);
            double earlier_s = (double)(member->submitted - parent->submitted);
            head_s = MAX(head_s, member_end_s(parent, pace) - earlier_s);
        }
    }
    return head_s;
}

static void time_heads(Workflow *workflow, Crossing *crossings, const Pace *pace)
{
    for (guint i = 0; i < workflow->order->len; i++) {
        Member *member = workflow_in_order(workflow, i);
        member->timing = (StepTiming){.due = TIME_NEVER};
        if (member->wait == NO_INDEX) {
            continue;
        }
        Crossing *crossing = &crossings[member->wait];
        if (crossing->users_seen++ == 0) {
            crossing->timing = (StepTiming){head_of(workflow, member, pace), .due = TIME_NEVER};
        }
        member->timing.head_s = crossing->timing.head_s;
    }
}

static void press_parents(Workflow *workflow, const Member *member, const StepTiming *pressure)
{
    const GArray *links = member_wait(workflow, member)->links;
    for (guint i = 0; i < links->len; i++) {
        int64_t link = g_array_index(links, int64_t, i);
        if (link >= 0 && workflow_member(workflow, link)->submitted == member->submitted) {
            step_timing_tighten(&workflow_member(workflow, link)->timing, pressure);
        }
    }
}

static void time_tails(Workflow *workflow, Crossing *crossings, const Pace *pace)
{
    double waiting_core_s = 0; /* of the later members that were submitted with this one */
    Time submitted = TIME_NEVER;
    for (guint i = workflow->order->len; i-- > 0;) {
        Member *member = workflow_in_order(workflow, i);
        const JobSpec *spec = &member->spec;
        waiting_core_s = member->submitted == submitted ? waiting_core_s : 0;
        submitted = member->submitted;
        /* A stage that is wider than the fleet takes longer than its longest path. */
        if (member->timing.due != TIME_NEVER && pace->cores > 0) {
            member->timing.tail_s = MAX(member->timing.tail_s, waiting_core_s / pace->cores);
        }
        if (member->wait == NO_INDEX) {
            continue;
        }
        waiting_core_s +=
            step_span_s(spec, pace) * spec->tasks * spec->cores_per_task * member_job_count(member);
        Crossing *crossing = &crossings[member->wait];
        StepTiming first = member_timing(member, 0, pace);
        StepTiming pressure = step_pressure(&first, spec, pace);
        step_timing_tighten(&crossing->timing, &pressure);
        if (--crossing->users_seen == 0) {
            press_parents(workflow, member, &crossing->timing);
        }
    }
}

void workflow_time(Workflow *workflow, const Pace *pace)
{
    g_autofree Crossing *crossings = g_new0(Crossing, workflow->waits->len + 1);
    time_heads(workflow, crossings, pace);
    time_tails(workflow, crossings, pace);
}
