/* What `simulate` prints. */
#pragma once

#include "controller/simulator/study.h"

json_t *simulation_report_trial(const Trial *trial);

/* One object for one Trial, and a list for several. */
json_t *simulation_report_json(const GPtrArray *trials);

void simulation_report_print(const GPtrArray *trials);
