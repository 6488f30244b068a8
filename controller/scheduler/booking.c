#include "controller/scheduler/booking.h"

#include "models/compare.h"

Placement request_placement(const Request *request, Time start)
{
    return (Placement){request->pool, start, start + request->duration_s, request->frequency_ghz};
}

Request booking_request(const Booking *booking)
{
    const Placement *placement = &booking->placement;
    return (Request){booking->demand, placement->pool, placement->frequency_ghz,
                     placement->end - placement->start};
}

bool booking_is_held(const Booking *booking)
{
    return booking->link.data != NULL;
}

void booking_drop_hosts(Booking *booking)
{
    g_clear_pointer(&booking->shares, g_free);
    booking->share_count = 0;
}

void booking_set_hosts(Booking *booking, const Share *shares, int count)
{
    g_free(booking->shares);
    booking->shares = g_memdup2(shares, count * sizeof *shares);
    booking->share_count = count;
}

void booking_swap_places(Booking *a, Booking *b)
{
    Booking old = *a;
    a->placement = b->placement;
    a->shares = b->shares;
    a->share_count = b->share_count;
    b->placement = old.placement;
    b->shares = old.shares;
    b->share_count = old.share_count;
}

int booking_compare_starts(const void *a, const void *b)
{
    const Booking *left = *(Booking *const *)a;
    const Booking *right = *(Booking *const *)b;
    Time difference = left->placement.start - right->placement.start;
    difference = difference ? difference : left->demand->id - right->demand->id;
    return COMPARE(difference, 0);
}
