#include "datacenter/libvirt/trip.h"

static GTimeSpan follow(void *trip)
{
    return move_follow(((Trip *)trip)->move);
}

static GTimeSpan enforce(void *trip)
{
    return move_enforce(((Trip *)trip)->move);
}

static void finish_step(void *context)
{
    Trip *trip = context;
    if (g_atomic_int_dec_and_test(&trip->remaining)) {
        trip->finished(trip->context);
    }
}

Trip *trip_new(Move *move, void (*finished)(void *context), void *context)
{
    Trip *trip = g_new(Trip, 1);
    *trip = (Trip){
        .move = move,
        .finished = finished,
        .context = context,
        .lane.free_slots = 2,
        .follow = {.lane = &trip->lane, .step = follow, .finished = finish_step, .context = trip},
        .enforce = {.lane = &trip->lane, .step = enforce, .finished = finish_step, .context = trip},
        .remaining = 2,
    };
    return trip;
}

void trip_free(Trip *trip)
{
    move_free(trip->move);
    g_free(trip);
}

void trip_wake(Trip *trip, Workers *workers)
{
    workers_wake(workers, &trip->follow);
    workers_wake(workers, &trip->enforce);
}
