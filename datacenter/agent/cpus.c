#include "datacenter/agent/cpus.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CPU_DIRECTORY "/sys/devices/system/cpu"
#define STAT_LINE_BYTES 256
#define NUMBER_BYTES 32

/* The columns of /proc/stat that add up to all time. Guests' time is part of the first two. */
enum {
    STAT_IDLE = 3,
    STAT_IO_WAIT = 4,
    STAT_STOLEN = 7,
    STAT_COLUMNS
};

static Cpu *cpu_at(const Cpus *cpus, int number)
{
    return &g_array_index(cpus->cpus, Cpu, number);
}

static void add_listed(cpu_set_t *set, const char *directory, const char *name)
{
    g_autofree char *list = kernel_text(directory, name);
    cpu_set_add_list(set, list);
}

static void add_policy(Cpus *cpus, int number, const char *directory)
{
    g_autofree char *path = g_build_filename(directory, "scaling_cur_freq", NULL);
    CpuPolicy policy = {.frequency_file = open(path, O_RDONLY | O_CLOEXEC)};
    if (policy.frequency_file < 0) {
        return;
    }
    policy.directory = g_strdup(directory);
    CPU_SET(number, &policy.cpus);
    add_listed(&policy.cpus, directory, "related_cpus");
    CPU_AND(&policy.cpus, &policy.cpus, &cpus->online);
    for (guint member = 0; member < cpus->cpus->len; member++) {
        if (CPU_ISSET(member, &policy.cpus)) {
            cpu_at(cpus, (int)member)->policy = (int)cpus->policies->len;
        }
    }
    g_array_append_val(cpus->policies, policy);
    if (!cpus->driver) {
        cpus->driver = kernel_text(directory, "scaling_driver");
    }
}

/* Threads of one core share its clock even where each has a policy of its own. */
static void discover(Cpus *cpus, int number)
{
    g_autofree char *directory = g_strdup_printf(CPU_DIRECTORY "/cpu%d", number);
    g_autofree char *cpufreq = g_build_filename(directory, "cpufreq", NULL);
    if (cpu_at(cpus, number)->policy < 0) {
        add_policy(cpus, number, cpufreq);
    }
    CpuGroup group = {.settable = cpu_at(cpus, number)->policy >= 0};
    CPU_SET(number, &group.cpus);
    add_listed(&group.cpus, directory, "topology/thread_siblings_list");
    CPU_AND(&group.cpus, &group.cpus, &cpus->online);
    CPU_SET(cpu_set_next(&group.cpus, 0), &group.first_threads);
    add_listed(&group.cpus, cpufreq, "related_cpus");
    add_listed(&group.cpus, cpufreq, "freqdomain_cpus");
    CPU_AND(&group.cpus, &group.cpus, &cpus->online);
    cpu_groups_add(cpus->groups, group);
}

Cpus *cpus_new(void)
{
    Cpus *cpus = g_new0(Cpus, 1);
    cpus->cpus = g_array_new(FALSE, FALSE, sizeof(Cpu));
    cpus->policies = g_array_new(FALSE, FALSE, sizeof(CpuPolicy));
    cpus->groups = g_array_new(FALSE, FALSE, sizeof(CpuGroup));
    cpus->stat_file = open("/proc/stat", O_RDONLY | O_CLOEXEC);
    add_listed(&cpus->online, CPU_DIRECTORY, "online");
    while (cpu_set_next(&cpus->online, (int)cpus->cpus->len) < CPU_SETSIZE) {
        g_array_append_vals(cpus->cpus, &(Cpu){.frequency_ghz = NAN, .policy = -1}, 1);
    }
    for (guint number = 0; number < cpus->cpus->len; number++) {
        if (CPU_ISSET(number, &cpus->online)) {
            discover(cpus, (int)number);
        }
    }
    return cpus;
}

void cpus_free(Cpus *cpus)
{
    for (guint i = 0; i < cpus->policies->len; i++) {
        CpuPolicy *policy = &g_array_index(cpus->policies, CpuPolicy, i);
        close(policy->frequency_file);
        g_free(policy->directory);
    }
    close(cpus->stat_file);
    g_array_unref(cpus->cpus);
    g_array_unref(cpus->policies);
    g_array_unref(cpus->groups);
    g_free(cpus->driver);
    g_free(cpus);
}

static double read_frequency_ghz(const Cpus *cpus, const Cpu *cpu)
{
    char text[NUMBER_BYTES];
    if (cpu->policy < 0 || cpu->busy_s == 0 ||
        !kernel_reread(g_array_index(cpus->policies, CpuPolicy, cpu->policy).frequency_file, text,
                       sizeof text)) {
        return NAN;
    }
    long khz = strtol(text, NULL, 10);
    return khz > 0 ? (double)khz / KHZ_PER_GHZ : NAN;
}

/* Returns the CPU's time since its last line. */
static double take_line(const Cpus *cpus, Cpu *cpu, char *columns)
{
    double busy_ticks = 0;
    double all_ticks = 0;
    for (int column = 0; column < STAT_COLUMNS; column++) {
        double ticks = (double)strtoull(columns, &columns, 10);
        all_ticks += ticks;
        busy_ticks +=
            column == STAT_IDLE || column == STAT_IO_WAIT || column == STAT_STOLEN ? 0 : ticks;
    }
    cpu->busy_s = ticks_to_s(fmax(busy_ticks - cpu->busy_ticks, 0));
    double all_s = fmax(ticks_to_s(all_ticks - cpu->all_ticks), cpu->busy_s);
    cpu->utilisation = all_s > 0 ? cpu->busy_s / all_s : 0;
    cpu->busy_ticks = busy_ticks;
    cpu->all_ticks = all_ticks;
    cpu->frequency_ghz = read_frequency_ghz(cpus, cpu);
    return all_s;
}

void cpus_sample(Cpus *cpus, HostReading *sample)
{
    size_t size = (cpus->cpus->len + 1) * STAT_LINE_BYTES;
    g_autofree char *text = g_malloc(size);
    if (!kernel_reread(cpus->stat_file, text, size)) {
        return;
    }
    double all_s = 0;
    sample->cpu_s = 0;
    for (char *line = strstr(text, "\ncpu"); line; line = strstr(line, "\ncpu")) {
        unsigned long number = strtoul(line + strlen("\ncpu"), &line, 10);
        if (number < cpus->cpus->len) {
            all_s += take_line(cpus, cpu_at(cpus, (int)number), line);
            sample->cpu_s += cpu_at(cpus, (int)number)->busy_s;
        }
    }
    sample->utilisation = all_s > 0 ? fmin(sample->cpu_s / all_s, 1) : 0;
    sample->frequency_ghz = cpus_frequency_ghz(cpus, &cpus->online, 0);
}

double cpus_frequency_ghz(const Cpus *cpus, const cpu_set_t *set, double min_utilisation)
{
    double weighted_ghz = 0;
    double busy_s = 0;
    for (guint number = 0; number < cpus->cpus->len; number++) {
        const Cpu *cpu = cpu_at(cpus, (int)number);
        if (CPU_ISSET(number, set) && cpu->frequency_ghz > 0 &&
            cpu->utilisation >= min_utilisation) {
            weighted_ghz += cpu->frequency_ghz * cpu->busy_s;
            busy_s += cpu->busy_s;
        }
    }
    return busy_s > 0 ? weighted_ghz / busy_s : NAN;
}

int64_t policy_step_khz(const CpuPolicy *policy, int64_t wanted_khz)
{
    g_autofree char *list = kernel_text(policy->directory, "scaling_available_frequencies");
    int64_t best_khz = INT64_MAX;
    for (char *next = list; next && g_ascii_isdigit(*next); next += strspn(next, " ")) {
        int64_t step_khz = strtoll(next, &next, 10);
        best_khz = step_khz >= wanted_khz ? MIN(best_khz, step_khz) : best_khz;
    }
    return best_khz < INT64_MAX
               ? best_khz
               : MAX(wanted_khz, kernel_number(policy->directory, "cpuinfo_min_freq"));
}

void cpus_describe(const Cpus *cpus, const char *failure, HostReport *report)
{
    if (cpus->policies->len == 0) {
        host_report_add_ability(report, ABILITY_CPUFREQ, ABILITY_ABSENT, NULL,
                                "there is no cpufreq driver; in the firmware, let the operating "
                                "system control the CPU's power");
        return;
    }
    const char *directory = g_array_index(cpus->policies, CpuPolicy, 0).directory;
    g_autofree char *detail = g_strdup_printf(
        "%s, %g to %g GHz, %u CPUs in %u groups", cpus->driver ? cpus->driver : "unnamed driver",
        (double)kernel_number(directory, "cpuinfo_min_freq") / KHZ_PER_GHZ,
        (double)kernel_number(directory, "cpuinfo_max_freq") / KHZ_PER_GHZ,
        CPU_COUNT(&cpus->online), cpus->groups->len);
    g_autofree char *limit = g_build_filename(directory, "scaling_max_freq", NULL);
    g_autofree char *hint = NULL;
    if (access(limit, W_OK) != 0) {
        hint = g_strdup("scaling_max_freq cannot be written; run the agent as root");
    } else if (failure) {
        hint = g_strdup_printf("%s; stop other frequency managers, or boot with %s", failure,
                               cpus->driver && g_str_has_prefix(cpus->driver, "amd")
                                   ? "amd_pstate=passive"
                                   : "the firmware's power control off");
    }
    host_report_add_ability(report, ABILITY_CPUFREQ, hint ? ABILITY_BROKEN : ABILITY_WORKS, detail,
                            hint);
}
