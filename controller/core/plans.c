/* Balancing rounds, and the plans that come of them. */
#include "controller/core/core_private.h"

struct Round {
    const Balancer *balancer;
    Snapshot *snapshot;
    GPtrArray *guests; /* by the snapshot's VMs; only the core's thread follows these */
    BalancerPlan *answer;
};

static const char *const reason_explanations[] = {
    [REASON_OVERLOAD] = "Its host is at risk of overload.",
    [REASON_CONSOLIDATE] = "It helps to empty a host, which can then sleep.",
    [REASON_CHEAPER] = "It runs cleaner or cheaper there.",
    [REASON_MAKE_ROOM] = "It makes room for another move.",
};

void round_run(Round *round)
{
    round->answer = balancer_plan(round->balancer, round->snapshot);
}

void round_free(Round *round)
{
    balancer_plan_free(round->answer);
    g_ptr_array_unref(round->guests);
    snapshot_free(round->snapshot);
    g_free(round);
}

static void store(Core *core)
{
    if (!g_ptr_array_find(core->output.plans, core->vms.plan, NULL)) {
        g_ptr_array_add(core->output.plans, core->vms.plan);
    }
}

void plan_skip_rest(Core *core, const char *why)
{
    const Plan *plan = core->vms.plan;
    for (int i = 0; plan->state == PLAN_RUNNING && i < plan->move_count; i++) {
        if (!plan->moves[i].migration && !plan->moves[i].skipped) {
            plan->moves[i].skipped = g_strdup(why);
        }
    }
}

void plan_set_state(Core *core, PlanState state)
{
    if (!core->vms.plan) {
        return;
    }
    if (state > PLAN_DONE) {
        plan_skip_rest(core, state == PLAN_REJECTED  ? "the plan was rejected"
                             : state == PLAN_EXPIRED ? "the plan expired"
                                                     : "the plan was superseded");
    }
    core->vms.plan->state = state;
    store(core);
    if (state > PLAN_RUNNING) {
        core->vms.plan = NULL; /* the output frees it */
    }
    core->vms.next_try = state == PLAN_RUNNING ? core->now : core->vms.next_try;
}

void plans_hasten_round(Core *core)
{
    core->vms.next_round = core->now;
}

void plans_pause(Core *core, const char *reason)
{
    Control *control = &core->vms.control;
    control->paused = true;
    replace_text(&control->pause_reason, reason);
    core->output.control = control;
    core->vms.next_try = core->now;
    plan_set_state(core, PLAN_SUPERSEDED);
}

static bool any_is_managed(const GPtrArray *guests)
{
    for (guint i = 0; i < guests->len; i++) {
        if (!guest_blocker(guests->pdata[i]).rule) {
            return true;
        }
    }
    return false;
}

static void start_round(Core *core)
{
    Vms *vms = &core->vms;
    guests_forget_missing(core);
    guests_roll_record(core);
    vms->control.last_round = core->now;
    core->output.control = &vms->control;
    vms->offers_are_stale = true;
    vms->next_try = core->now;
    /* A plan that a person is reading, or has approved, is not replaced under their eyes. */
    bool is_persons = vms->plan && vms->control.mode == MODE_APPROVE;
    if (vms->control.paused || is_persons) {
        return;
    }
    if (!any_is_managed(vms->guests)) {
        plan_set_state(core, PLAN_SUPERSEDED);
        return;
    }
    /* What is left of a running plan would make the answer out of date. */
    if (vms->plan && vms->plan->state == PLAN_RUNNING) {
        plan_set_state(core, PLAN_SUPERSEDED);
    }
    Round *round = g_new0(Round, 1);
    round->balancer = vms->balancer;
    round->guests = g_ptr_array_sized_new(vms->guests->len);
    round->snapshot = view_take_snapshot(core, round->guests);
    vms->round_is_out = true;
    vms_issue(core, (Command){COMMAND_BALANCE, .round = round});
}

/* The first round waits one interval, for the first samples. */
Time plans_review(Core *core)
{
    Vms *vms = &core->vms;
    int interval_s = core->fleet->limits.round_interval_s;
    if (vms->plan && vms->plan->expires <= core->now) {
        plan_set_state(core, PLAN_EXPIRED);
    }
    vms->next_round = MIN(vms->next_round, core->now + interval_s);
    if (!vms->round_is_out && vms->next_round <= core->now) {
        vms->next_round = core->now + interval_s;
        start_round(core);
    }
    return MIN(vms->round_is_out ? TIME_NEVER : vms->next_round,
               vms->plan ? vms->plan->expires : TIME_NEVER);
}

static PlanMove describe_move(const Round *round, const Move *move)
{
    const VmRecord *record = ((const Guest *)round->guests->pdata[move->vm])->record;
    return (PlanMove){
        .vm_uuid = g_strdup(record->uuid),
        .vm = g_strdup(record->vm->name),
        .from = move->from,
        .to = move->to,
        .reason = g_strdup(move_reason_names[move->reason]),
        .explanation = move->reason == REASON_RULE
                           ? g_strdup_printf("Where it is, %s.", rule_explanation(move->mends))
                           : g_strdup(reason_explanations[move->reason]),
        .estimated_s = move->estimate.duration_s,
        .estimated_downtime_s = move->estimate.downtime_s,
    };
}

static Plan *describe(const Core *core, const Round *round)
{
    const BalancerPlan *answer = round->answer;
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){
        .created = round->snapshot->now,
        .expires = core->now + core->fleet->policy.plan_expiry_s,
        .gain = answer->gain,
        .energy_saved_kwh = answer->energy_saved_j / J_PER_KWH,
        .carbon_saved_kg = answer->carbon_saved_g / G_PER_KG,
        .hosts_emptied = answer->hosts_emptied,
        .moves = g_new(PlanMove, answer->move_count),
        .move_count = answer->move_count,
    };
    for (int i = 0; i < plan->move_count; i++) {
        plan->moves[i] = describe_move(round, &answer->moves[i]);
    }
    return plan;
}

static bool same_moves(const Plan *one, const Plan *other)
{
    bool same = one->move_count == other->move_count;
    for (int i = 0; same && i < one->move_count; i++) {
        same = one->moves[i].from == other->moves[i].from &&
               one->moves[i].to == other->moves[i].to &&
               g_str_equal(one->moves[i].vm_uuid, other->moves[i].vm_uuid);
    }
    return same;
}

void plans_take_round(Core *core, Round *round)
{
    static const PlanState first_states[] = {[MODE_OBSERVE] = PLAN_RECOMMENDED,
                                             [MODE_APPROVE] = PLAN_PENDING,
                                             [MODE_AUTO] = PLAN_RUNNING};
    Vms *vms = &core->vms;
    g_autoptr(Plan) plan = describe(core, round);
    round_free(round);
    vms->round_is_out = false;
    if (vms->control.paused || (vms->plan && same_moves(vms->plan, plan))) {
        return;
    }
    plan_set_state(core, PLAN_SUPERSEDED);
    if (plan->move_count > 0) {
        plan->id = ++vms->control.last_plan;
        core->output.control = &vms->control;
        vms->plan = g_steal_pointer(&plan);
        vms->view.is_stale = true;
        plan_set_state(core, first_states[vms->control.mode]);
    }
    /* However long the round took, its plan gets an interval to be carried out. */
    if (vms->plan && vms->plan->state == PLAN_RUNNING) {
        vms->next_round = core->now + core->fleet->limits.round_interval_s;
    }
}

/* What has happened to the VM since the round that makes the move pointless, or NULL. */
static const char *find_outdated(const Core *core, const PlanMove *move, const Guest *guest)
{
    if (!guest || move->to == NO_INDEX) {
        return "the VM or its destination is gone";
    }
    const VmRecord *record = guest->record;
    if (guest->move) {
        return rule_explanation(RULE_MOVING);
    }
    if (record->host != move->from ||
        (record->moved != TIME_NEVER && record->moved > core->vms.plan->created)) {
        return "the VM has moved, or tried to, since the plan was made";
    }
    return guest_blocker(guest).why;
}

typedef enum {
    PROGRESS_SETTLED,
    PROGRESS_WAKING,
    PROGRESS_BLOCKED, /* by something that other moves may lift */
} Progress;

static Progress skip(Core *core, PlanMove *move, const char *why)
{
    move->skipped = g_strdup(why);
    store(core);
    return PROGRESS_SETTLED;
}

static Progress take_step(Core *core, PlanMove *move, bool may_wait)
{
    Guest *guest = g_hash_table_lookup(core->vms.by_uuid, move->vm_uuid);
    const char *outdated = find_outdated(core, move, guest);
    if (outdated) {
        return skip(core, move, outdated);
    }
    const Guard *guard = view_guard(core);
    Rule rule = guard_check(guard, guest->index, move->to, ASKED_BY_BALANCER);
    if (rule) {
        return may_wait && rule_may_lift(rule) ? PROGRESS_BLOCKED
                                               : skip(core, move, rule_explanation(rule));
    }
    if (moves_left_today(core, core->vms.view.snapshot->vm_count) == 0) {
        return skip(core, move, "the day's moves are used up");
    }
    if (!power_prepare(core, move->to)) {
        return PROGRESS_WAKING;
    }
    Migration *migration = move_open(core, guest, move->to, ORIGIN_BALANCER, move->explanation);
    migration->plan = core->vms.plan->id;
    move->migration = migration->id;
    move_start(core, migration);
    store(core);
    return PROGRESS_SETTLED;
}

/* Returns the steps that occurred, as bits. */
static unsigned take_steps(Core *core, bool may_wait)
{
    const Plan *plan = core->vms.plan;
    unsigned steps = 0;
    for (PlanMove *move = plan->moves; move < plan->moves + plan->move_count; move++) {
        if (!move->migration && !move->skipped) {
            steps |= 1U << take_step(core, move, may_wait);
        }
    }
    return steps;
}

void plans_advance(Core *core)
{
    if (!core->vms.plan || core->vms.plan->state != PLAN_RUNNING) {
        return;
    }
    unsigned steps = take_steps(core, true);
    if (steps & 1U << PROGRESS_WAKING ||
        (steps & 1U << PROGRESS_BLOCKED && moves_are_running(core))) {
        return;
    }
    take_steps(core, false);
    plan_set_state(core, PLAN_DONE);
}
