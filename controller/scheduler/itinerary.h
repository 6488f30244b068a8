/* The cheapest way through the rest of a job's work in one pool, for a job that may pause or change
 * its size and speed on the way. */
#pragma once

#include "controller/scheduler/search.h"
#include "models/course.h"

/* Legs follow one another without a gap. One that runs includes the time to boot, arrive or be
 * restored at its start, and to be saved before a pause. */
typedef struct {
    Time start;
    Time end;
    int size; /* of the shape */
    double frequency_ghz;
    bool is_pause;
} Leg;

typedef enum {
    TRIP_WAITING,
    TRIP_RUNNING, /* or arriving from other hosts, which takes lead_s */
    TRIP_SAVED,
} TripStage;

typedef struct {
    const Search *search; /* over a timeline that does not hold the job */
    const Job *job;
    const Shape *shape;
    Demand *demands[SHAPE_SIZE_LIMIT]; /* by size; NULL for one that it may not take */
    int pool;
    Share *shares; /* its hosts, or NULL while any will do */
    int share_count;
    TripStage stage;
    double work_s;
    Time first; /* it does no work before */
    Time due;
    Time lead_s;
    Time save_s;
    Time resume_s;
    bool holds_cores; /* through its pauses */
} Trip;

/* Leg; NULL if it finds no way to end in time. */
GArray *itinerary_find(const Trip *trip);

/* What the rest of the work costs along these legs, with the last as long as it must be; INFINITY
 * if that is too late. */
double itinerary_cost(const Trip *trip, const GArray *legs);

double trip_pace(const Trip *trip, int size, double frequency_ghz);

/* Whether the trip's pool and hosts have room for a leg that runs. */
bool trip_has_room(const Trip *trip, const Leg *leg);
