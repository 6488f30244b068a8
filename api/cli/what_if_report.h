/* What happened, beside what cpa would have done. */
#pragma once

#include "controller/simulator/log_scenario.h"
#include "controller/simulator/study.h"

typedef struct {
    const LogInputs *inputs;
    const LogScenario *scenario;
    const GArray *delays_s;  /* double, rising */
    const GPtrArray *trials; /* what happened, then one for each delay */
} WhatIf;

/* The overrides that make the scenario one of the trials. */
char **what_if_settings(const WhatIf *what_if, guint trial);

/* Sentences. */
json_t *what_if_assumptions(const WhatIf *what_if);

json_t *what_if_report_json(const WhatIf *what_if);
void what_if_report_print(const json_t *report);
