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
