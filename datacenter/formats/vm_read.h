/* The readers behind vm_files_load. */
#pragma once

#include "datacenter/formats/stamp.h"
#include "models/vm_workload.h"

/* Traces are sampled at this step, and so is a usage table of one row. */
#define TRACE_STEP_S 300

#define MHZ_PER_GHZ 1e3
#define KIB_PER_GIB 1048576.0

/* The entry `workload.vms`. */
typedef struct {
    char *file;
    char *usage;
    Time start; /* of the first sample; TIME_NEVER leaves times as they are */
    StampSettings stamps;
    double cpu_ghz; /* of the VMs of a PlanetLab trace that no `file` describes */
    double memory_gib;
} VmSettings;

/* Appends the VMs of a table with a row for each. */
bool vm_table_read(CsvTable *table, const Fleet *fleet, const Network *network,
                   VmWorkload *workload, GError **error);

/* Reads a table with the column `time` and a column for each of the workload's VMs. */
bool vm_usage_read(CsvTable *table, const VmSettings *settings, VmWorkload *workload,
                   GError **error);

/* As csv_table_read, for a table that may also be a Bitbrains trace. */
CsvTable *vm_trace_open_table(const char *path, const char *key_column, GError **error);

/* Whether the table is in one of the layouts of the Bitbrains traces. */
bool vm_trace_is_bitbrains(const CsvTable *table);

/* Read the usage of the workload's VMs; if it has none yet, the traces say which there are. */
bool vm_trace_read_table(CsvTable *table, VmWorkload *workload, GError **error);
bool vm_trace_read_directory(const VmSettings *settings, VmWorkload *workload, GError **error);
