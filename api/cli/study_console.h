/* Simulations run from the command line. */
#pragma once

#include "controller/simulator/study.h"

/* Every trial reads the same files, and one warning about each is enough. */
void study_console_warn_once(void);

/* As study_run, with a progress bar on a terminal, and warnings of what the runs lacked. */
bool study_console_run(GPtrArray *trials, GError **error);
