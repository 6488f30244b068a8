/* Energy, carbon and money that add up: the content of the ledger and of every report. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "models/inventory.h"

typedef struct {
    int64_t it_energy_j;
    int64_t energy_j;   /* of the facility: IT, cooling and electrical losses */
    int64_t measured_j; /* of it_energy_j; the rest is modelled or simulated */
    int64_t network_j;  /* of energy_j: what the wide-area network used for jobs' files */
    int64_t onsite_j;   /* of energy_j: what the site generated itself */
    double carbon_g;
    double water_l; /* used by cooling */
    double revenue;
    double energy_cost;
    double carbon_tax;
    double operating_cost;
    double sales_tax;
    double corporation_tax; /* negative on a loss, which offsets gains in the same total */
    double carbon_saved_g;  /* against the baseline; may be negative */
    double cost_saved;      /* likewise: electricity, carbon tax and operating cost */
    double core_s;          /* that jobs and VMs held */
    double embodied_g;      /* their share of making the hosts; not part of carbon_g */
} Figures;

typedef enum {
    SOURCE_MODELLED,  /* a real host, through its power curve */
    SOURCE_SIMULATED, /* a simulated host */
} EnergySource;

#define OWNER_IDLE 0

typedef enum {
    OWNER_KIND_IDLE,
    OWNER_KIND_JOB,
    OWNER_KIND_VM,
    OWNER_KIND_MIGRATION,
} OwnerKind;

extern const char *const owner_kind_names[];

/* The part of a job's baseline run that a saving was measured against. */
typedef struct {
    int from_s; /* of its work */
    int to_s;
    double core_s;
} BaselinePart;

/* All that the savings of a stored part of the ledger were measured against. */
typedef struct {
    BaselinePart run;
    double transfer_carbon_g; /* the baseline's, for the job's files */
    double transfer_cost;     /* of their energy and carbon tax */
    double operating_saved;
} Comparison;

/* What one owner used on one host over [start, end), which lies within one hour of UTC. */
typedef struct {
    int host;
    OwnerKind owner;
    int64_t job_id; /* OWNER_IDLE unless a job is the owner */
    Uuid vm;        /* of a VM or a migration; otherwise empty */
    int migration;  /* its id, or 0 */
    Time start;
    Time end;
    EnergySource source;
    bool synthetic;         /* priced with a made-up signal */
    bool estimated;         /* priced with a signal that had no data for some of the time */
    double operating_saved; /* the part of cost_saved that does not follow energy */
    BaselinePart baseline;
    Figures figures;
} LedgerEntry;

void figures_add(Figures *sum, const Figures *part);
void figures_subtract(Figures *sum, const Figures *part);

/* Revenue less the five costs. Corporation tax is due only if `total`, the sum that these figures
 * are part of, shows a gain; that way a report's rows add up to its total. */
double figures_profit(const Figures *figures, const Figures *total);

#define NAMED_FIGURE_COUNT 15

typedef struct {
    struct {
        const char *name;
        double value;
    } members[NAMED_FIGURE_COUNT];
} NamedFigures;

/* The figures under their names in reports, in kWh and kg, with the profit. */
NamedFigures figures_named(const Figures *figures, const Figures *total);
json_t *figures_to_json(const Figures *figures, const Figures *total);
