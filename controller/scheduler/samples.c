#include "controller/scheduler/samples.h"

#include "controller/scheduler/curve.h"

#define SAMPLED_SLOTS (3 * SLOTS_PER_DAY)
#define BLOCK_HOSTS 16
#define NO_BLOCK (-1)

typedef guint8 Lanes __attribute__((vector_size(BLOCK_HOSTS)));

/* A block of hosts at one moment. Amounts are scaled to a byte, which keeps their order. */
typedef struct {
    Lanes cores;
    Lanes memory;
} Sample;

struct Samples {
    const Profile *hosts;
    Time origin;
    int cores_shift;
    int memory_shift;
    Sample *blocks; /* by block, then slot */
};

static int shift_for(int most)
{
    return MAX((int)g_bit_storage(most) - CHAR_BIT, 0);
}

static guint8 scaled(int amount, int shift)
{
    return (guint8)MIN(MAX(amount, 0) >> shift, G_MAXUINT8);
}

static int slot_from(const Samples *samples, Time time)
{
    return (int)CLAMP((time - samples->origin + SLOT_S - 1) / SLOT_S, 0, SAMPLED_SLOTS);
}

Samples *samples_new(const Profile *hosts, int count, Amount size, Time now)
{
    Samples *samples = g_new(Samples, 1);
    *samples =
        (Samples){hosts, time_ceil(now, SLOT_S), shift_for(size.units), shift_for(size.memory),
                  g_new0(Sample, (size_t)(count / BLOCK_HOSTS + 1) * SAMPLED_SLOTS)};
    for (int host = 0; host < count; host++) {
        samples_update(samples, host, now, TIME_NEVER);
    }
    return samples;
}

void samples_free(Samples *samples)
{
    if (samples) {
        g_free(samples->blocks);
        g_free(samples);
    }
}

void samples_update(Samples *samples, int host, Time from, Time to)
{
    const Profile *profile = &samples->hosts[host];
    Sample *block = samples->blocks + (size_t)(host / BLOCK_HOSTS) * SAMPLED_SLOTS;
    int step = profile_find(profile, from);
    for (int slot = slot_from(samples, from), end = slot_from(samples, to); slot < end; slot++) {
        Time time = samples->origin + (Time)slot * SLOT_S;
        while (step + 1 < profile->count && profile->steps[step + 1].time <= time) {
            step++;
        }
        Amount free = profile->steps[step].free;
        block[slot].cores[host % BLOCK_HOSTS] = scaled(free.units, samples->cores_shift);
        block[slot].memory[host % BLOCK_HOSTS] = scaled(free.memory, samples->memory_shift);
    }
}

Sieve samples_sieve(const Samples *samples, Amount task, Time from, Time to)
{
    if (!samples) {
        return (Sieve){0};
    }
    return (Sieve){samples,
                   slot_from(samples, from),
                   slot_from(samples, to),
                   scaled(task.units, samples->cores_shift),
                   scaled(task.memory, samples->memory_shift),
                   .block = NO_BLOCK};
}

static guint open_hosts(const Sieve *sieve)
{
    const Sample *block = sieve->samples->blocks + (size_t)sieve->block * SAMPLED_SLOTS;
    union {
        Lanes lanes;
        guint64 words[2];
    } open = {~(Lanes){0}};
    for (int slot = sieve->first_slot; slot < sieve->end_slot; slot++) {
        open.lanes &= (Lanes)(block[slot].cores >= sieve->cores) &
                      (Lanes)(block[slot].memory >= sieve->memory);
        if ((open.words[0] | open.words[1]) == 0) {
            return 0;
        }
    }
    guint bits = 0;
    for (int lane = 0; lane < BLOCK_HOSTS; lane++) {
        bits |= (open.lanes[lane] & 1U) << lane;
    }
    return bits;
}

int sieve_next_host(Sieve *sieve, int host, int end)
{
    if (sieve->first_slot >= sieve->end_slot) {
        return host;
    }
    for (; host < end; host += BLOCK_HOSTS - host % BLOCK_HOSTS) {
        if (sieve->block != host / BLOCK_HOSTS) {
            sieve->block = host / BLOCK_HOSTS;
            sieve->open_hosts = open_hosts(sieve);
        }
        guint ahead = sieve->open_hosts >> host % BLOCK_HOSTS;
        if (ahead) {
            return MIN(host + __builtin_ctz(ahead), end);
        }
    }
    return end;
}
