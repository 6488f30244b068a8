#include "controller/scheduler/arrivals.h"

#include <math.h>

#include "controller/scheduler/outlook.h"

#define STREAM_LIMIT 512
#define MEMORY_S (3.0 * DAY_S)

/* One burst must not pass for the steady rate. */
#define LEAST_OBSERVED_S (6.0 * HOUR_S)

/* Nor do a few jobs make a stream: trust grows with the slots in which any arrived. */
#define TRUST_SLOTS 4.0

/* Work comes in lumps, so a day's shape is trusted only in part, and only after a whole day. */
#define DAILY_SHAPE_WEIGHT 0.5

/* Wide jobs are rare, so their width is remembered this many times longer. */
#define WIDTH_MEMORIES 4
#define SHORT_SLACK_S (12 * HOUR_S)

#define OVERRUN_DEVIATIONS 3
#define CPU_BOUND_STEPS 4

static uint64_t mix(uint64_t hash, int64_t value)
{
    return (hash ^ (uint64_t)value) * UINT64_C(0x100000001b3) + 1;
}

/* Two steps to each doubling; 0 below one. */
static int magnitude(double value)
{
    return value < 1 ? 0 : 1 + ilogb(value * value);
}

uint64_t demand_kind(const Demand *demand, const Fleet *fleet)
{
    uint64_t kind = mix(mix(1, magnitude(demand->runtime_s / HOUR_S)),
                        lround(demand->cpu_bound * CPU_BOUND_STEPS));
    for (int pool = 0; pool < fleet->pool_count; pool++) {
        kind = mix(kind, demand_may_use(demand, pool)
                             ? magnitude(demand_footprint(demand, fleet, pool) / demand->cores)
                             : -1);
    }
    return kind;
}

static void stream_clear(void *stream)
{
    demand_unref(((Stream *)stream)->example);
}

Arrivals *arrivals_new(const Fleet *fleet)
{
    Arrivals *arrivals = g_new(Arrivals, 1);
    *arrivals = (Arrivals){.fleet = fleet,
                           .streams = g_array_new(FALSE, FALSE, sizeof(Stream)),
                           .first_at = TIME_NEVER};
    g_array_set_clear_func(arrivals->streams, stream_clear);
    return arrivals;
}

Arrivals *arrivals_copy(const Arrivals *arrivals)
{
    Arrivals *copy = g_memdup2(arrivals, sizeof *arrivals);
    copy->streams = g_array_copy(arrivals->streams);
    g_array_set_clear_func(copy->streams, stream_clear);
    for (guint i = 0; i < copy->streams->len; i++) {
        demand_ref(g_array_index(copy->streams, Stream, i).example);
    }
    return copy;
}

void arrivals_free(Arrivals *arrivals)
{
    if (arrivals) {
        g_array_unref(arrivals->streams);
        g_free(arrivals);
    }
}

void arrivals_set_time(Arrivals *arrivals, Time now)
{
    if (arrivals->first_at == TIME_NEVER || now < arrivals->weighed_at + SLOT_S) {
        return;
    }
    double kept = exp((double)(arrivals->weighed_at - now) / MEMORY_S);
    arrivals->observed_s = arrivals->observed_s * kept + (1 - kept) * MEMORY_S;
    arrivals->slots_with_arrivals *= kept;
    arrivals->squared_core_s *= kept;
    arrivals->estimated_core_s *= kept;
    arrivals->used_core_s *= kept;
    arrivals->squared_overrun_core_s *= kept;
    arrivals->late_jobs *= kept;
    arrivals->widest_cores *= pow(kept, 1.0 / WIDTH_MEMORIES);
    arrivals->weighed_at = now;
    for (guint i = 0; i < arrivals->streams->len; i++) {
        Stream *stream = &g_array_index(arrivals->streams, Stream, i);
        stream->core_s *= kept;
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            stream->core_s_by_hour[hour] *= kept;
        }
    }
}

static void drop_smallest(GArray *streams)
{
    guint smallest = 0;
    for (guint i = 1; i < streams->len; i++) {
        if (g_array_index(streams, Stream, i).core_s <
            g_array_index(streams, Stream, smallest).core_s) {
            smallest = i;
        }
    }
    g_array_remove_index(streams, smallest);
}

static Stream *stream_of(Arrivals *arrivals, Demand *demand)
{
    uint64_t kind = demand_kind(demand, arrivals->fleet);
    Time slack_s = MIN(demand_slack_s(demand, demand->release), HORIZON_S);
    uint64_t key = mix(kind, slack_s < 0 ? -1 : magnitude((double)slack_s / HOUR_S));
    GArray *streams = arrivals->streams;
    for (guint i = 0; i < streams->len; i++) {
        if (g_array_index(streams, Stream, i).key == key) {
            return &g_array_index(streams, Stream, i);
        }
    }
    if (streams->len == STREAM_LIMIT) {
        drop_smallest(streams);
    }
    Stream stream = {.kind = kind, .example = demand_ref(demand), .slack_s = slack_s, .key = key};
    g_array_append_val(streams, stream);
    return &g_array_index(streams, Stream, streams->len - 1);
}

void arrivals_note(Arrivals *arrivals, Demand *demand, Time submitted)
{
    if (arrivals->first_at == TIME_NEVER) {
        arrivals->first_at = arrivals->weighed_at = submitted;
    }
    arrivals_set_time(arrivals, submitted);
    Stream *stream = stream_of(arrivals, demand);
    double core_s = demand->cores * demand->runtime_s;
    if (stream->slack_s >= 0 && stream->slack_s < SHORT_SLACK_S) {
        arrivals->widest_cores = MAX(arrivals->widest_cores, demand->cores);
    }
    arrivals->slots_with_arrivals += submitted / SLOT_S != arrivals->last_at / SLOT_S;
    arrivals->last_at = submitted;
    arrivals->squared_core_s += core_s * core_s;
    stream->core_s += core_s;
    stream->core_s_by_hour[hour_of_day(demand->release)] += core_s;
}

void arrivals_note_end(Arrivals *arrivals, const Demand *demand, double runtime_s)
{
    arrivals->estimated_core_s += demand->cores * demand->runtime_s;
    arrivals->used_core_s += demand->cores * runtime_s;
    double overrun = CLAMP(runtime_s / MAX(demand->runtime_s, 1) - 1, 0, 1);
    arrivals->squared_overrun_core_s += demand->cores * demand->runtime_s * overrun * overrun;
}

double arrivals_overrun_ratio(const Arrivals *arrivals)
{
    double mean_square = arrivals->squared_overrun_core_s / MAX(arrivals->estimated_core_s, 1);
    return MIN(OVERRUN_DEVIATIONS * sqrt(mean_square), 1);
}

double arrivals_work_ratio(const Arrivals *arrivals)
{
    /* An hour of one core at its estimate keeps the first few jobs from deciding it. */
    return (arrivals->used_core_s + HOUR_S) / (arrivals->estimated_core_s + HOUR_S);
}

static double trust(const Arrivals *arrivals)
{
    return 1 - exp(-MAX(arrivals->slots_with_arrivals - 1, 0) / TRUST_SLOTS);
}

static double observed_days(const Arrivals *arrivals)
{
    return MAX(arrivals->observed_s, LEAST_OBSERVED_S) / DAY_S;
}

double arrivals_widest_cores(const Arrivals *arrivals)
{
    return trust(arrivals) * arrivals->widest_cores;
}

double arrivals_deviation_cores(const Arrivals *arrivals)
{
    return trust(arrivals) * sqrt(arrivals->squared_core_s / observed_days(arrivals)) / DAY_S;
}

double arrivals_mean_cores(const Arrivals *arrivals)
{
    double core_s = 0;
    for (guint i = 0; i < arrivals->streams->len; i++) {
        core_s += g_array_index(arrivals->streams, Stream, i).core_s;
    }
    return trust(arrivals) * core_s / observed_days(arrivals) / DAY_S;
}

void arrivals_expect(const Arrivals *arrivals, const Stream *stream,
                     double core_s_by_hour[HOURS_PER_DAY])
{
    double shape = arrivals->weighed_at - arrivals->first_at < DAY_S ? 0 : DAILY_SHAPE_WEIGHT;
    double per_day = trust(arrivals) / observed_days(arrivals);
    for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
        core_s_by_hour[hour] = per_day * ((1 - shape) * stream->core_s / HOURS_PER_DAY +
                                          shape * stream->core_s_by_hour[hour]);
    }
}
