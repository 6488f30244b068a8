#include "controller/metering/job_profile.h"

#include <math.h>
#include <string.h>

#include "controller/metering/least_squares.h"

#define RUN_LIMIT 16
#define RUNS_FOR_RUNTIME 3
#define RUNS_FOR_CPU_BOUND 4
#define SLOWDOWN_SPREAD_MINIMUM 0.1
#define MARGIN_STANDARD_ERRORS 3

enum {
    COLUMN_TOP,   /* the runtime at the top frequency */
    COLUMN_BOUND, /* the part of it that stretches */
    COLUMN_COUNT,
};

const Field job_profile_fields[] = {
    {FIELD(JobProfile, slowdowns, FIELD_NUMBERS), .min = 1, .max = INFINITY},
    {FIELD(JobProfile, runtimes_s, FIELD_NUMBERS), .max = INFINITY},
    {0},
};

static void push(Numbers *numbers, double value)
{
    if (numbers->count >= RUN_LIMIT) {
        memmove(numbers->values, numbers->values + 1, --numbers->count * sizeof value);
    }
    numbers->values = g_renew(double, numbers->values, numbers->count + 1);
    numbers->values[numbers->count++] = value;
}

void job_profile_observe(JobProfile *profile, double runtime_s, double frequency_ghz,
                         double top_ghz)
{
    if (runtime_s > 0 && frequency_ghz > 0) {
        push(&profile->slowdowns, fmax(top_ghz / frequency_ghz, 1));
        push(&profile->runtimes_s, runtime_s);
    }
}

JobEstimate job_profile_estimate(const JobProfile *profile)
{
    int count = MIN(MIN(profile->slowdowns.count, profile->runtimes_s.count), RUN_LIMIT);
    RegressionRow rows[RUN_LIMIT] = {0};
    double mean_s = 0;
    double mean = 0;
    double lowest = INFINITY;
    double highest = 0;
    for (int i = 0; i < count; i++) {
        double slowdown = profile->slowdowns.values[i];
        rows[i] = (RegressionRow){{1, slowdown - 1}, profile->runtimes_s.values[i]};
        mean_s += rows[i].target / count;
        mean += slowdown / count;
        lowest = fmin(lowest, slowdown);
        highest = fmax(highest, slowdown);
    }
    /* Nothing says yet that a slowed run would have been any shorter at the top frequency. */
    JobEstimate cautious = {count >= RUNS_FOR_RUNTIME ? mean_s : NAN, 1, 1};
    if (count < RUNS_FOR_CPU_BOUND || highest - lowest < SLOWDOWN_SPREAD_MINIMUM) {
        return cautious;
    }
    double fitted[REGRESSION_COLUMN_LIMIT];
    double squares = least_squares(rows, count, (1U << COLUMN_COUNT) - 1, fitted);
    if (!(fitted[COLUMN_TOP] > 0)) {
        return cautious;
    }
    double spread = 0;
    for (int i = 0; i < count; i++) {
        spread += pow(profile->slowdowns.values[i] - mean, 2);
    }
    double error_s = mean_s * sqrt(squares / (count - COLUMN_COUNT) / spread);
    double cpu_bound = fitted[COLUMN_BOUND] / fitted[COLUMN_TOP];
    double margin = MARGIN_STANDARD_ERRORS * error_s / fitted[COLUMN_TOP];
    /* Beyond 0 to 1 the slope is noise, so the runtime is fitted again with it held there. */
    cpu_bound = CLAMP(cpu_bound, 0, 1);
    for (int i = 0; i < count; i++) {
        rows[i].values[COLUMN_TOP] += cpu_bound * rows[i].values[COLUMN_BOUND];
    }
    least_squares(rows, count, 1U << COLUMN_TOP, fitted);
    return (JobEstimate){fitted[COLUMN_TOP], cpu_bound, fmin(cpu_bound + margin, 1)};
}
