#include "datacenter/agent/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    uint64_t event;
    size_t member;
} events[] = {
    {PERF_COUNT_HW_CPU_CYCLES, offsetof(HostReading, cycles)},
    {PERF_COUNT_HW_INSTRUCTIONS, offsetof(HostReading, instructions)},
    {PERF_COUNT_HW_CACHE_MISSES, offsetof(HostReading, cache_misses)},
};
#define EVENT_COUNT G_N_ELEMENTS(events)

/* What the kernel gives for a group of events. */
typedef struct {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t values[EVENT_COUNT];
} Totals;

typedef struct {
    int files[EVENT_COUNT]; /* the first leads the group */
    Totals totals;
} Group;

struct Counters {
    GArray *groups; /* one for each CPU, or none */
    int error;      /* why there are none, as errno */
};

static void group_close(void *data)
{
    const Group *group = data;
    for (size_t i = 0; i < EVENT_COUNT; i++) {
        if (group->files[i] >= 0) {
            close(group->files[i]);
        }
    }
}

Counters *counters_new(const cpu_set_t *online, uint32_t type)
{
    Counters *counters = g_new0(Counters, 1);
    counters->groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_array_set_clear_func(counters->groups, group_close);
    for (int cpu = cpu_set_next(online, 0); cpu < CPU_SETSIZE && !counters->error;
         cpu = cpu_set_next(online, cpu + 1)) {
        Group group = {.files = {-1}};
        for (size_t i = 0; i < EVENT_COUNT; i++) {
            struct perf_event_attr event = {
                .type = type,
                .size = sizeof event,
                .config = events[i].event,
                .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
                               PERF_FORMAT_TOTAL_TIME_RUNNING,
            };
            group.files[i] = (int)syscall(SYS_perf_event_open, &event, -1, cpu, group.files[0],
                                          PERF_FLAG_FD_CLOEXEC);
            counters->error = group.files[i] < 0 ? errno : counters->error;
        }
        g_array_append_val(counters->groups, group);
    }
    if (counters->error) {
        g_array_set_size(counters->groups, 0);
    }
    return counters;
}

void counters_free(Counters *counters)
{
    g_array_unref(counters->groups);
    g_free(counters);
}

void counters_sample(Counters *counters, HostReading *reading)
{
    double sums[EVENT_COUNT] = {0};
    for (guint cpu = 0; cpu < counters->groups->len; cpu++) {
        Group *group = &g_array_index(counters->groups, Group, cpu);
        Totals before = group->totals;
        const Totals *now = &group->totals;
        bool counted = read(group->files[0], &group->totals, sizeof before) == sizeof before &&
                       now->running_ns > before.running_ns;
        /* The hardware's counters are shared out in turns, with guests among others. */
        double scale = counted ? (double)(now->enabled_ns - before.enabled_ns) /
                                     (double)(now->running_ns - before.running_ns)
                               : NAN;
        for (size_t i = 0; i < EVENT_COUNT; i++) {
            sums[i] += scale * (double)(now->values[i] - before.values[i]);
        }
    }
    for (size_t i = 0; i < EVENT_COUNT; i++) {
        G_STRUCT_MEMBER(double, reading, events[i].member) =
            counters->groups->len > 0 ? round(sums[i]) : NAN;
    }
}

void counters_describe(const Counters *counters, HostReport *report)
{
    if (counters->groups->len > 0) {
        host_report_add_ability(report, ABILITY_COUNTERS, ABILITY_WORKS,
                                "cycles, instructions, cache misses", NULL);
    } else if (counters->error == EACCES || counters->error == EPERM) {
        host_report_add_ability(report, ABILITY_COUNTERS, ABILITY_BROKEN, NULL,
                                "run the agent as root, or with CAP_PERFMON");
    } else {
        host_report_add_ability(report, ABILITY_COUNTERS, ABILITY_ABSENT, NULL,
                                "the kernel offers none; the power model does without them");
    }
}
