/* The core's answers to people's calls. */
#pragma once

#include "controller/core/core.h"

/* `calls` holds Call. Requests are answered before the turn's decisions, which they bear on, and
 * quotes after them, so that a quote counts the jobs that came before it. */
void answer_requests(Core *core, GArray *calls);
void answer_quotes(Core *core, GArray *calls);
