/* The kernel's small files, CPU sets and clock. */
#pragma once

#include <sched.h>
#include <stdint.h>

#include "models/error.h"

#define KHZ_PER_GHZ 1e6
#define MICRO 1e-6

/* Without the space around it; NULL if it cannot be read. */
char *kernel_text(const char *directory, const char *name);

/* -1 if it cannot be read. */
int64_t kernel_number(const char *directory, const char *name);

bool kernel_write(const char *path, int64_t value, GError **error);

/* Reads an open file afresh into `text`. False if it fails or is empty. */
bool kernel_reread(int file, char *text, size_t size);

/* Seconds since boot, time spent suspended included. */
double uptime_s(void);

double ticks_to_s(double ticks);

/* Adds a list such as "0-3,8" or "0 1". `list` may be NULL. */
void cpu_set_add_list(cpu_set_t *set, const char *list);
char *cpu_set_to_list(const cpu_set_t *set);
bool cpu_set_within(const cpu_set_t *part, const cpu_set_t *whole);
bool cpu_set_overlaps(const cpu_set_t *first, const cpu_set_t *second);
cpu_set_t cpu_set_without(const cpu_set_t *set, const cpu_set_t *removed);

/* The first CPU of the set from `cpu` on, or CPU_SETSIZE. */
int cpu_set_next(const cpu_set_t *set, int cpu);
