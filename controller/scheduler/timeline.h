/* The fleet's capacity over time, less what is booked: cores and memory, power caps, start rates.
 *
 * While all of a pool's tasks take one core and no more than a core's share of memory, any free
 * core serves any task, so only the pool's total is tracked and hosts are picked at the launch.
 * Larger tasks can be shut out by fragments, so with one of those the pool is "pinned": every
 * booking holds particular hosts. Either way, what is booked can start on time. */
#pragma once

#include "controller/scheduler/booking.h"
#include "controller/scheduler/profile.h"

typedef struct {
    int cores;      /* that jobs may use, with their share of the memory */
    int vm_cores;   /* that web VMs may keep busy, which counts against a power cap */
    bool is_silent; /* it should answer, and does not */
    int vm_memory_mib;
    double vm_power_w; /* at their expected use */
} HostRoom;

typedef struct Timeline Timeline;

/* `rooms` is borrowed; after changing it, reset the host's site. */
Timeline *timeline_new(const Fleet *fleet, const HostRoom *rooms);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* Books the placement whether or not it fits, on the booking's hosts if it has any. */
void timeline_book(Timeline *timeline, Booking *booking);

/* Likewise for a new placement, on any hosts. */
void timeline_book_at(Timeline *timeline, Booking *booking, const Placement *placement);

/* Books the placement if it fits, on the booking's hosts if they still have room. */
bool timeline_try_book(Timeline *timeline, Booking *booking);

/* Gives back all but the start of a running booking, which still counts against the start rate.
 * The booking keeps its hosts. */
void timeline_release(Timeline *timeline, Booking *booking);

/* Moves the end of a running booking. */
void timeline_extend(Timeline *timeline, Booking *booking, Time end);

/* Changes its frequency too. */
void timeline_retime(Timeline *timeline, Booking *booking, const Placement *placement);

/* Counts a site's capacity afresh with only its running bookings. The others are released and
 * appended to `waiting`, by start. */
void timeline_reset_site(Timeline *timeline, int site, GPtrArray *waiting);

/* Uses up each site's start rate for the minute from `now`. */
void timeline_pause_starts(Timeline *timeline, Time now);

/* Drops the past, and unpins the pools that no longer need it. */
void timeline_forget(Timeline *timeline, Time now);

/* Whether an overrun has taken something that this booking needs at its start. */
bool timeline_is_overbooked(const Timeline *timeline, const Booking *booking);

/* Whether the demand needs its pool pinned. */
bool demand_is_large(const Fleet *fleet, const Demand *demand, int pool);

/* It stays so at least until the past is next forgotten. */
void timeline_pin(Timeline *timeline, int pool);

bool timeline_is_pinned(const Timeline *timeline, int pool);

/* The pool's free cores and memory. */
const Profile *timeline_pool_profile(const Timeline *timeline, int pool);

/* The most that bookings hold of a host at any time from `now`. Pins its pool. */
Amount timeline_host_peak(Timeline *timeline, int host, Time now);

/* The least that is left under the site's power cap from `now`; INFINITY without one. */
double timeline_spare_power_w(const Timeline *timeline, int site, Time now);

/* The pool's bookings, running or not. */
const GQueue *timeline_bookings(const Timeline *timeline, int pool);

/* Narrows `starts` to its first unbroken run that the pool's totals and the site's limits allow.
 * `host_starts` is NULL, or narrows it to what the hosts allow as well. */
bool timeline_next_starts(const Timeline *timeline, const Request *request,
                          const Profile *host_starts, Starts *starts);

/* Whether particular hosts have room for a start that timeline_next_starts gave. */
bool timeline_hosts_fit(Timeline *timeline, const Request *request, Time start);

/* The first of `starts` that the hosts and all limits allow. */
bool timeline_first_start(Timeline *timeline, const Request *request, Starts starts, Time *start);

/* Whether the booking has hosts, and they have room for it. Its pool must be pinned. */
bool timeline_own_hosts_fit(const Timeline *timeline, const Booking *booking);

/* The first of `starts` that the booking's own hosts and all limits allow. Its pool must be pinned,
 * and it must not have begun. */
bool timeline_first_start_on(const Timeline *timeline, const Request *request,
                             const Booking *booking, Starts starts, Time *start);

/* The moment of the run at which the pool has least room for it. */
Time timeline_tightest_time(const Timeline *timeline, const Request *request, Time start);

/* How many of the request's tasks the hosts could start, at each time of `starts`. Exact, and far
 * slower than the pool's totals. Valid until the next call. */
const Profile *timeline_host_starts(Timeline *timeline, const Request *request, Starts starts);
