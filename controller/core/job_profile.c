#include "controller/core/job_profile.h"

#include <math.h>
#include <string.h>

#define RUNS_FOR_RUNTIME 3
#define RUNS_FOR_CPU_BOUND 4
#define SLOWDOWN_SPREAD_MINIMUM 0.1
#define MARGIN_STANDARD_ERRORS 3
#define LINE_PARAMETERS 2

/* What was stated stands if it is this close. */
#define CPU_BOUND_TOLERANCE 0.05
#define RUNTIME_TOLERANCE 0.02

void job_profile_observe(JobProfile *profile, double runtime_s, double slowdown)
{
    if (profile->count == PROFILE_RUN_LIMIT) {
        memmove(profile->runs, profile->runs + 1, --profile->count * sizeof(ProfiledRun));
    }
    profile->runs[profile->count++] = (ProfiledRun){(float)runtime_s, (float)MAX(slowdown, 1)};
}

/* Runtime is a straight line over the slowdown, and cpu_bound its slope over its value at 1. */
RuntimeFit job_profile_fit(const JobProfile *profile)
{
    const ProfiledRun *end = profile->runs + profile->count;
    double mean_s = 0;
    double mean = 0;
    double lowest = INFINITY;
    double highest = 0;
    for (const ProfiledRun *run = profile->runs; run < end; run++) {
        mean_s += (double)run->runtime_s / profile->count;
        mean += (double)run->slowdown / profile->count;
        lowest = MIN(lowest, run->slowdown);
        highest = MAX(highest, run->slowdown);
    }
    if (profile->count < RUNS_FOR_CPU_BOUND || highest - lowest < SLOWDOWN_SPREAD_MINIMUM) {
        return (RuntimeFit){NAN, NAN, 1};
    }
    double spread = 0;
    double covariance = 0;
    double scatter = 0;
    for (const ProfiledRun *run = profile->runs; run < end; run++) {
        spread += (run->slowdown - mean) * (run->slowdown - mean);
        covariance += (run->slowdown - mean) * (run->runtime_s - mean_s);
        scatter += (run->runtime_s - mean_s) * (run->runtime_s - mean_s);
    }
    double slope_s = covariance / spread;
    double top_s = mean_s - slope_s * (mean - 1);
    if (top_s <= 0) {
        return (RuntimeFit){NAN, NAN, 1};
    }
    double residue = MAX(scatter - slope_s * covariance, 0);
    double error_s = sqrt(residue / (profile->count - LINE_PARAMETERS) / spread);
    double likeliest = CLAMP(slope_s / top_s, 0, 1);
    return (RuntimeFit){top_s, likeliest,
                        MIN(likeliest + MARGIN_STANDARD_ERRORS * error_s / top_s, 1)};
}

/* The longest that a run would have taken at the top frequency, and as much again as
 * `spreads` times its lead over the shortest. */
static double longest_s(const JobProfile *profile, double cpu_bound, int spreads)
{
    double longest = 0;
    double shortest = INFINITY;
    for (const ProfiledRun *run = profile->runs; run < profile->runs + profile->count; run++) {
        double top_s = run->runtime_s / (1 + cpu_bound * (run->slowdown - 1));
        longest = MAX(longest, top_s);
        shortest = MIN(shortest, top_s);
    }
    return longest + spreads * (longest - shortest);
}

void job_profile_teach(const JobProfile *profile, JobSpec *spec)
{
    if (profile->count < RUNS_FOR_RUNTIME) {
        return;
    }
    RuntimeFit learnt = job_profile_fit(profile);
    bool is_known = !isnan(learnt.likeliest);
    /* While it is not, a slowed run may have been as short at the top frequency, or as long. */
    double least_s = longest_s(profile, is_known ? learnt.likeliest : spec->cpu_bound, 0);
    double most_s = longest_s(profile, is_known ? learnt.likeliest : 0, 1);
    double runtime_s = CLAMP(spec->runtime_s, least_s, most_s);
    if (fabs(runtime_s - spec->runtime_s) > 1 + RUNTIME_TOLERANCE * spec->runtime_s) {
        spec->runtime_s = MIN(runtime_s, YEAR_S);
    }
    if (spec->cpu_bound == 1 ? learnt.safe < 1 - CPU_BOUND_TOLERANCE
                             : learnt.likeliest > spec->cpu_bound + CPU_BOUND_TOLERANCE) {
        spec->cpu_bound = learnt.safe;
    }
}
