/* The host's QEMU processes, as /proc shows them. */
#pragma once

#include "datacenter/agent/cpus.h"

typedef struct {
    pid_t id;
    bool is_vcpu;
    cpu_set_t cpus;
} GuestThread;

typedef struct {
    pid_t pid;
    int64_t start_ticks; /* tells it from a later process with its pid */
    char *uuid;          /* NULL if it was given none */
    int vcpus;           /* at boot, or its vCPU threads if there are more */
    int vcpu_threads;
    int thread_count;
    double cpu_s;
    int stat_file;
} Guest;

typedef struct {
    GArray *list;       /* Guest */
    GHashTable *others; /* every process that has been looked at, by pid */
    unsigned listings;  /* of /proc, so far */
    double list_at_s;
    pid_t newest_pid;
} Guests;

Guests *guests_new(void);
void guests_free(Guests *guests);

/* Adds each domain's usage since the last call. True if a guest came, went or changed its vCPUs. */
bool guests_sample(Guests *guests, const Cpus *cpus, double now_s, HostReading *sample);

/* GuestThreads, the main one first. */
GArray *guest_threads(pid_t pid);

/* -1 if there is no such process. */
int64_t process_start_ticks(pid_t pid);
