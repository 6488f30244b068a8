/* What a trip's legs cost. */
#include "controller/scheduler/itinerary_private.h"

#include <math.h>

/* Shares of the typical cost that break ties, for less energy and for earlier work. */
#define WASTE_WEIGHT 1e-6
#define DELAY_WEIGHT_PER_SLOT 1e-8

double trip_pace(const Trip *trip, int size, double frequency_ghz)
{
    return trip->shape->sizes[size].speedup *
           job_pace_at(trip->job, &trip->search->fleet->pools[trip->pool], frequency_ghz);
}

bool trip_has_room(const Trip *trip, const Leg *leg)
{
    const Timeline *timeline = trip->search->timeline;
    Booking booking = {trip->demands[leg->size],
                       {trip->pool, leg->start, leg->end, leg->frequency_ghz},
                       .shares = trip->shares,
                       .share_count = trip->share_count};
    Request request = booking_request(&booking);
    return timeline_next_starts(timeline, &request, NULL, &(Starts){leg->start, leg->start}) &&
           (!trip->shares || !timeline_is_pinned(timeline, trip->pool) ||
            timeline_own_hosts_fit(timeline, &booking));
}

static Gear gear_of(const Trip *trip, int size, double frequency_ghz)
{
    const Fleet *fleet = trip->search->fleet;
    const Pool *pool = &fleet->pools[trip->pool];
    const Demand *demand = trip->demands[size];
    return (Gear){
        .size = size,
        .frequency_ghz = frequency_ghz,
        .pace = trip_pace(trip, size, frequency_ghz),
        .power_w = demand->cores * pool_core_power_w(pool, frequency_ghz),
        .footprint = demand_footprint(demand, fleet, trip->pool),
        .fixed_cost_per_s =
            demand->cores * fleet->sites[pool->site].operating_cost_per_core_hour / HOUR_S,
    };
}

/* A negative price pays only for the least energy that the work could be done with. */
GArray *trip_gears(const Trip *trip)
{
    const Pool *pool = &trip->search->fleet->pools[trip->pool];
    const Numbers *frequencies_ghz = &pool->model->frequencies_ghz;
    GArray *gears = g_array_new(FALSE, FALSE, sizeof(Gear));
    double least_j = INFINITY;
    for (int size = 0; size < trip->shape->count; size++) {
        for (int i = trip->search->outlook->pools[trip->pool].lowest_frequency;
             trip->demands[size] && i < frequencies_ghz->count; i++) {
            Gear gear = gear_of(trip, size, frequencies_ghz->values[i]);
            least_j = MIN(least_j, gear.power_w / gear.pace);
            g_array_append_val(gears, gear);
        }
    }
    for (guint i = 0; i < gears->len; i++) {
        Gear *gear = &g_array_index(gears, Gear, i);
        gear->paid_power_w = least_j * gear->pace;
    }
    return gears;
}

static double objective_rate(const Trip *trip, int slot)
{
    const Search *search = trip->search;
    return search->outlook->sites[search->fleet->pools[trip->pool].site].objective.rate[slot];
}

double gear_rate(const Trip *trip, const Gear *gear, int slot)
{
    const Outlook *outlook = trip->search->outlook;
    double objective = objective_rate(trip, slot);
    double tie = WASTE_WEIGHT + DELAY_WEIGHT_PER_SLOT * slot;
    return objective * (objective < 0 ? gear->paid_power_w : gear->power_w) +
           gear->footprint * outlook->pools[trip->pool].scarcity.rate[slot] +
           gear->fixed_cost_per_s + tie * outlook->typical_objective * gear->power_w;
}

/* Cores that are held on a host with other jobs stay awake for nothing. */
static int stranded_cores(const Trip *trip, const Gear *gear)
{
    const Demand *demand = trip->demands[gear->size];
    int host_cores = trip->search->fleet->pools[trip->pool].model->cores;
    int stranded = trip->shares ? 0 : demand->cores % host_cores;
    for (int i = 0; trip->shares && i < trip->share_count; i++) {
        stranded += trip->shares[i].tasks * demand->cores_per_task % host_cores;
    }
    return stranded;
}

double pause_rate(const Trip *trip, const Gear *gear, int slot)
{
    if (!trip->holds_cores) {
        return 0;
    }
    double awake_w = pool_core_awake_w(&trip->search->fleet->pools[trip->pool]);
    return MAX(objective_rate(trip, slot), 0) * awake_w * stranded_cores(trip, gear) +
           gear->footprint * trip->search->outlook->pools[trip->pool].scarcity.rate[slot];
}

static double span_cost(const Trip *trip, const Gear *gear, const Leg *leg)
{
    const Outlook *outlook = trip->search->outlook;
    int last_slot = outlook->headroom.slots;
    double cost = 0;
    for (Time from = leg->start, to; from < leg->end; from = to) {
        int slot = (int)MIN((from - outlook->start) / SLOT_S, last_slot);
        to = slot == last_slot ? leg->end : MIN(leg->end, outlook->start + (slot + 1) * SLOT_S);
        cost += (leg->is_pause ? pause_rate : gear_rate)(trip, gear, slot) * (double)(to - from);
    }
    return cost;
}

static const Gear *find_gear(const GArray *gears, const Leg *leg)
{
    for (guint i = 0; i < gears->len; i++) {
        const Gear *gear = &g_array_index(gears, Gear, i);
        if (gear->size == leg->size && gear->frequency_ghz == leg->frequency_ghz) {
            return gear;
        }
    }
    return NULL;
}

double itinerary_cost(const Trip *trip, const GArray *legs)
{
    g_autoptr(GArray) gears = trip_gears(trip);
    double cost = 0;
    double left_s = trip->work_s;
    Time lead_s = trip->lead_s;
    for (guint i = 0; i < legs->len; i++) {
        const Leg *planned = &g_array_index(legs, Leg, i);
        const Gear *gear = find_gear(gears, planned);
        if (!gear) {
            return INFINITY;
        }
        Leg leg = *planned;
        leg.start = MAX(leg.start, trip->search->now);
        if (!leg.is_pause) {
            bool is_last = i + 1 == legs->len;
            Time stop = leg.end - (!is_last && planned[1].is_pause ? trip->save_s : 0);
            Time finish = leg.start + lead_s + duration_ceil_s(left_s / gear->pace);
            if (is_last || finish <= stop) {
                leg.end = finish;
                return finish <= trip->due ? cost + span_cost(trip, gear, &leg) : INFINITY;
            }
            left_s -= gear->pace * (double)MAX(stop - leg.start - lead_s, 0);
        }
        cost += span_cost(trip, gear, &leg);
        lead_s = leg.is_pause ? trip->resume_s : 0;
    }
    return INFINITY;
}
