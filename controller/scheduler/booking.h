/* A job's claim on the fleet. */
#pragma once

#include "controller/scheduler/demand.h"

typedef struct {
    Demand *demand;
    Placement placement;
    Share *shares; /* its hosts: always while it runs, and before that only in a pinned pool */
    int share_count;
    bool running;
    /* The timeline's own: */
    GList link;
    int reservation_number; /* of the one that it counts against, from 1; or 0 */
    int booked_tasks;       /* fewer than it has, if it runs on a host that offers nothing */
} Booking;

/* A demand in one pool at one frequency. */
typedef struct {
    const Demand *demand;
    int pool;
    double frequency_ghz;
    Time duration_s;
} Request;

Placement request_placement(const Request *request, Time start);

Request booking_request(const Booking *booking);
bool booking_is_held(const Booking *booking);
void booking_set_hosts(Booking *booking, const Share *shares, int count);

/* Exchanges the placements and the hosts. */
void booking_swap_places(Booking *a, Booking *b);

void booking_drop_hosts(Booking *booking);

/* Orders Booking pointers by start, then by id. */
int booking_compare_starts(const void *a, const void *b);
