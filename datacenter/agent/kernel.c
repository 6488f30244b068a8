#include "datacenter/agent/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NANO 1e-9

char *kernel_text(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

int64_t kernel_number(const char *directory, const char *name)
{
    g_autofree char *text = kernel_text(directory, name);
    gint64 number;
    return text && g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &number, NULL) ? number : -1;
}

bool kernel_write(const char *path, int64_t value, GError **error)
{
    int file = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    bool written = file >= 0 && dprintf(file, "%" G_GINT64_FORMAT "\n", value) > 0;
    int cause = errno;
    if (file >= 0) {
        close(file);
    }
    return written || fail(error, ERROR_FAILED, "cannot write %s: %s", path, g_strerror(cause));
}

bool kernel_reread(int file, char *text, size_t size)
{
    ssize_t length = pread(file, text, size - 1, 0);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

double uptime_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * NANO;
}

double ticks_to_s(double ticks)
{
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

void cpu_set_add_list(cpu_set_t *set, const char *list)
{
    while (list && g_ascii_isdigit(*list)) {
        char *end;
        long first = strtol(list, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        for (long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++) {
            CPU_SET(cpu, set);
        }
        list = *end ? end + 1 : end;
    }
}

int cpu_set_next(const cpu_set_t *set, int cpu)
{
    while (cpu < CPU_SETSIZE && !CPU_ISSET(cpu, set)) {
        cpu++;
    }
    return cpu;
}

char *cpu_set_to_list(const cpu_set_t *set)
{
    GString *list = g_string_new(NULL);
    for (int cpu = cpu_set_next(set, 0); cpu < CPU_SETSIZE; cpu = cpu_set_next(set, cpu + 1)) {
        int first = cpu;
        while (CPU_ISSET(cpu + 1, set)) {
            cpu++;
        }
        g_string_append_printf(list, "%s%d", list->len ? "," : "", first);
        if (cpu > first) {
            g_string_append_printf(list, "-%d", cpu);
        }
    }
    return g_string_free(list, FALSE);
}

cpu_set_t cpu_set_without(const cpu_set_t *set, const cpu_set_t *removed)
{
    cpu_set_t rest;
    CPU_XOR(&rest, set, removed);
    CPU_AND(&rest, &rest, set);
    return rest;
}

bool cpu_set_within(const cpu_set_t *part, const cpu_set_t *whole)
{
    cpu_set_t outside = cpu_set_without(part, whole);
    return CPU_COUNT(&outside) == 0;
}

bool cpu_set_overlaps(const cpu_set_t *first, const cpu_set_t *second)
{
    cpu_set_t both;
    CPU_AND(&both, first, second);
    return CPU_COUNT(&both) > 0;
}
