#include "controller/scheduler/openings.h"

#include "controller/scheduler/simd.h"

/* Lengths are rounded down to one of these many, two to each doubling. */
#define LENGTH_COUNT 26
#define LENGTH_UNIT_S 16

/* Sizes are rounded down to this many binary digits. Those past the limit get no bounds. */
#define CORE_DIGITS 3
#define MEMORY_DIGITS 1
#define SIZE_LIMIT 48

/* Hosts are compared this many at a time. */
#define LANES 32

/* What narrowing admits beyond twice the hosts that were in question already. */
#define FURTHER_HOSTS 12

struct OpeningsBySize {
    Amount task;
    guint64 gains_seen[LENGTH_COUNT];
    guint *changes_seen; /* by host */
    int *offsets_s;      /* by length, then host */
};

struct Openings {
    const Profile *hosts;
    int count;
    Time origin;
    guint *changes; /* by host */
    int *gainers;   /* a ring of the last `count` hosts that gained room */
    guint64 gains;
    int size_count;
    OpeningsBySize sizes[SIZE_LIMIT];
};

static Time length_s(int index)
{
    return index == 0 ? 1 : (Time)LENGTH_UNIT_S * (2 + index % 2) << index / 2;
}

static int round_down(int value, int digits)
{
    int dropped = MAX((int)g_bit_storage(value) - digits, 0);
    return value >> dropped << dropped;
}

static int offset_of(Time origin, Time time)
{
    return (int)CLAMP(time - origin, -1, G_MAXINT);
}

Openings *openings_new(const Profile *hosts, int count, Time origin)
{
    Openings *openings = g_new(Openings, 1);
    *openings = (Openings){hosts, count, origin, g_new(guint, count), .gainers = g_new(int, count)};
    for (int host = 0; host < count; host++) {
        openings->changes[host] = 1;
    }
    return openings;
}

void openings_free(Openings *openings)
{
    if (!openings) {
        return;
    }
    for (int i = 0; i < openings->size_count; i++) {
        g_free(openings->sizes[i].changes_seen);
        g_free(openings->sizes[i].offsets_s);
    }
    g_free(openings->changes);
    g_free(openings->gainers);
    g_free(openings);
}

void openings_note_change(Openings *openings, int host, bool gains_room)
{
    openings->changes[host]++;
    if (gains_room) {
        openings->gainers[openings->gains++ % openings->count] = host;
    }
}

/* One pass over the host's gaps: each is the first for all the lengths that no earlier one held. */
static void survey(const Openings *openings, OpeningsBySize *size, int host)
{
    if (size->changes_seen[host] == openings->changes[host]) {
        return;
    }
    size->changes_seen[host] = openings->changes[host];
    const Profile *profile = &openings->hosts[host];
    int *offsets_s = size->offsets_s + host;
    int length = 0;
    Time opened = openings->origin;
    for (int i = profile_find(profile, opened); i < profile->count; i++) {
        Time until = i + 1 < profile->count ? profile->steps[i + 1].time : TIME_NEVER;
        opened = amount_covers(profile->steps[i].free, size->task) ? opened : until;
        for (; length < LENGTH_COUNT && until - opened >= length_s(length); length++) {
            offsets_s[(size_t)length * openings->count] = offset_of(openings->origin, opened);
        }
    }
    for (; length < LENGTH_COUNT; length++) {
        offsets_s[(size_t)length * openings->count] = G_MAXINT;
    }
}

/* A host that has gained room is ruled out no more, until it is surveyed again. */
static int *follow_gains(const Openings *openings, OpeningsBySize *size, int length)
{
    int *offsets_s = size->offsets_s + (size_t)length * openings->count;
    guint64 unseen = openings->gains - size->gains_seen[length];
    bool has_lost_track = unseen > (guint64)openings->count;
    for (int i = 0; i < (has_lost_track ? openings->count : (int)unseen); i++) {
        int host =
            has_lost_track ? i : openings->gainers[(openings->gains - 1 - i) % openings->count];
        if (size->changes_seen[host] != openings->changes[host]) {
            offsets_s[host] = 0;
        }
    }
    size->gains_seen[length] = openings->gains;
    return offsets_s;
}

static OpeningsBySize *find_size(Openings *openings, Amount task)
{
    task = (Amount){round_down(task.units, CORE_DIGITS), round_down(task.memory, MEMORY_DIGITS)};
    OpeningsBySize *size = openings->sizes;
    for (; size < openings->sizes + openings->size_count; size++) {
        if (size->task.units == task.units && size->task.memory == task.memory) {
            return size;
        }
    }
    if (openings->size_count == SIZE_LIMIT) {
        return NULL;
    }
    openings->size_count++;
    *size = (OpeningsBySize){task, .changes_seen = g_new0(guint, openings->count),
                             .offsets_s = g_new0(int, (size_t)openings->count *LENGTH_COUNT)};
    return size;
}

HostBounds openings_bounds(Openings *openings, Amount task, Time duration_s, Time first)
{
    OpeningsBySize *size = openings && first >= openings->origin ? find_size(openings, task) : NULL;
    if (!size || duration_s < length_s(0)) {
        return (HostBounds){0};
    }
    int length = LENGTH_COUNT - 1;
    while (length_s(length) > duration_s) {
        length--;
    }
    return (HostBounds){openings, size, follow_gains(openings, size, length), openings->origin};
}

static inline int count_within(const int *offsets_s, int count, int latest_s)
{
    int within = 0;
#pragma omp simd reduction(+ : within)
    for (int i = 0; i < count; i++) {
        within += offsets_s[i] <= latest_s;
    }
    return within;
}

FOR_EACH_CPU static int first_within(const int *offsets_s, int host, int end, int latest_s)
{
    if (host < end && offsets_s[host] <= latest_s) {
        return host;
    }
    while (host + LANES <= end && count_within(offsets_s + host, LANES, latest_s) == 0) {
        host += LANES;
    }
    while (host < end && offsets_s[host] > latest_s) {
        host++;
    }
    return host;
}

int bounds_next_host(const HostBounds *bounds, int host, int end, Time latest)
{
    return bounds->size
               ? first_within(bounds->offsets_s, host, end, offset_of(bounds->origin, latest))
               : host;
}

void bounds_correct(const HostBounds *bounds, int host)
{
    if (bounds->size) {
        survey(bounds->openings, bounds->size, host);
    }
}

Time bounds_first_start(const HostBounds *bounds, Time first)
{
    if (!bounds->size) {
        return first;
    }
    int count = bounds->openings->count;
    Time least = bounds->origin + G_MAXINT;
    for (int host = 0;
         least > first && (host = bounds_next_host(bounds, host, count, least - 1)) < count;
         host++) {
        bounds_correct(bounds, host);
        least = MIN(least, bounds->origin + bounds->offsets_s[host]);
    }
    return MAX(least, first);
}

FOR_EACH_CPU static int count_hosts(const HostBounds *bounds, Time latest)
{
    return count_within(bounds->offsets_s, bounds->openings->count,
                        offset_of(bounds->origin, latest));
}

Starts bounds_narrow(const HostBounds *bounds, Starts starts)
{
    if (!bounds->size) {
        return starts;
    }
    int at_first = count_hosts(bounds, starts.first);
    int most = 2 * at_first + FURTHER_HOSTS;
    if (count_hosts(bounds, starts.last) <= most) {
        return starts;
    }
    for (Time too_few = starts.first; starts.last - too_few > 1;) {
        Time middle = too_few + (starts.last - too_few) / 2;
        int count = count_hosts(bounds, middle);
        if (count <= most && 2 * count >= at_first + most) {
            return (Starts){starts.first, middle};
        }
        *(count > most ? &starts.last : &too_few) = middle;
    }
    return starts;
}
