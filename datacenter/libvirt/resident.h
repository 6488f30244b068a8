/* One domain during its stay on one host, as the census knows it. */
#pragma once

#include "datacenter/libvirt/cpu_need.h"
#include "models/inventory.h"

typedef struct {
    const char *installation;
    double top_ghz;
    bool shares_storage; /* so a move may need no copy of the disks */
} ResidentHome;

typedef struct {
    DomainReport report;
    CpuNeed *new_cpu_need; /* set when it has been described; the caller may take it */
    unsigned int run_id;   /* libvirt's, which is new each time that QEMU is started */
    gint64 described_us;
    double cpu_time_s; /* NAN if unknown */
    gint64 read_us;
} Resident;

Resident *resident_new(Uuid uuid);
void resident_free(Resident *resident);

/* Takes in statistics that were read at `read_us`. False if the domain could not be described. */
bool resident_observe(Resident *resident, const ResidentHome *home,
                      const virDomainStatsRecord *record, gint64 read_us);

/* A copy, for an Inventory. */
DomainReport resident_report(const Resident *resident);
