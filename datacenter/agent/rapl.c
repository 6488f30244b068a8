#include "datacenter/agent/rapl.h"

#include <errno.h>
#include <math.h>
#include <powercap/powercap-sysfs.h>
#include <stdlib.h>
#include <string.h>

#include "datacenter/agent/kernel.h"

#define CONTROL_TYPE "intel-rapl" /* AMD's counters are there too */
#define ZONE_LIMIT 64
#define NAME_SIZE 64
#define PACKAGE_PREFIX "package-"

/* No zone draws more. A larger step is a reset, and a gap that could hide a wrap is unknown. */
#define ZONE_POWER_LIMIT_W 2000
#define TIMING_SLACK_S 0.1
#define STUCK_S 0.9
#define MIRROR_TOLERANCE_J 10

typedef struct {
    uint32_t path[2];
    uint32_t depth;
    char name[NAME_SIZE];
    bool is_dram;
    long socket;
    bool mirrors; /* it shows the counter of an earlier die of its socket */
    int error;    /* of the last read, as errno; 0 if it worked */
    bool stuck;
    uint64_t range_uj; /* 0 while there is no baseline */
    uint64_t counter_uj;
    double moved_s;
} Zone;

struct Rapl {
    GArray *zones;
};

static Zone *zone_at(const Rapl *rapl, guint index)
{
    return &g_array_index(rapl->zones, Zone, index);
}

static bool read_name(Zone *zone)
{
    bool named = powercap_sysfs_zone_get_name(CONTROL_TYPE, zone->path, zone->depth, zone->name,
                                              NAME_SIZE) > 0;
    g_strchomp(zone->name);
    zone->is_dram = strcmp(zone->name, "dram") == 0;
    return named;
}

void rapl_discover(Rapl *rapl)
{
    if (rapl->zones->len > 0 || powercap_sysfs_control_type_exists(CONTROL_TYPE) != 0) {
        return;
    }
    for (uint32_t top = 0; top < ZONE_LIMIT; top++) {
        Zone package = {.path = {top}, .depth = 1};
        if (!read_name(&package) || !g_str_has_prefix(package.name, PACKAGE_PREFIX)) {
            continue;
        }
        package.socket = strtol(package.name + strlen(PACKAGE_PREFIX), NULL, 10);
        g_array_append_val(rapl->zones, package);
        Zone child = {.path = {top}, .depth = 2, .socket = package.socket};
        for (; read_name(&child); child.path[1]++) {
            if (child.is_dram) {
                g_array_append_val(rapl->zones, child);
            }
        }
    }
}

Rapl *rapl_new(void)
{
    Rapl *rapl = g_new(Rapl, 1);
    rapl->zones = g_array_new(FALSE, FALSE, sizeof(Zone));
    rapl_discover(rapl);
    return rapl;
}

void rapl_free(Rapl *rapl)
{
    g_array_unref(rapl->zones);
    g_free(rapl);
}

static int read_counter(const Zone *zone, uint64_t *counter_uj)
{
    return -powercap_sysfs_zone_get_energy_uj(CONTROL_TYPE, zone->path, zone->depth, counter_uj);
}

/* Some dies have counters of their own and some share one, so only the values can tell. */
static bool mirrors_a_die(const Rapl *rapl, const Zone *zone)
{
    for (const Zone *other = zone_at(rapl, 0); other < zone; other++) {
        uint64_t own_uj;
        uint64_t other_uj;
        if (other->socket != zone->socket || other->is_dram != zone->is_dram ||
            read_counter(zone, &own_uj) != 0 || read_counter(other, &other_uj) != 0) {
            continue;
        }
        double apart_uj = fabs((double)own_uj - (double)other_uj);
        if (fmin(apart_uj, (double)zone->range_uj - apart_uj) * MICRO < MIRROR_TOLERANCE_J) {
            return true;
        }
    }
    return false;
}

static double zone_joules(const Rapl *rapl, Zone *zone, double now_s)
{
    Zone before = *zone;
    zone->error = read_counter(zone, &zone->counter_uj);
    if (zone->error) {
        zone->range_uj = 0;
        return NAN;
    }
    zone->moved_s =
        before.range_uj && zone->counter_uj == before.counter_uj ? before.moved_s : now_s;
    zone->stuck = now_s - zone->moved_s >= STUCK_S;
    if (!before.range_uj) {
        zone->error = -powercap_sysfs_zone_get_max_energy_range_uj(CONTROL_TYPE, zone->path,
                                                                   zone->depth, &zone->range_uj);
        zone->mirrors = mirrors_a_die(rapl, zone);
        return NAN;
    }
    double step_uj = (double)zone->counter_uj - (double)before.counter_uj;
    double joules = (step_uj < 0 ? step_uj + (double)zone->range_uj : step_uj) * MICRO;
    double most_j = ZONE_POWER_LIMIT_W * (now_s - before.moved_s + TIMING_SLACK_S);
    bool certain = joules >= 0 && joules <= most_j && most_j < (double)zone->range_uj * MICRO;
    return certain && !zone->stuck ? joules : NAN;
}

void rapl_sample(Rapl *rapl, double now_s, HostReading *sample)
{
    bool has_dram = false;
    sample->package_j = rapl->zones->len > 0 ? 0 : NAN;
    sample->dram_j = 0;
    for (guint i = 0; i < rapl->zones->len; i++) {
        Zone *zone = zone_at(rapl, i);
        double joules = zone_joules(rapl, zone, now_s);
        has_dram |= zone->is_dram;
        *(zone->is_dram ? &sample->dram_j : &sample->package_j) += zone->mirrors ? 0 : joules;
    }
    sample->dram_j = has_dram ? sample->dram_j : NAN;
}

static const char *hint_for(const Zone *zone)
{
    if (zone->error == EACCES || zone->error == EPERM) {
        return "only root may read energy_uj; run the agent as root";
    }
    if (zone->error) {
        return "a counter under /sys/class/powercap cannot be read; see the kernel's log";
    }
    return zone->stuck && !zone->is_dram
               ? "the counter stands still, as it does in most VMs; use a BMC or a meter"
               : NULL;
}

void rapl_describe(const Rapl *rapl, HostReport *report)
{
    if (rapl->zones->len == 0) {
        host_report_add_ability(report, ABILITY_RAPL, ABILITY_ABSENT, NULL,
                                "there are no RAPL zones; on Intel or AMD hardware, run "
                                "modprobe intel_rapl_msr");
        return;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    const char *hint = NULL;
    for (guint i = 0; i < rapl->zones->len; i++) {
        const Zone *zone = zone_at(rapl, i);
        g_string_append_printf(names, "%s%s%s%s", i ? ", " : "", zone->name,
                               zone->mirrors ? " (mirror)" : "", zone->stuck ? " (still)" : "");
        hint = hint ? hint : hint_for(zone);
    }
    host_report_add_ability(report, ABILITY_RAPL, hint ? ABILITY_BROKEN : ABILITY_WORKS, names->str,
                            hint);
}

static void limit_clear(void *data)
{
    RaplLimit *limit = data;
    g_free(limit->directory);
    g_free(limit->file);
}

GArray *rapl_limits(const Rapl *rapl)
{
    GArray *limits = g_array_new(FALSE, FALSE, sizeof(RaplLimit));
    g_array_set_clear_func(limits, limit_clear);
    for (guint i = 0; i < rapl->zones->len; i++) {
        const Zone *zone = zone_at(rapl, i);
        char name[NAME_SIZE];
        for (uint32_t constraint = 0;
             !zone->is_dram && !zone->mirrors &&
             powercap_sysfs_constraint_get_name(CONTROL_TYPE, zone->path, zone->depth, constraint,
                                                name, sizeof name) > 0;
             constraint++) {
            if (strcmp(g_strchomp(name), "long_term") == 0) {
                RaplLimit limit = {
                    g_strdup_printf("/sys/class/powercap/" CONTROL_TYPE "/" CONTROL_TYPE ":%x",
                                    zone->path[0]),
                    g_strdup_printf("constraint_%u_power_limit_uw", constraint),
                };
                g_array_append_val(limits, limit);
            }
        }
    }
    return limits;
}
