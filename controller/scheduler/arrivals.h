/* What has been submitted so far, in a bounded summary, and what that says of jobs to come. */
#pragma once

#include "controller/scheduler/demand.h"

#define HOURS_PER_DAY 24

/* Jobs of one kind are alike in runtime, CPU-boundedness, memory per core and where they may run.
 */
uint64_t demand_kind(const Demand *demand, const Fleet *fleet);

/* Jobs of one kind and about the same slack. Older ones weigh less. */
typedef struct {
    uint64_t kind;
    Demand *example;
    Time slack_s;
    double core_s;
    double core_s_by_hour[HOURS_PER_DAY];
    uint64_t key;
} Stream;

typedef struct {
    const Fleet *fleet;
    GArray *streams; /* Stream */
    double slots_with_arrivals;
    Time last_at;
    double squared_core_s;   /* summed over jobs, for the variance of a day's work */
    double widest_cores;     /* of the recent jobs that could not wait long */
    double estimated_core_s; /* of the jobs that have ended */
    double used_core_s;
    double squared_overrun_core_s; /* weighted by the square of each one's share of overrun */
    double late_jobs;              /* that had slack, and still started too late */
    Time first_at;
    Time weighed_at;
    double observed_s; /* weighed like the streams */
} Arrivals;

Arrivals *arrivals_new(const Fleet *fleet);
Arrivals *arrivals_copy(const Arrivals *arrivals);
void arrivals_free(Arrivals *arrivals);

void arrivals_set_time(Arrivals *arrivals, Time now);
void arrivals_note(Arrivals *arrivals, Demand *demand, Time submitted);

void arrivals_note_end(Arrivals *arrivals, const Demand *demand, double runtime_s);

/* How much work jobs turn out to be, for each unit that they were estimated at. */
double arrivals_work_ratio(const Arrivals *arrivals);

/* By how much of its estimate a job may well overrun, from 0 to 1. */
double arrivals_overrun_ratio(const Arrivals *arrivals);

/* The width of the widest job that may come in a hurry. */
double arrivals_widest_cores(const Arrivals *arrivals);

/* The deviation of a day's work from the mean, in cores kept busy, as estimated. */
double arrivals_deviation_cores(const Arrivals *arrivals);

/* The cores that arrivals are estimated to keep busy, on average. */
double arrivals_mean_cores(const Arrivals *arrivals);

/* The estimated work that the stream is expected to bring in each hour of a day. */
void arrivals_expect(const Arrivals *arrivals, const Stream *stream,
                     double core_s_by_hour[HOURS_PER_DAY]);

static inline int hour_of_day(Time time)
{
    return (int)(time / HOUR_S % HOURS_PER_DAY);
}
