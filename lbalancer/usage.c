#include "lbalancer/usage.h"

#include <math.h>

#define SLOT_S 300

/* Two memories each: the long one is steady, and the short one follows a change of level. */
#define MEAN_MEMORY_S 28800
#define RECENT_MEAN_MEMORY_S 3600
#define RECENT_MEAN_WEIGHT 0.5
#define VARIANCE_MEMORY_S 28800
#define RECENT_VARIANCE_MEMORY_S 7200
#define RECENT_VARIANCE_WEIGHT 0.25

/* What is expected of a VM before its own past says more: a variance of its utilisation that
 * grows with the mean, and a mean like the fleet's. The weights are in time observed. */
#define PRIOR_VARIANCE_IDLE 0.003
#define PRIOR_VARIANCE_SLOPE 0.05
#define PRIOR_VARIANCE_WEIGHT_S 9000
#define PRIOR_SCALE_WEIGHT_S 300
#define PRIOR_SCALE_MIN 0.05
#define PRIOR_MEAN_WEIGHT_S 50
#define MEAN_DOUBT_S 100

/* The fleet's drift is taken over this many of the latest slots. */
#define DRIFT_SLOTS 12

/* CPU use comes in bursts, so a host's demand has a narrower body and a longer upper tail than a
 * normal one of the same variance. */
#define BODY_RATIO 0.72
#define SKEWNESS 1.6
#define DEVIATIONS_UNREACHABLE 1e6
#define NORMAL_DEVIATIONS_LIMIT 10
#define BISECTIONS 40

const Field usage_fields[] = {
    {FIELD(UsageHistory, observed_s, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {FIELD(UsageHistory, mean_ghz, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {FIELD(UsageHistory, recent_mean_ghz, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {FIELD(UsageHistory, variance, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {FIELD(UsageHistory, recent_variance, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {0},
};

static double blend(double from, double to, double weight)
{
    return from + (to - from) * weight;
}

/* A plain mean until `memory_s` has been observed, and an exponential one from then on. */
static void follow(double *mean, double value, double duration_s, double observed_s,
                   double memory_s)
{
    *mean = blend(*mean, value, MIN(duration_s / MIN(observed_s, memory_s), 1));
}

static double own_mean_ghz(const UsageHistory *usage)
{
    return blend(usage->mean_ghz, usage->recent_mean_ghz, RECENT_MEAN_WEIGHT);
}

static double own_variance(const UsageHistory *usage)
{
    return blend(usage->variance, usage->recent_variance, RECENT_VARIANCE_WEIGHT);
}

static void record_surprise(UsageHistory *usage, double surprise_ghz, Time end)
{
    int64_t slot = MAX(end, 0) / SLOT_S;
    for (int64_t skipped = MAX(usage->last_slot, slot - USAGE_SLOT_COUNT) + 1; skipped < slot;
         skipped++) {
        usage->surprises_ghz[skipped % USAGE_SLOT_COUNT] = 0;
    }
    usage->surprises_ghz[slot % USAGE_SLOT_COUNT] = (float)surprise_ghz;
    usage->last_slot = slot;
}

void usage_observe(UsageHistory *usage, double used_ghz, Time start, Time end)
{
    if (end <= start || !isfinite(used_ghz) || used_ghz < 0) {
        return;
    }
    double duration_s = (double)(end - start);
    double before_s = usage->observed_s;
    usage->observed_s += duration_s;
    if (before_s > 0) {
        double surprise_ghz = used_ghz - own_mean_ghz(usage);
        /* Part of an early surprise is the error of a mean that rests on few samples. */
        double square = surprise_ghz * surprise_ghz * before_s / usage->observed_s;
        follow(&usage->variance, square, duration_s, before_s, VARIANCE_MEMORY_S);
        follow(&usage->recent_variance, square, duration_s, before_s, RECENT_VARIANCE_MEMORY_S);
        record_surprise(usage, surprise_ghz, end);
    }
    follow(&usage->mean_ghz, used_ghz, duration_s, usage->observed_s, MEAN_MEMORY_S);
    follow(&usage->recent_mean_ghz, used_ghz, duration_s, usage->observed_s, RECENT_MEAN_MEMORY_S);
}

/* By what factor the fleet has lately outgrown its means, less what chance would explain. All VMs
 * together show a rise or fall long before any one of them does. */
static double fleet_drift(const UsageHistory *const *histories, int count, double used_ghz)
{
    double surprise_ghz = 0;
    double chance = 0;
    for (int vm = 0; vm < count; vm++) {
        const UsageHistory *usage = histories[vm];
        for (int64_t slot = MAX(usage->last_slot - DRIFT_SLOTS + 1, 0); slot <= usage->last_slot;
             slot++) {
            surprise_ghz += usage->surprises_ghz[slot % USAGE_SLOT_COUNT] / DRIFT_SLOTS;
        }
        chance += own_variance(usage) / DRIFT_SLOTS;
    }
    double square = surprise_ghz * surprise_ghz;
    double trust = square > 0 && used_ghz > 0 ? square / (square + chance) : 0;
    return trust > 0 ? MAX(1 + trust * surprise_ghz / used_ghz, 0) : 1;
}

static void predict_means(const UsageHistory *const *histories, Load *loads, int count)
{
    double used_ghz = 0;
    double size_ghz = G_MINDOUBLE;
    for (int vm = 0; vm < count; vm++) {
        used_ghz += own_mean_ghz(histories[vm]);
        size_ghz += histories[vm]->observed_s > 0 ? loads[vm].cpu_ghz : 0;
    }
    double drift = fleet_drift(histories, count, used_ghz);
    for (int vm = 0; vm < count; vm++) {
        double observed_s = histories[vm]->observed_s;
        double typical_ghz = loads[vm].cpu_ghz * used_ghz / size_ghz;
        double trust = observed_s / (observed_s + PRIOR_MEAN_WEIGHT_S);
        double mean_ghz = drift * blend(typical_ghz, own_mean_ghz(histories[vm]), trust);
        loads[vm].mean_ghz = observed_s > 0 ? MIN(mean_ghz, loads[vm].cpu_ghz) : loads[vm].cpu_ghz;
    }
}

static double prior_variance(const Load *load)
{
    return load->cpu_ghz *
           (PRIOR_VARIANCE_IDLE * load->cpu_ghz + PRIOR_VARIANCE_SLOPE * load->mean_ghz);
}

/* The time whose samples the variance rests on; the first sample tells nothing of it. */
static double variance_evidence_s(const UsageHistory *usage)
{
    return CLAMP(usage->observed_s - SLOT_S, 0, VARIANCE_MEMORY_S);
}

/* How much more or less this fleet varies than the prior expects. */
static double prior_scale(const UsageHistory *const *histories, const Load *loads, int count)
{
    double seen = G_MINDOUBLE;
    double expected = G_MINDOUBLE;
    for (int vm = 0; vm < count; vm++) {
        double evidence_s = variance_evidence_s(histories[vm]);
        double prior = prior_variance(&loads[vm]);
        seen += own_variance(histories[vm]) * evidence_s + prior * PRIOR_SCALE_WEIGHT_S;
        expected += prior * (evidence_s + PRIOR_SCALE_WEIGHT_S);
    }
    return MAX(seen / expected, PRIOR_SCALE_MIN);
}

static void predict_variances(const UsageHistory *const *histories, Load *loads, int count)
{
    double scale = prior_scale(histories, loads, count);
    for (int vm = 0; vm < count; vm++) {
        const UsageHistory *usage = histories[vm];
        double evidence_s = variance_evidence_s(usage);
        double trust = evidence_s / (evidence_s + PRIOR_VARIANCE_WEIGHT_S);
        double variance = blend(scale * prior_variance(&loads[vm]), own_variance(usage), trust);
        double doubt = 1 + MEAN_DOUBT_S / MAX(usage->observed_s, 1);
        loads[vm].variance = usage->observed_s > 0 ? variance * doubt : 0;
    }
}

/* Of a VM's surprises with those of all the others. */
static double correlation(const float *own, const float *fleet)
{
    float together = 0;
    float own_square = 0;
    float others_square = 0;
    for (int slot = 0; slot < USAGE_SLOT_COUNT; slot++) {
        float others = fleet[slot] - own[slot];
        together += own[slot] * others;
        own_square += own[slot] * own[slot];
        others_square += others * others;
    }
    double scale = sqrt((double)own_square * others_square);
    return scale > 0 ? together / scale : 0;
}

/* Splits each variance into the VM's own part and the part that it shares with the fleet. A
 * correlation from so few samples is noisy, so it is drawn towards the fleet's mean by as much of
 * their spread as chance explains. */
static void predict_sharing(const UsageHistory *const *histories, Load *loads, int count)
{
    float fleet[USAGE_SLOT_COUNT] = {0};
    for (int vm = 0; vm < count; vm++) {
        for (int slot = 0; slot < USAGE_SLOT_COUNT; slot++) {
            fleet[slot] += histories[vm]->surprises_ghz[slot];
        }
    }
    int filled = 0;
    for (int slot = 0; slot < USAGE_SLOT_COUNT; slot++) {
        filled += fleet[slot] != 0;
    }
    double mean = 0;
    double square = 0;
    for (int vm = 0; vm < count; vm++) {
        loads[vm].shared_ghz = correlation(histories[vm]->surprises_ghz, fleet);
        mean += loads[vm].shared_ghz / count;
        square += loads[vm].shared_ghz * loads[vm].shared_ghz / count;
    }
    double chance = 1.0 / MAX(filled, 1);
    double trust = 1 - chance / MAX(square - mean * mean, chance);
    for (int vm = 0; vm < count; vm++) {
        double share = CLAMP(blend(mean, loads[vm].shared_ghz, trust), 0, 1);
        loads[vm].shared_ghz = share * sqrt(loads[vm].variance);
        loads[vm].variance *= 1 - share * share;
    }
}

void usage_predict(const UsageHistory *const *histories, Load *loads, int count)
{
    predict_means(histories, loads, count);
    predict_variances(histories, loads, count);
    predict_sharing(histories, loads, count);
}

double usage_deviations(double overload_ratio)
{
    if (overload_ratio <= 0) {
        return DEVIATIONS_UNREACHABLE;
    }
    double low = 0;
    double high = NORMAL_DEVIATIONS_LIMIT;
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (low + high) / 2;
        *(erfc(middle / G_SQRT2) / 2 > overload_ratio ? &low : &high) = middle;
    }
    /* The Cornish-Fisher correction of a normal quantile. */
    return MAX(high, BODY_RATIO * high + SKEWNESS * (high * high - 1) / 6);
}
