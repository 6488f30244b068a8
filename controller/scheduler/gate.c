/* Who waits at the gate, and what those who have gone in are expected to use. */
#include "controller/scheduler/gate_private.h"

#include <string.h>

#include "models/compare.h"

static const char *const budget_reasons[] = {
    [USE_CORE_HOURS] = "What is left of its project's budget of core-hours does not cover it.",
    [USE_CARBON_KG] = "What is left of its project's carbon budget does not cover it.",
    [USE_COST] = "What is left of its project's cost budget does not cover it.",
    [USE_BILLED] = "What is left of its project's billing budget does not cover it.",
};

static void lane_free(void *data)
{
    Lane *lane = data;
    g_tree_unref(lane->tickets);
    g_free(lane->pools);
    g_free(lane);
}

static void set_quotas(Planner *planner, const Sharing *sharing)
{
    for (int index = 0; index < sharing->project_count; index++) {
        const Project *project = &sharing->projects[index];
        if (project->max_cores > 0 || project->max_jobs > 0) {
            Profile total = {0};
            profile_reset(&total, (Amount){project->max_cores ? project->max_cores : CAP_UNLIMITED,
                                           project->max_jobs ? project->max_jobs : CAP_UNLIMITED});
            timeline_set_cap(planner->timeline, (CapName){CAP_QUOTA, index}, &total, planner->now);
        }
    }
}

/* Puts the jobs that wait only for room back among the arrivals. */
static void recall(Planner *planner, GQueue *queue)
{
    for (Ticket *ticket; (ticket = g_queue_peek_head(queue));) {
        if (booking_is_held(&ticket->booking)) {
            timeline_release(planner->timeline, &ticket->booking);
        }
        ticket_set_timer(ticket, NULL, 0);
        ticket_enqueue(ticket, &planner->arrivals);
    }
}

void planner_begin_sharing(Planner *planner)
{
    if (planner->gate) {
        return;
    }
    Gate *gate = planner->gate = g_new(Gate, 1);
    *gate = (Gate){
        .sharing = fleet_sharing(planner->fleet),
        .seats = g_hash_table_new_full(NULL, NULL, g_free, NULL),
        .lanes = g_ptr_array_new_with_free_func(lane_free),
        .heads = g_ptr_array_new(),
        .claims = g_ptr_array_new_with_free_func((GDestroyNotify)g_queue_free),
        .reservations = g_ptr_array_new_with_free_func(holding_free),
    };
    set_quotas(planner, gate->sharing);
    for (int i = 0; i < gate->sharing->reservation_count; i++) {
        Reservation copy = reservation_copy(&gate->sharing->reservations[i]);
        planner_add_reservation(planner, &copy);
    }
    recall(planner, &planner->line);
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        recall(planner, &planner->pools[pool].hurried);
        recall(planner, &planner->pools[pool].backlog);
    }
}

void gate_free(Gate *gate)
{
    if (gate) {
        g_hash_table_unref(gate->seats);
        g_ptr_array_unref(gate->lanes);
        g_ptr_array_unref(gate->heads);
        g_ptr_array_unref(gate->claims);
        g_ptr_array_unref(gate->reservations);
        g_free(gate);
    }
}

Standings *planner_standings(Planner *planner)
{
    return &planner->standings;
}

bool planner_is_sharing(const Planner *planner)
{
    return planner->gate != NULL;
}

Seat *gate_seat(Planner *planner, Ticket *ticket)
{
    if (!ticket->seat) {
        ticket->seat = g_new0(Seat, 1);
        ticket->seat->standing = standings_get(&planner->standings, ticket->spec->project);
        g_hash_table_add(planner->gate->seats, ticket->seat);
        if (ticket->booking.demand->interactive && planner->gate->sharing->interactive) {
            interactive_claim(planner, ticket);
        }
    }
    return ticket->seat;
}

static int compare_tickets(const void *a, const void *b)
{
    const Ticket *left = a;
    const Ticket *right = b;
    return left->spec->priority != right->spec->priority
               ? COMPARE(right->spec->priority, left->spec->priority)
               : COMPARE(left->booking.demand->id, right->booking.demand->id);
}

static Lane *find_lane(Planner *planner, const Ticket *ticket)
{
    const Demand *demand = ticket->booking.demand;
    int pool_count = planner->fleet->pool_count;
    g_autofree bool *pools = g_new(bool, pool_count);
    for (int pool = 0; pool < pool_count; pool++) {
        pools[pool] = demand_may_use(demand, pool);
    }
    GPtrArray *lanes = planner->gate->lanes;
    for (guint i = 0; i < lanes->len; i++) {
        Lane *lane = lanes->pdata[i];
        if (lane->standing == ticket->seat->standing && lane->interactive == demand->interactive &&
            memcmp(lane->pools, pools, pool_count * sizeof *pools) == 0) {
            return lane;
        }
    }
    Lane lane = {ticket->seat->standing, g_steal_pointer(&pools), demand->interactive,
                 .tickets = g_tree_new(compare_tickets)};
    g_ptr_array_add(lanes, g_memdup2(&lane, sizeof lane));
    return lanes->pdata[lanes->len - 1];
}

void gate_join_lane(Planner *planner, Ticket *ticket)
{
    gate_leave_lane(planner, ticket);
    Lane *lane = ticket->seat->lane = find_lane(planner, ticket);
    g_tree_insert(lane->tickets, ticket, NULL);
    /* After a restart, a job has been waiting since before it. */
    if (g_tree_nnodes(lane->tickets) == 1) {
        lane->front_since = MIN(planner->now, ticket->booking.demand->release);
    }
}

void gate_leave_lane(Planner *planner, Ticket *ticket)
{
    Lane *lane = g_steal_pointer(&ticket->seat->lane);
    if (!lane) {
        return;
    }
    if (g_tree_node_key(g_tree_node_first(lane->tickets)) == ticket) {
        lane->front_since = planner->now;
    }
    g_tree_remove(lane->tickets, ticket);
}

Use gate_estimate(Planner *planner, const Project *project, const Demand *demand,
                  const Placement *placement)
{
    Placement ahead = *placement;
    ahead.start = MAX(ahead.start, planner->now);
    ahead.end = MAX(ahead.end, ahead.start);
    Figures figures = {0};
    if (project_budgets_energy(project)) {
        figures = explain_figures(planner_outlook(planner), demand, &ahead);
        figures.revenue *=
            (double)(ahead.end - ahead.start) / (double)MAX(placement->end - placement->start, 1);
    }
    return use_of(demand->cores * (double)(ahead.end - ahead.start), &figures);
}

void gate_commit(Planner *planner, Ticket *ticket, const Placement *placement)
{
    Seat *seat = gate_seat(planner, ticket);
    gate_leave_lane(planner, ticket);
    seat->told = NULL;
    seat->committed =
        gate_estimate(planner, seat->standing->project, ticket->booking.demand, placement);
    use_add(&seat->standing->committed, &seat->committed, 1);
}

void gate_uncommit(Ticket *ticket)
{
    use_add(&ticket->seat->standing->committed, &ticket->seat->committed, -1);
    ticket->seat->committed = (Use){0};
}

static void recall_project(Planner *planner, const GQueue *queue, const Standing *standing)
{
    for (GList *link = queue->head, *next; link; link = next) {
        Ticket *ticket = link->data;
        next = link->next;
        if (ticket->seat && ticket->seat->standing == standing &&
            ticket->booking.placement.pool == NO_INDEX) {
            ticket_enqueue(ticket, &planner->arrivals);
        }
    }
}

/* Once an overrun has spent the budget, the jobs that went in but have no slot go back to the gate.
 */
static void follow_budget(Planner *planner, const Standing *standing, const Use *use)
{
    Use before = standing->used;
    use_add(&before, use, -1);
    if (project_overspends(standing->project, &before, use) < USE_KIND_COUNT &&
        project_overspends(standing->project, &before, &(Use){0}) == USE_KIND_COUNT) {
        recall_project(planner, &planner->line, standing);
        for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
            recall_project(planner, &planner->pools[pool].backlog, standing);
        }
    }
}

void planner_note_use(Planner *planner, Ticket *ticket, const Use *use, Time time)
{
    Standings *standings = &planner->standings;
    Standing *standing = standings_get(standings, ticket->spec->project);
    standings_note_use(standings, standing, use, time);
    follow_budget(planner, standing, use);
    for (UseKind kind = 0; ticket->seat && kind < USE_KIND_COUNT; kind++) {
        double expected = MIN(ticket->seat->committed.of[kind], use->of[kind]);
        ticket->seat->committed.of[kind] -= expected;
        standing->committed.of[kind] -= expected;
    }
}

const char *gate_overspent(const Standing *standing, const Use *wanted)
{
    Use spent = standing->used;
    use_add(&spent, &standing->committed, 1);
    UseKind kind = project_overspends(standing->project, &spent, wanted);
    return kind < USE_KIND_COUNT ? budget_reasons[kind] : NULL;
}

const char *gate_would_hold(Planner *planner, const Demand *demand, const Placement *placement)
{
    Gate *gate = planner->gate;
    if (demand->project != NO_INDEX) {
        Standing *standing =
            standings_get(&planner->standings, gate->sharing->projects[demand->project].name);
        standing_set_time(standing, gate->sharing, planner->now);
        Use wanted = gate_estimate(planner, standing->project, demand, placement);
        if (gate_overspent(standing, &wanted)) {
            return gate_overspent(standing, &wanted);
        }
    }
    bool waits_for_room = placement->start > MAX(planner->now, demand->release) &&
                          (demand->deadline == TIME_NEVER || placement->end > demand->deadline);
    return waits_for_room && gate->lanes->len > 0 ? REASON_QUEUE : NULL;
}

void gate_note_added(Planner *planner, Ticket *ticket)
{
    if (ticket->spec->priority != 0 || ticket->spec->reservation) {
        planner_begin_sharing(planner);
    }
    if (planner->gate && ticket->booking.running) {
        reservations_join(planner, ticket);
        gate_commit(planner, ticket, &ticket->booking.placement);
    }
}

void gate_note_removed(Planner *planner, Ticket *ticket)
{
    gate_leave_lane(planner, ticket);
    gate_uncommit(ticket);
    interactive_release(ticket);
    reservations_leave(planner, ticket);
    g_ptr_array_remove(planner->gate->heads, ticket);
    g_hash_table_remove(planner->gate->seats, g_steal_pointer(&ticket->seat));
}
