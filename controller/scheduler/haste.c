/* Speeds up jobs that were slowed and are running, when a deadline needs it. */
#include "controller/scheduler/steering_private.h"

#include "models/slurm.h"

/* The late jobs of a pool that are looked at after a replan. */
#define LATE_LIMIT 8

#define REASON_OWN "It was sped up, because it has outrun its estimate and would be late."
#define REASON_OTHER "It was sped up, because another job needs its cores to be in time."

/* A running job at the top frequency for a trial. */
typedef struct {
    Ticket *ticket;
    Placement slow;
    Placement fast;
} Trial;

static double top_ghz(const Planner *planner, const Placement *placement)
{
    return server_top_ghz(planner->fleet->pools[placement->pool].model);
}

/* Booting and removing its VMs take as long as ever. */
static Placement at_top_frequency(const Planner *planner, const Ticket *ticket)
{
    Placement placement = ticket->booking.placement;
    double frequency_ghz = top_ghz(planner, &placement);
    const Pool *pool = &planner->fleet->pools[placement.pool];
    Time fixed_until = MIN(placement.end, planner->now + pool_overhead_s(pool));
    double ratio = job_pace_at(ticket->job, pool, placement.frequency_ghz) /
                   job_pace_at(ticket->job, pool, frequency_ghz);
    placement.end = fixed_until + duration_ceil_s((double)(placement.end - fixed_until) * ratio);
    placement.end = MAX(placement.end, planner->now + 1);
    placement.frequency_ghz = frequency_ghz;
    return placement;
}

/* Leaves it as it was if its site's power cap or heat limit forbids it. */
static bool try_faster(Planner *planner, Ticket *ticket, const Placement *fast)
{
    Placement slow = ticket->booking.placement;
    timeline_retime(planner->timeline, &ticket->booking, fast);
    int site = planner->fleet->pools[fast->pool].site;
    bool fits =
        planner_spare_power_w(planner, site) >= 0 && planner_spare_heat_w(planner, site) >= 0;
    if (!fits) {
        timeline_retime(planner->timeline, &ticket->booking, &slow);
    }
    return fits;
}

static void announce(Planner *planner, Ticket *ticket, const char *reason)
{
    ticket_set_timer(ticket, &planner->ends, ticket->booking.placement.end);
    if (ticket->steering) {
        steering_follow_booking(planner, ticket->steering);
    }
    json_t *explanation =
        reason && planner->listener.explains
            ? explain_wait(planner->fleet, planner->scheduler->name, planner->now, reason)
            : NULL;
    planner->listener.steer(planner->listener.context, ticket, CHANGE_NONE, explanation);
}

static bool is_slowed(const Planner *planner, const Ticket *ticket)
{
    const Placement *placement = &ticket->booking.placement;
    const Job *job = ticket->job;
    return job && ticket->booking.running &&
           !pool_is_slurm(&planner->fleet->pools[placement->pool]) &&
           placement->frequency_ghz < top_ghz(planner, placement) && job->state == JOB_RUNNING &&
           job->attempt.outcome == OUTCOME_NONE && !job->attempt.epilog_began &&
           (!job->course || job->course->change == CHANGE_NONE) &&
           (!ticket->steering || ticket->steering->legs->len == 1);
}

void planner_speed_up(Planner *planner, Ticket *ticket)
{
    Placement placement = at_top_frequency(planner, ticket);
    if (placement.frequency_ghz == ticket->booking.placement.frequency_ghz) {
        return;
    }
    timeline_retime(planner->timeline, &ticket->booking, &placement);
    planner->pools[placement.pool].freed = true;
    announce(planner, ticket, NULL);
}

void haste_for_itself(Planner *planner, Ticket *ticket)
{
    Placement fast = ticket->booking.placement;
    fast.frequency_ghz = top_ghz(planner, &fast);
    if (fast.end > ticket->booking.demand->deadline && is_slowed(planner, ticket) &&
        try_faster(planner, ticket, &fast)) {
        announce(planner, ticket, REASON_OWN);
    }
}

/* A replay gives each rigid job one frequency unless it is asked not to, so that its schedule can
 * be checked row by row. */
static bool may_hasten(const Planner *planner, const Ticket *ticket)
{
    const Fleet *fleet = planner->fleet;
    return is_slowed(planner, ticket) &&
           (ticket->steering || fleet->use == FLEET_SERVED || fleet->policy.speed_up_rigid_jobs);
}

/* Ticket: those of all pools that could go faster. */
static GPtrArray *list_slowed(const Planner *planner)
{
    GPtrArray *slowed = g_ptr_array_new();
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        for (GList *link = timeline_bookings(planner->timeline, pool)->head; link;
             link = link->next) {
            if (may_hasten(planner, link->data)) {
                g_ptr_array_add(slowed, link->data);
            }
        }
    }
    return slowed;
}

static GArray *try_all_faster(Planner *planner, const GPtrArray *slowed, int pool)
{
    GArray *trials = g_array_new(FALSE, FALSE, sizeof(Trial));
    for (guint i = 0; i < slowed->len; i++) {
        Ticket *ticket = slowed->pdata[i];
        Trial trial = {ticket, .slow = ticket->booking.placement};
        if (trial.slow.pool == pool && may_hasten(planner, ticket)) {
            trial.fast = at_top_frequency(planner, trial.ticket);
            g_array_append_vals(trials, &trial, try_faster(planner, trial.ticket, &trial.fast));
        }
    }
    return trials;
}

static bool fits_in_time(const Search *search, const Demand *demand, Option *option)
{
    return search_earliest(search, demand, demand->deadline, option) &&
           option->placement.end <= demand->deadline;
}

/* Speeds up all of a pool's slowed jobs, then slows each again that turns out not to be needed. */
static bool make_room(Planner *planner, const GPtrArray *slowed, Ticket *late, int pool)
{
    const Demand *demand = late->booking.demand;
    Search search = planner_search(planner);
    search.pool = pool;
    g_autoptr(GArray) trials = try_all_faster(planner, slowed, pool);
    Option option;
    bool helps = trials->len > 0 && fits_in_time(&search, demand, &option);
    for (guint i = 0; i < trials->len; i++) {
        Trial *trial = &g_array_index(trials, Trial, i);
        timeline_retime(planner->timeline, &trial->ticket->booking, &trial->slow);
        Option other;
        if (helps && fits_in_time(&search, demand, &other)) {
            option = other;
        } else if (helps) {
            timeline_retime(planner->timeline, &trial->ticket->booking, &trial->fast);
            announce(planner, trial->ticket, REASON_OTHER);
        }
    }
    if (helps) {
        planner_book(planner, late, &option.placement);
        reserve_track(planner, late);
    }
    return helps;
}

static void help(Planner *planner, const GPtrArray *slowed, Ticket *late)
{
    timeline_release(planner->timeline, &late->booking);
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        if (demand_may_use(late->booking.demand, pool) && make_room(planner, slowed, late, pool)) {
            return;
        }
    }
    timeline_book(planner->timeline, &late->booking);
}

void haste_for_others(Planner *planner)
{
    g_autoptr(GPtrArray) slowed = NULL;
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        GList *next = planner->pools[pool].hurried.head;
        for (int left = LATE_LIMIT; next && left > 0;) {
            Ticket *ticket = next->data;
            const Demand *demand = ticket->booking.demand;
            next = next->next;
            if (demand_is_late(demand, ticket->booking.placement.end) &&
                demand_has_hope(demand, planner->now)) {
                slowed = slowed ? slowed : list_slowed(planner);
                help(planner, slowed, ticket);
                left--;
            }
        }
    }
}
