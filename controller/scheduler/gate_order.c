/* Whose turn it is at the gate. */
#include "controller/scheduler/gate_private.h"

#include "models/compare.h"

Contest contest_open(Planner *planner)
{
    Gate *gate = planner->gate;
    Contest contest = {.sharing = gate->sharing, .now = planner->now};
    gate->pass++;
    for (guint i = 0; i < gate->lanes->len; i++) {
        Lane *lane = gate->lanes->pdata[i];
        Standing *standing = lane->standing;
        lane->next = g_tree_node_first(lane->tickets);
        lane->passed_over = 0;
        lane->has_head = false;
        lane->overspent = NULL;
        if (lane->next && standing->pass != gate->pass) {
            standing->pass = gate->pass;
            standing_set_time(standing, gate->sharing, planner->now);
            contest.load += standing_load(standing);
            contest.shares += standing->project->share;
        }
    }
    return contest;
}

bool contest_exceeds(const Contest *contest, const Standing *standing, double ratio)
{
    return standing_load(standing) * contest->shares >
           ratio * standing->project->share * contest->load;
}

/* Since when its first job has waited, if that is longer than anyone should have to. */
static Time starving_since(const Contest *contest, const Lane *lane)
{
    bool starves =
        lane->passed_over == 0 && lane->front_since + contest->sharing->patience_s <= contest->now;
    return starves ? lane->front_since : TIME_NEVER;
}

/* A project that has not had its least share counts as paying more than any other. */
static double rate_of(const Contest *contest, const Standing *standing)
{
    if (contest->sharing->order != ORDER_PROFIT) {
        return 0;
    }
    bool is_short = contest->load > 0 &&
                    !contest_exceeds(contest, standing, contest->sharing->least_share_ratio);
    return is_short ? G_MAXDOUBLE : standing->project->rate_ratio;
}

static bool goes_before(const Contest *contest, const Lane *left, const Lane *right)
{
    const Standing *ours = left->standing;
    const Standing *theirs = right->standing;
    const Ticket *our_job = g_tree_node_key(left->next);
    const Ticket *their_job = g_tree_node_key(right->next);
    const int rules[] = {
        COMPARE(starving_since(contest, left), starving_since(contest, right)),
        COMPARE(theirs->project->priority, ours->project->priority),
        COMPARE(rate_of(contest, theirs), rate_of(contest, ours)),
        COMPARE(standing_load(ours) / ours->project->share,
                standing_load(theirs) / theirs->project->share),
        ours == theirs ? COMPARE(their_job->spec->priority, our_job->spec->priority) : 0,
        COMPARE(our_job->booking.demand->id, their_job->booking.demand->id),
    };
    size_t rule = 0;
    while (rule + 1 < G_N_ELEMENTS(rules) && rules[rule] == 0) {
        rule++;
    }
    return rules[rule] < 0;
}

Lane *contest_pick(const Contest *contest, const GPtrArray *lanes)
{
    Lane *best = NULL;
    for (guint i = 0; i < lanes->len; i++) {
        Lane *lane = lanes->pdata[i];
        if (lane->next && (!best || goes_before(contest, lane, best))) {
            best = lane;
        }
    }
    return best;
}
