/* A steered job's bookings. */
#include "controller/scheduler/steering_private.h"

#include "controller/scheduler/demand_staging.h"
#include "models/admission.h"
#include "models/compare.h"

/* The submitter states the curve and pays for the job's own size, so a curve that barely rises
 * would otherwise buy any number of cores for the price of one. */
#define LEAST_EFFICIENCY 0.5

Demand *steering_demand(const Planner *planner, const Steering *steering, int index, bool has_begun)
{
    const Fleet *fleet = planner->fleet;
    const Size *size = &steering->shape.sizes[index];
    Demand *demand = demand_copy(steering->own);
    demand->has_begun = has_begun;
    demand->staging_offset = has_begun ? 0 : demand->staging_offset;
    if (size->tasks == demand->tasks && size->cores_per_task == demand->cores_per_task) {
        return demand;
    }
    JobSpec spec = steering->ticket->job->spec;
    demand->tasks = spec.tasks = size->tasks;
    demand->cores_per_task = spec.cores_per_task = size->cores_per_task;
    demand->cores = (int)MIN((int64_t)size->tasks * size->cores_per_task, G_MAXINT);
    demand->runtime_s /= size->speedup;
    demand->efficiency = size->speedup * steering->own->cores / demand->cores;
    demand->interactive &= demand->cores <= steering->own->cores;
    if (demand->staging_offset && demand->tasks != steering->own->tasks) {
        demand_staging_resize(demand, fleet, &steering->ticket->job->spec);
    }
    for (int i = 0; i < fleet->pool_count; i++) {
        const Pool *pool = &fleet->pools[i];
        if (demand_may_use(demand, i) || demand->task_memory_mib[i] == TOO_LARGE) {
            bool fits = demand->efficiency >= LEAST_EFFICIENCY &&
                        admission_fits_pool(fleet, pool, &spec, NULL);
            demand->task_memory_mib[i] =
                fits ? admission_task_memory_mib(fleet, pool, &spec) : TOO_LARGE;
        }
    }
    return demand;
}

int steering_size_of(const Steering *steering, int tasks, int cores_per_task)
{
    int index = steering->shape.count - 1;
    while (index > 0 && !size_equal(&steering->shape.sizes[index],
                                    &(Size){tasks, .cores_per_task = cores_per_task})) {
        index--;
    }
    return index;
}

static int compare_hosts(const void *a, const void *b)
{
    return COMPARE(((const Share *)a)->host, ((const Share *)b)->host);
}

static GArray *sum_by_host(const Share *shares, int count)
{
    GArray *sums = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Share)), shares, count);
    g_array_sort(sums, compare_hosts);
    for (int i = count - 1; i > 0; i--) {
        Share *share = &g_array_index(sums, Share, i);
        if (share[-1].host == share->host) {
            share[-1].tasks += share->tasks;
            g_array_remove_index(sums, i);
        }
    }
    return sums;
}

void steering_set_hosts(Steering *steering, int pool, const Share *hosts, int count)
{
    Share *copy = g_memdup2(hosts, count * sizeof *hosts);
    g_free(steering->hosts);
    steering->pool = pool;
    steering->hosts = copy;
    steering->host_count = count;
    g_clear_pointer(&steering->loads, g_array_unref);
    steering->loads = sum_by_host(copy, count);
}

static void drop(Planner *planner, Ticket *ticket)
{
    timeline_release(planner->timeline, &ticket->booking);
    ticket_clear(ticket);
    g_free(ticket);
}

void steering_unbook(Planner *planner, Steering *steering)
{
    if (booking_is_held(&steering->ticket->booking)) {
        timeline_release(planner->timeline, &steering->ticket->booking);
    }
    for (Ticket *ticket; (ticket = g_queue_pop_head(&steering->ahead));) {
        drop(planner, ticket);
    }
}

static Booking booking_of(const Planner *planner, const Steering *steering, const Leg *leg)
{
    Booking booking = {steering_demand(planner, steering, leg->size, true),
                       .placement = {steering->pool, leg->start, leg->end, leg->frequency_ghz},
                       .running = true};
    booking.demand->keeps_hosts = !steering->holds_cores && steering->legs->len > 1;
    if (leg->is_pause && !steering->holds_cores) {
        booking.demand->tasks = booking.demand->cores = 0;
    } else {
        booking_set_hosts(&booking, steering->hosts, steering->host_count);
    }
    return booking;
}

/* It has no job of its own, which is how the planner tells it from a job's ticket. */
static Ticket *book_beside(Planner *planner, const Steering *steering, Booking booking)
{
    Ticket *ticket = g_new(Ticket, 1);
    *ticket = (Ticket){booking, .owner = steering->ticket->owner};
    timeline_book(planner->timeline, &ticket->booking);
    return ticket;
}

void steering_book(Planner *planner, Steering *steering)
{
    Ticket *ticket = steering->ticket;
    Leg *present = leg_at(steering->legs, 0);
    present->start = MIN(present->start, planner->now);
    Booking before = ticket->booking;
    ticket->booking = booking_of(planner, steering, present);
    ticket->booking.placement.end = MAX(present->end, planner->now + 1);
    planner_occupy(planner, &before, -1);
    planner_occupy(planner, &ticket->booking, 1);
    planner_review_hosts(planner, &before);
    planner_review_hosts(planner, &ticket->booking);
    demand_unref(before.demand);
    booking_drop_hosts(&before);
    timeline_book(planner->timeline, &ticket->booking);
    ticket_set_timer(ticket, &planner->ends, ticket->booking.placement.end);
    for (guint i = 1; i < steering->legs->len; i++) {
        Booking booking = booking_of(planner, steering, leg_at(steering->legs, i));
        g_queue_push_tail(&steering->ahead, book_beside(planner, steering, booking));
    }
}

void steering_hold_origin(Planner *planner, Steering *steering, const Share *hosts, int count,
                          Time end)
{
    const Leg *leg = leg_at(steering->legs, 0);
    Booking booking = {
        steering_demand(planner, steering, leg->size, true),
        {planner->fleet->hosts[hosts->host].pool, planner->now, end, leg->frequency_ghz},
        .running = true};
    booking_set_hosts(&booking, hosts, count);
    booking.demand->tasks = 0;
    for (int i = 0; i < count; i++) {
        booking.demand->tasks += hosts[i].tasks;
    }
    booking.demand->cores = booking.demand->tasks * booking.demand->cores_per_task;
    planner_occupy(planner, &booking, 1);
    steering->origin = book_beside(planner, steering, booking);
    steering->origin->timer = (HeapNode){.order = booking.demand->id, .owner = steering->origin};
    ticket_set_timer(steering->origin, &planner->ends, end);
}

void steering_drop_origin(Planner *planner, Steering *steering)
{
    Ticket *origin = g_steal_pointer(&steering->origin);
    if (origin) {
        planner_occupy(planner, &origin->booking, -1);
        planner_review_hosts(planner, &origin->booking);
        planner->pools[origin->booking.placement.pool].freed = true;
        ticket_set_timer(origin, NULL, 0);
        drop(planner, origin);
    }
}

bool steering_find_hosts(Planner *planner, Booking *booking)
{
    booking_drop_hosts(booking);
    if (!timeline_try_book(planner->timeline, booking)) {
        return false;
    }
    timeline_release(planner->timeline, booking);
    planner_pick_hosts(planner, booking);
    return true;
}
