/* The CPU that a running guest has been shown, which any host that takes it must provide. */
#pragma once

#include "datacenter/libvirt/library.h"

typedef struct {
    char *name; /* short, and the same for the same need */
    char *virtualization;
    char *architecture;
    char *model_xml; /* a <cpu> with model and features; NULL if the host's is passed through */
    char *host_cpu;  /* then, what tells that host's CPU from others */
} CpuNeed;

/* Of a running domain on `connection`. */
CpuNeed *cpu_need_new(virConnect *connection, xmlDoc *description, GError **error);
void cpu_need_free(CpuNeed *need);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpuNeed, cpu_need_free)

/* Fails with ERROR_CONFLICT if the host cannot provide it, and otherwise if that is unknown. */
bool cpu_need_check(const CpuNeed *need, virConnect *connection, GError **error);
