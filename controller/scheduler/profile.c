#include "controller/scheduler/profile.h"

#include <string.h>

#include "models/compare.h"

#define INITIAL_CAPACITY 8

void profile_reset(Profile *profile, Amount total)
{
    if (!profile->steps) {
        profile->capacity = INITIAL_CAPACITY;
        profile->steps = g_new(Step, profile->capacity);
    }
    profile->steps[0] = (Step){-TIME_NEVER, total};
    profile->count = 1;
}

void profile_clear(Profile *profile)
{
    g_free(profile->steps);
    *profile = (Profile){0};
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const Step *)a)->time, ((const Step *)b)->time);
}

void profile_from_changes(Profile *profile, Step *changes, int count)
{
    profile_reset(profile, (Amount){0, 0});
    if (count == 0) {
        return;
    }
    profile->capacity = MAX(profile->capacity, count + 1);
    profile->steps = g_renew(Step, profile->steps, profile->capacity);
    qsort(changes, count, sizeof *changes, compare_times);
    for (const Step *change = changes; change < changes + count; change++) {
        Step *last = &profile->steps[profile->count - 1];
        Step sum = {
            change->time,
            {last->free.units + change->free.units, last->free.memory + change->free.memory}};
        profile->count += change->time != last->time;
        profile->steps[profile->count - 1] = sum;
    }
}

int profile_find(const Profile *profile, Time time)
{
    const Step *step = profile->steps;
    for (int count = profile->count; count > 1;) {
        int half = count / 2;
        step = step[half].time <= time ? step + half : step;
        count -= half;
    }
    return (int)(step - profile->steps);
}

Amount profile_at(const Profile *profile, Time time)
{
    return profile->steps[profile_find(profile, time)].free;
}

/* The index of a step that begins exactly at `time`. */
static int split(Profile *profile, Time time)
{
    int index = profile_find(profile, time);
    if (profile->steps[index].time == time) {
        return index;
    }
    if (profile->count == profile->capacity) {
        profile->capacity *= 2;
        profile->steps = g_renew(Step, profile->steps, profile->capacity);
    }
    Step *step = &profile->steps[index];
    memmove(step + 1, step, (profile->count++ - index) * sizeof *step);
    step[1].time = time;
    return index + 1;
}

static void join_if_level(Profile *profile, int index)
{
    Step *step = &profile->steps[index];
    if (index > 0 && step->free.units == step[-1].free.units &&
        step->free.memory == step[-1].free.memory) {
        memmove(step, step + 1, (--profile->count - index) * sizeof *step);
    }
}

void profile_take(Profile *profile, Time from, Time to, Amount amount)
{
    if (from >= to) {
        return;
    }
    int first = split(profile, from);
    int end = split(profile, to);
    for (Step *step = profile->steps + first; step < profile->steps + end; step++) {
        step->free.units -= amount.units;
        step->free.memory -= amount.memory;
    }
    join_if_level(profile, end);
    join_if_level(profile, first);
}

void profile_forget(Profile *profile, Time now)
{
    int current = profile_find(profile, now);
    if (current > 0) {
        profile->count -= current;
        memmove(profile->steps, profile->steps + current, profile->count * sizeof(Step));
        profile->steps[0].time = -TIME_NEVER;
    }
}

Amount profile_least(const Profile *profile, Time time)
{
    Amount least = {G_MAXINT, G_MAXINT};
    for (int i = profile_find(profile, time); i < profile->count; i++) {
        least.units = MIN(least.units, profile->steps[i].free.units);
        least.memory = MIN(least.memory, profile->steps[i].free.memory);
    }
    return least;
}

int profile_room(const Profile *profile, Time from, Time to, Amount each, int limit)
{
    const Step *end = profile->steps + profile->count;
    const Step *step = profile->steps + profile_find(profile, from);
    Amount least = step->free;
    for (; step < end && step->time < to; step++) {
        if (!amount_covers(step->free, each)) {
            return 0;
        }
        least.units = MIN(least.units, step->free.units);
        least.memory = MIN(least.memory, step->free.memory);
    }
    if (limit > 1 && each.units > 0) {
        limit = MIN(limit, least.units / each.units);
    }
    if (limit > 1 && each.memory > 0) {
        limit = MIN(limit, least.memory / each.memory);
    }
    return limit;
}

bool profile_next_starts(const Profile *profile, Amount need, Time duration_s, Starts *starts)
{
    const Step *end = profile->steps + profile->count;
    const Step *step = profile->steps + profile_find(profile, starts->first);
    Time latest_end = starts->last + duration_s;
    for (Time first = starts->first; first <= starts->last; first = step->time) {
        while (step < end && step->time < latest_end && amount_covers(step->free, need)) {
            step++;
        }
        Time free_until = step < end ? MIN(step->time, latest_end) : latest_end;
        if (free_until - first >= duration_s) {
            *starts = (Starts){first, free_until - duration_s};
            return true;
        }
        while (step < end && step->time <= starts->last && !amount_covers(step->free, need)) {
            step++;
        }
        if (step == end) {
            break;
        }
    }
    return false;
}
