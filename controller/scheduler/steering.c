/* Takes a steered job from leg to leg, and says when to plan it again. */
#include "controller/scheduler/steering_private.h"

/* After a change has failed, the next waits this long, and twice as long each time. */
#define FIRST_CALM_S MINUTE_S
#define CALM_DOUBLINGS 6

Steering *steering_of(Ticket *ticket)
{
    if (!ticket->steering) {
        Steering *steering = ticket->steering = g_new0(Steering, 1);
        steering->ticket = ticket;
        steering->own = demand_ref(ticket->booking.demand);
        steering->timer = (HeapNode){.order = steering->own->id, .owner = steering};
        shape_of(&ticket->job->spec, &steering->shape, NULL);
    }
    return ticket->steering;
}

static void free_beside(void *ticket)
{
    ticket_clear(ticket);
    g_free(ticket);
}

static void steering_free(Steering *steering)
{
    g_queue_clear_full(&steering->ahead, free_beside);
    g_clear_pointer(&steering->origin, free_beside);
    g_clear_pointer(&steering->legs, g_array_unref);
    demand_unref(steering->own);
    g_free(steering->hosts);
    g_clear_pointer(&steering->loads, g_array_unref);
    g_free(steering);
}

void ticket_clear(Ticket *ticket)
{
    g_clear_pointer(&ticket->steering, steering_free);
    demand_unref(ticket->booking.demand);
    booking_drop_hosts(&ticket->booking);
}

Placement ticket_placement(const Ticket *ticket)
{
    Placement placement = ticket->booking.placement;
    const GArray *legs = ticket->steering ? ticket->steering->legs : NULL;
    if (legs) {
        placement.start = leg_at(legs, 0)->is_pause ? leg_at(legs, 0)->end : placement.start;
        placement.end = MAX(placement.end, leg_at(legs, legs->len - 1)->end);
    }
    return placement;
}

Size ticket_size(const Ticket *ticket)
{
    const Steering *steering = ticket->steering;
    const Demand *demand = ticket->booking.demand;
    if (!steering) {
        return size_of_spec(&ticket->job->spec);
    }
    return steering->shape
        .sizes[steering->legs ? leg_at(steering->legs, 0)->size
                              : steering_size_of(steering, demand->tasks, demand->cores_per_task)];
}

int ticket_vcpus(const Ticket *ticket, const Fleet *fleet)
{
    int vcpus = ticket_size(ticket).cores_per_task;
    int host_cores = fleet->pools[ticket->booking.placement.pool].model->cores;
    const Shape *shape = ticket->steering ? &ticket->steering->shape : NULL;
    for (int i = 0; shape && shape->kind != SHAPE_MOLDABLE && i < shape->count; i++) {
        int cores = shape->sizes[i].cores_per_task;
        vcpus = cores <= host_cores ? MAX(vcpus, cores) : vcpus;
    }
    return vcpus;
}

static void review_soon(Planner *planner, Steering *steering)
{
    steering->review_at = planner->now;
    heap_set(&planner->steps, &steering->timer, planner->now);
}

void steering_note_booked(Planner *planner, Ticket *ticket)
{
    Steering *steering = steering_of(ticket);
    if (!steering->timer.position && steering->review_at <= planner->now) {
        review_soon(planner, steering);
    }
}

static void set_only_leg(Steering *steering, Leg leg)
{
    steering->legs = steering->legs ? steering->legs : g_array_new(FALSE, FALSE, sizeof(Leg));
    g_array_set_size(steering->legs, 1);
    *leg_at(steering->legs, 0) = leg;
}

static Leg booked_leg(const Steering *steering)
{
    const Placement *placement = &steering->ticket->booking.placement;
    Size size = ticket_size(steering->ticket);
    return (Leg){placement->start, placement->end,
                 steering_size_of(steering, size.tasks, size.cores_per_task),
                 placement->frequency_ghz, false};
}

void steering_follow_booking(Planner *planner, Steering *steering)
{
    steering_unbook(planner, steering);
    set_only_leg(steering, booked_leg(steering));
    steering_book(planner, steering);
    review_soon(planner, steering);
}

void steering_launch(Planner *planner, Ticket *ticket)
{
    Steering *steering = steering_of(ticket);
    const Booking *booking = &ticket->booking;
    Search search = planner_search(planner);
    g_auto(Trip) trip = steering_trip(planner, steering, &search, booking->placement.pool);
    steering_set_hosts(steering, trip.pool, booking->shares, booking->share_count);
    if (!steering->legs) {
        set_only_leg(steering, booked_leg(steering));
        trip_cut_phases(&trip, steering->legs);
    }
    steering->ready_at = planner->now + trip.lead_s;
    steering->review_at = time_floor(planner->now, HOUR_S) + HOUR_S;
    heap_remove(&planner->steps, &steering->timer);
    steering_unbook(planner, steering);
    steering_book(planner, steering);
}

/* Leaves it with one leg, as its job stands. */
static void follow_job(Planner *planner, Steering *steering)
{
    const Job *job = steering->ticket->job;
    bool is_saved = job->state == JOB_SUSPENDED;
    int size = steering_size_of(steering, job_tasks(job), job_task_cores(job));
    Time end = is_saved ? planner->now : job->placement.end;
    steering_unbook(planner, steering);
    steering_set_hosts(steering, job->placement.pool, job->attempt.shares,
                       job->attempt.share_count);
    set_only_leg(steering, (Leg){planner->now, end, size, job->placement.frequency_ghz, is_saved});
    steering->holds_cores = false;
    steering_book(planner, steering);
    review_soon(planner, steering);
}

void steering_restore(Planner *planner, Ticket *ticket)
{
    Steering *steering = steering_of(ticket);
    booking_drop_hosts(&ticket->booking);
    follow_job(planner, steering);
    g_autoptr(GArray) left = job_hosts_being_left(ticket->job);
    if (left->len > 0) {
        steering_hold_origin(planner, steering, (const Share *)left->data, (int)left->len,
                             planner->now + MINUTE_S);
    }
}

/* The ticket's own booking has been released. */
void steering_remove(Planner *planner, Ticket *ticket)
{
    Steering *steering = g_steal_pointer(&ticket->steering);
    planner->pools[steering->pool].freed |= steering->ahead.length > 0;
    steering_unbook(planner, steering);
    steering_drop_origin(planner, steering);
    heap_remove(&planner->steps, &steering->timer);
    demand_unref(ticket->booking.demand);
    ticket->booking.demand = demand_ref(steering->own);
    steering_free(steering);
}

/* Whether it is in the hands of its driver. */
static bool is_busy(const Job *job)
{
    const Attempt *attempt = &job->attempt;
    return attempt->started == TIME_NEVER || attempt->outcome != OUTCOME_NONE ||
           attempt->epilog_began || (job->course && job->course->change != CHANGE_NONE);
}

bool steering_goes_on(const Ticket *ticket)
{
    const GArray *legs = ticket->steering->legs;
    return !is_busy(ticket->job) && (legs->len > 1 || leg_at(legs, 0)->is_pause);
}

static void enter_next_leg(Planner *planner, Steering *steering)
{
    steering_unbook(planner, steering);
    g_array_remove_index(steering->legs, 0);
    steering_book(planner, steering);
}

void planner_note_change(Planner *planner, Ticket *ticket, bool failed)
{
    Steering *steering = ticket->steering;
    if (!steering) {
        return;
    }
    steering_drop_origin(planner, steering);
    if (failed) {
        steering->calm_until = planner->now + (FIRST_CALM_S << steering->failures);
        steering->failures = MIN(steering->failures + 1, CALM_DOUBLINGS);
    }
    bool is_saved = ticket->job->state == JOB_SUSPENDED;
    if (failed || (is_saved && steering->legs->len == 1)) {
        follow_job(planner, steering);
    } else if (is_saved) {
        enter_next_leg(planner, steering);
    }
    bool is_as_planned =
        planner->now == steering->ready_at && !steering_is_displaced(planner, steering);
    steering->review_at = is_as_planned ? steering->review_at : planner->now;
    heap_set(&planner->steps, &steering->timer, planner->now);
}

static Time save_s(const Planner *planner, const Steering *steering)
{
    return course_save_s(planner->fleet, &steering->ticket->job->spec,
                         ticket_size(steering->ticket).tasks, steering->pool);
}

/* When the present leg is over, or its saving must begin. */
static Time next_turn(const Planner *planner, const Steering *steering)
{
    const Leg *leg = leg_at(steering->legs, 0);
    if (steering->legs->len == 1) {
        return leg->is_pause ? leg->end : TIME_NEVER;
    }
    return leg->end - (leg[1].is_pause ? save_s(planner, steering) : 0);
}

static void tell(Planner *planner, Steering *steering, AttemptChange change)
{
    planner->listener.steer(planner->listener.context, steering->ticket, change, NULL);
}

static void begin_saving(Planner *planner, Steering *steering)
{
    Leg *leg = leg_at(steering->legs, 0);
    steering_unbook(planner, steering);
    leg->start = planner->now;
    leg->end = steering->ready_at = planner->now + save_s(planner, steering);
    steering_book(planner, steering);
    tell(planner, steering, CHANGE_SAVE);
}

/* An overrun or a web VM may have taken what the next leg needs beyond the present one. */
static bool next_leg_is_clear(const Planner *planner, const Steering *steering)
{
    if (steering->legs->len == 1) {
        return false;
    }
    const Booking *next = steering->ahead.head->data;
    const Booking *present = &steering->ticket->booking;
    bool takes_no_more = next->demand->cores <= present->demand->cores &&
                         next->placement.frequency_ghz <= present->placement.frequency_ghz;
    return takes_no_more || (!steering_is_displaced(planner, steering) &&
                             !timeline_is_overbooked(planner->timeline, next));
}

static bool shrinks_next(const Steering *steering)
{
    const Booking *next = steering->ahead.head ? steering->ahead.head->data : NULL;
    return next && !leg_at(steering->legs, 0)->is_pause &&
           next->demand->cores < steering->ticket->booking.demand->cores;
}

static void take_turn(Planner *planner, Steering *steering)
{
    if (steering->legs->len > 1 && leg_at(steering->legs, 1)->is_pause) {
        begin_saving(planner, steering);
    } else if (next_leg_is_clear(planner, steering) && !steering_is_cut_off(planner, steering)) {
        enter_next_leg(planner, steering);
        tell(planner, steering, CHANGE_NONE);
    } else if (shrinks_next(steering)) {
        leg_at(steering->legs, 1)->frequency_ghz = leg_at(steering->legs, 0)->frequency_ghz;
        steering->review_at = planner->now;
        enter_next_leg(planner, steering);
        tell(planner, steering, CHANGE_NONE);
    } else {
        steering_review(planner, steering, true);
    }
}

static void resume_if_due(Planner *planner, Steering *steering)
{
    if (steering->ticket->job->state == JOB_SUSPENDED && !leg_at(steering->legs, 0)->is_pause) {
        steering->ready_at = planner->now + save_s(planner, steering) +
                             course_wake_s(&planner->fleet->pools[steering->pool]);
        tell(planner, steering, CHANGE_RESUME);
    }
}

/* One that holds cores it will not use lends them when they are wanted, and one that is saved for
 * lack of room is woken by any that comes free. */
static GQueue *queue_of(Planner *planner, const Steering *steering)
{
    PoolQueues *queues = &planner->pools[steering->pool];
    const Leg *last = leg_at(steering->legs, steering->legs->len - 1);
    if (steering->holds_cores && steering->legs->len > 1) {
        return &queues->holding;
    }
    bool is_eager = last->is_pause || steering->own->deadline == TIME_NEVER ||
                    last->end > steering->own->deadline;
    return leg_at(steering->legs, 0)->is_pause && is_eager ? &queues->eager : NULL;
}

static void step_started(Planner *planner, Steering *steering)
{
    const Job *job = steering->ticket->job;
    /* A turn comes before a review, since others may already have the cores that it gives up. */
    while (!is_busy(job) &&
           MIN(next_turn(planner, steering), steering->review_at) <= planner->now) {
        if (next_turn(planner, steering) <= planner->now) {
            take_turn(planner, steering);
        } else {
            steering_review(planner, steering, false);
        }
        resume_if_due(planner, steering);
    }
    ticket_enqueue(steering->ticket, is_busy(job) ? NULL : queue_of(planner, steering));
    if (!is_busy(job)) {
        heap_set(&planner->steps, &steering->timer,
                 MIN(steering->review_at, next_turn(planner, steering)));
    }
}

static void wake_all(Planner *planner, const GQueue *queue)
{
    for (const GList *link = queue->head; link; link = link->next) {
        review_soon(planner, ((Ticket *)link->data)->steering);
    }
}

void steering_advance(Planner *planner)
{
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        if (pool_is_wanted(planner, pool)) {
            wake_all(planner, &planner->pools[pool].holding);
        }
        if (planner->pools[pool].freed) {
            wake_all(planner, &planner->pools[pool].eager);
        }
    }
    for (Steering *steering; (steering = heap_due(&planner->steps, planner->now));) {
        heap_remove(&planner->steps, &steering->timer);
        if (steering->legs) {
            step_started(planner, steering);
        } else if (steering->ticket->heap == &planner->starts) {
            steering_review_start(planner, steering);
        }
    }
}

void steering_review_all(Planner *planner)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 1; i <= planner->steps.count; i++) {
        g_ptr_array_add(all, planner->steps.nodes[i]->owner);
    }
    for (guint i = 0; i < all->len; i++) {
        review_soon(planner, all->pdata[i]);
    }
}

void steering_follow_site(Planner *planner, int index)
{
    const Site *site = &planner->fleet->sites[index];
    for (int pool = site->first_pool; pool < site->first_pool + site->pool_count; pool++) {
        for (const GList *link = timeline_bookings(planner->timeline, pool)->head; link;
             link = link->next) {
            Steering *steering = ((Ticket *)link->data)->steering;
            if (steering && steering->legs &&
                (leg_at(steering->legs, 0)->is_pause || steering_is_displaced(planner, steering))) {
                review_soon(planner, steering);
            }
        }
    }
}

bool planner_suspend(Planner *planner, Ticket *ticket)
{
    Steering *steering = ticket->steering;
    const Job *job = ticket->job;
    if (!job->spec.preemptible || job->state != JOB_RUNNING || is_busy(job) ||
        steering->calm_until > planner->now) {
        return false;
    }
    steering_unbook(planner, steering);
    Leg pause = booked_leg(steering);
    set_only_leg(steering, pause);
    pause.is_pause = true;
    pause.start = planner->now + save_s(planner, steering);
    pause.end = steering->calm_until = pause.start + FIRST_CALM_S;
    g_array_append_val(steering->legs, pause);
    steering->holds_cores = false;
    planner->pools[steering->pool].freed = true;
    begin_saving(planner, steering);
    steering_announce(planner, steering, CHANGE_NONE, CAUSE_YIELD, 0);
    return true;
}
