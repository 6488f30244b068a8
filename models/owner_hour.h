/* A stored row of the ledger, as a period of its host's readings finds it and changes it. */
#pragma once

#include "models/figures.h"

typedef struct {
    OwnerKind owner;
    Uuid vm;
    int cores; /* that a job holds on the host */
    int64_t job_id;
    const char *site;
    char **domains; /* UUIDs of the job's or the VM's on this host, or NULL */
    Figures figures;
    double operating_saved;
    int64_t reported_j; /* the part of figures.it_energy_j that came from readings */
    int unreported_s;   /* the time that the rest stands for */
    int covered_s;      /* how much of that lies in the period */
    /* What to add: */
    Figures change;
    int64_t reported_change_j;
} OwnerHour;
