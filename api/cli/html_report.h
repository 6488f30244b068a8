/* What `--html` writes. */
#pragma once

#include "controller/simulator/study.h"

/* `runs` holds each Trial's figures, and is taken over. `notes` may have a `conclusion`,
 * `assumptions`, and the figures of the runs of a `frontier`. */
bool html_report_write(const char *path, const GPtrArray *trials, json_t *runs, const json_t *notes,
                       GError **error);
