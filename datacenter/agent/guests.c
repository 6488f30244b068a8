#include "datacenter/agent/guests.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STAT_BYTES 1024
#define PATH_BYTES 64
#define STARTING_S 5
#define NEW_PID_LIMIT 200
#define LISTING_PERIOD_S 10

/* A process may become QEMU some time after it appears, so it is looked at again after a multiple
 * of its age: soon while it is new or has run no program of its own, and seldom after that. */
#define SOON_AGES 0.25
#define SELDOM_AGES 10

/* The numbers of the fields of /proc/PID/stat, as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_FLAGS = 9,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS = 15,
    STAT_THREADS = 20,
    STAT_START_TICKS = 22,
    STAT_EXIT_SIGNAL = 38, /* negative for a thread */
};
#define FORKED_ONLY_FLAG 0x00000040
#define KERNEL_THREAD_FLAG 0x00200000

typedef struct {
    bool named_qemu;
    int64_t fields[STAT_EXIT_SIGNAL + 1];
} Stat;

typedef struct {
    double check_s;   /* when to look at it next */
    unsigned listing; /* the last that saw it */
} Sighting;

/* False once the process has ended. */
static bool read_stat(int file, Stat *stat)
{
    char text[STAT_BYTES];
    char *next = kernel_reread(file, text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!next || g_str_has_prefix(next, ") Z")) {
        return false;
    }
    stat->named_qemu = strstr(text, " (qemu") || strstr(text, " (kvm)");
    next += strlen(") S");
    for (int field = STAT_STATE + 1; field <= STAT_EXIT_SIGNAL; field++) {
        stat->fields[field] = strtoll(next, &next, 10);
    }
    return true;
}

static int open_stat(pid_t pid)
{
    char path[PATH_BYTES];
    g_snprintf(path, sizeof path, "/proc/%d/stat", pid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool stat_of(pid_t pid, Stat *stat)
{
    int file = open_stat(pid);
    if (file < 0) {
        return false;
    }
    bool alive = read_stat(file, stat);
    close(file);
    return alive;
}

int64_t process_start_ticks(pid_t pid)
{
    Stat stat;
    return stat_of(pid, &stat) ? stat.fields[STAT_START_TICKS] : -1;
}

static double cpu_s_of(const Stat *stat)
{
    return ticks_to_s((double)(stat->fields[STAT_USER_TICKS] + stat->fields[STAT_SYSTEM_TICKS]));
}

GArray *guest_threads(pid_t pid)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(GuestThread));
    g_autofree char *tasks = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) directory = g_dir_open(tasks, 0, NULL);
    for (const char *id; directory && (id = g_dir_read_name(directory));) {
        g_autofree char *file = g_build_filename(id, "comm", NULL);
        g_autofree char *name = kernel_text(tasks, file);
        GuestThread thread = {(pid_t)strtol(id, NULL, 10), name && g_str_has_prefix(name, "CPU "),
                              .cpus = {{0}}};
        if (sched_getaffinity(thread.id, sizeof thread.cpus, &thread.cpus) == 0) {
            g_array_append_val(threads, thread);
        }
    }
    return threads;
}

static bool is_emulator(const char *program)
{
    g_autofree char *name = g_path_get_basename(program);
    return g_str_has_prefix(name, "qemu-system-") || strcmp(name, "qemu-kvm") == 0 ||
           strcmp(name, "kvm") == 0;
}

static bool read_command(Guest *guest)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", guest->pid);
    g_autofree char *words = NULL;
    gsize size;
    if (!g_file_get_contents(path, &words, &size, NULL) || !is_emulator(words)) {
        return false;
    }
    const char *option = "";
    for (const char *word = words; word < words + size; option = word, word += strlen(word) + 1) {
        if (strcmp(option, "-uuid") == 0 && !guest->uuid && g_uuid_string_is_valid(word)) {
            guest->uuid = g_ascii_strdown(word, -1);
        } else if (strcmp(option, "-smp") == 0) {
            long count =
                strtol(word + (g_str_has_prefix(word, "cpus=") ? strlen("cpus=") : 0), NULL, 10);
            guest->vcpus = (int)CLAMP(count, 1, CPU_SETSIZE);
        }
    }
    return true;
}

/* Returns when to look at the process again, or NAN if there is none. CPU time from before the
 * `first` look is not counted. */
static double examine(Guests *guests, pid_t pid, double now_s, bool first)
{
    Stat stat;
    if (!stat_of(pid, &stat) || stat.fields[STAT_EXIT_SIGNAL] < 0) {
        return NAN;
    }
    Guest guest = {.pid = pid, .start_ticks = stat.fields[STAT_START_TICKS], .vcpus = 1};
    if (stat.named_qemu && read_command(&guest)) {
        guest.stat_file = open_stat(pid);
        guest.cpu_s = first ? cpu_s_of(&stat) : 0;
        g_array_append_val(guests->list, guest);
        return INFINITY;
    }
    double age_s = now_s - ticks_to_s((double)guest.start_ticks);
    if (stat.fields[STAT_FLAGS] & KERNEL_THREAD_FLAG) {
        return INFINITY;
    }
    bool unsettled = age_s < STARTING_S || stat.fields[STAT_FLAGS] & FORKED_ONLY_FLAG;
    return now_s + age_s * (unsettled ? SOON_AGES : SELDOM_AGES);
}

static Sighting *sight(Guests *guests, pid_t pid)
{
    Sighting *sighting = g_hash_table_lookup(guests->others, GINT_TO_POINTER(pid));
    if (!sighting) {
        sighting = g_new0(Sighting, 1);
        g_hash_table_insert(guests->others, GINT_TO_POINTER(pid), sighting);
    }
    sighting->listing = guests->listings;
    return sighting;
}

/* Listing /proc would be the dearest part of a sample, so between listings only the pids that have
 * been issued meanwhile are looked at. */
static void find_processes(Guests *guests, double now_s)
{
    g_autofree char *load = kernel_text("/proc", "loadavg");
    const char *last = load ? strrchr(load, ' ') : NULL;
    pid_t before = guests->newest_pid;
    guests->newest_pid = last ? (pid_t)strtol(last, NULL, 10) : 0;
    int issued = guests->newest_pid - before;
    if (last && issued >= 0 && issued <= NEW_PID_LIMIT && now_s < guests->list_at_s) {
        for (pid_t pid = before + 1; pid <= guests->newest_pid; pid++) {
            sight(guests, pid);
        }
        return;
    }
    guests->listings++;
    guests->list_at_s = now_s + LISTING_PERIOD_S;
    g_autoptr(GDir) directory = g_dir_open("/proc", 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (g_ascii_isdigit(*name)) {
            sight(guests, (pid_t)strtol(name, NULL, 10));
        }
    }
}

static void scan(Guests *guests, double now_s)
{
    bool first = guests->listings == 0;
    find_processes(guests, now_s);
    GHashTableIter sightings;
    g_hash_table_iter_init(&sightings, guests->others);
    for (void *pid, *value; g_hash_table_iter_next(&sightings, &pid, &value);) {
        Sighting *sighting = value;
        if (sighting->check_s <= now_s) {
            sighting->check_s = examine(guests, GPOINTER_TO_INT(pid), now_s, first);
        }
        if (isnan(sighting->check_s) || sighting->listing != guests->listings) {
            g_hash_table_iter_remove(&sightings);
        }
    }
}

/* True if the number of its vCPU threads changed. */
static bool recount(Guest *guest, int thread_count)
{
    guest->thread_count = thread_count;
    g_autoptr(GArray) threads = guest_threads(guest->pid);
    int before = guest->vcpu_threads;
    guest->vcpu_threads = 0;
    for (guint i = 0; i < threads->len; i++) {
        guest->vcpu_threads += g_array_index(threads, GuestThread, i).is_vcpu;
    }
    guest->vcpus = MAX(guest->vcpus, guest->vcpu_threads);
    return guest->vcpu_threads != before;
}

static void add_usage(Guest *guest, const Stat *stat, const Cpus *cpus, HostReading *sample)
{
    double cpu_s = fmax(cpu_s_of(stat) - guest->cpu_s, 0);
    guest->cpu_s = cpu_s_of(stat);
    cpu_set_t allowed = cpus->online;
    sched_getaffinity(guest->pid, sizeof allowed, &allowed);
    if (guest->uuid) {
        host_reading_add_domain(sample, guest->uuid, cpu_s, cpus_frequency_ghz(cpus, &allowed, 0));
    }
}

bool guests_sample(Guests *guests, const Cpus *cpus, double now_s, HostReading *sample)
{
    guint known = guests->list->len;
    scan(guests, now_s);
    bool changed = guests->list->len != known;
    for (guint i = guests->list->len; i-- > 0;) {
        Guest *guest = &g_array_index(guests->list, Guest, i);
        Stat stat;
        if (!read_stat(guest->stat_file, &stat)) {
            g_hash_table_remove(guests->others, GINT_TO_POINTER(guest->pid));
            g_array_remove_index(guests->list, i);
            changed = true;
            continue;
        }
        add_usage(guest, &stat, cpus, sample);
        /* A thread is named a moment after it appears. */
        bool starting = now_s - ticks_to_s((double)guest->start_ticks) < STARTING_S;
        if (starting || stat.fields[STAT_THREADS] != guest->thread_count) {
            changed |= recount(guest, (int)stat.fields[STAT_THREADS]);
        }
    }
    return changed;
}

static void guest_clear(void *data)
{
    Guest *guest = data;
    close(guest->stat_file);
    g_free(guest->uuid);
}

Guests *guests_new(void)
{
    Guests *guests = g_new0(Guests, 1);
    guests->list = g_array_new(FALSE, FALSE, sizeof(Guest));
    g_array_set_clear_func(guests->list, guest_clear);
    guests->others = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return guests;
}

void guests_free(Guests *guests)
{
    g_array_unref(guests->list);
    g_hash_table_unref(guests->others);
    g_free(guests);
}
