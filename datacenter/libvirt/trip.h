/* Runs the two steps of a Move side by side, in a lane of their own. */
#pragma once

#include "datacenter/libvirt/move.h"

typedef struct {
    Move *move;
    void (*finished)(void *context); /* once both steps have; it may free the trip */
    void *context;

    Lane lane;
    Work follow;
    Work enforce;
    int remaining; /* atomic */
} Trip;

/* Takes over `move`. */
Trip *trip_new(Move *move, void (*finished)(void *context), void *context);
void trip_free(Trip *trip);

void trip_wake(Trip *trip, Workers *workers);
