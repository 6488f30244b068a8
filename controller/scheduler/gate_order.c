/* Whose turn it is at the gate. */
#include "controller/scheduler/gate_private.h"

#include "models/compare.h"

Contest contest_open(Planner *planner)
{
    Gate *gate = planner->gate;
    Contest contest = {.sharing = gate->sharing, .now = planner->now, .has_shifted = true};
    gate->pass++;
    for (guint i = 0; i < gate->lanes->len; i++) {
        Lane *lane = gate->lanes->pdata[i];
        Standing *standing = lane->standing;
        lane->next = g_tree_node_first(lane->tickets);
        lane->passed_over = 0;
        lane->is_blocked = false;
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

bool contest_is_starving(const Contest *contest, const Lane *lane)
{
    return lane->passed_over == 0 &&
           lane->front_since + contest->sharing->patience_s <= contest->now;
}

static Time starving_since(const Contest *contest, const Lane *lane)
{
    return contest_is_starving(contest, lane) ? lane->front_since : TIME_NEVER;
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

static int compare_projects(const Contest *contest, const Standing *ours, const Standing *theirs)
{
    int order = COMPARE(theirs->project->priority, ours->project->priority);
    order = order ? order : COMPARE(rate_of(contest, theirs), rate_of(contest, ours));
    return order ? order
                 : COMPARE(standing_load(ours) * theirs->project->share,
                           standing_load(theirs) * ours->project->share);
}

static bool goes_before(const Contest *contest, const Lane *left, const Lane *right)
{
    if (!left->next || !right->next) {
        return left->next != NULL;
    }
    int order = COMPARE(starving_since(contest, left), starving_since(contest, right));
    order = order ? order : compare_projects(contest, left->standing, right->standing);
    if (order != 0) {
        return order < 0;
    }
    const Ticket *ours = g_tree_node_key(left->next);
    const Ticket *theirs = g_tree_node_key(right->next);
    if (left->standing == right->standing && ours->spec->priority != theirs->spec->priority) {
        return ours->spec->priority > theirs->spec->priority;
    }
    return ours->booking.demand->id < theirs->booking.demand->id;
}

/* By insertion, since little changes from one time to the next. */
static void sort(const Contest *contest, GPtrArray *lanes)
{
    for (guint i = contest->done + 1; i < lanes->len; i++) {
        Lane *lane = lanes->pdata[i];
        guint place = i;
        for (; place > contest->done && goes_before(contest, lane, lanes->pdata[place - 1]);
             place--) {
            lanes->pdata[place] = lanes->pdata[place - 1];
        }
        lanes->pdata[place] = lane;
    }
}

Lane *contest_pick(Contest *contest, GPtrArray *lanes)
{
    if (contest->has_shifted) {
        contest->has_shifted = false;
        sort(contest, lanes);
    }
    while (contest->done < lanes->len && !((Lane *)lanes->pdata[contest->done])->next) {
        contest->done++;
    }
    return contest->done < lanes->len ? lanes->pdata[contest->done] : NULL;
}
