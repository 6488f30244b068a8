/* Where a series came from, and what a carbon series counts. */
#pragma once

#include "models/timestamp.h"

typedef enum {
    ACCOUNTING_UNSTATED,
    ACCOUNTING_AVERAGE,
    ACCOUNTING_MARGINAL,
} CarbonAccounting;

typedef enum {
    BASIS_UNSTATED,
    BASIS_LIFECYCLE,
    BASIS_DIRECT,
} CarbonBasis;

typedef struct {
    const char *service; /* a constant, such as "ENTSO-E"; NULL unless it is a service's reply */
    CarbonAccounting accounting;
    CarbonBasis basis;
    Time issued_at; /* TIME_NEVER if unstated */
} Provenance;

/* "auto" stands for unstated. */
extern const char *const carbon_accounting_names[];
extern const char *const carbon_basis_names[];

/* False if the two state different kinds, whose figures cannot be ranked against each other. */
bool provenance_is_comparable(const Provenance *first, const Provenance *second);

/* What it states of its kind, such as "marginal, direct". */
char *provenance_kind(const Provenance *provenance);
