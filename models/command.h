/* What the core asks of the world. Each is safe to repeat. */
#pragma once

#include "models/job.h"

typedef enum {
    COMMAND_START,  /* job: make its attempt run, or adopt it */
    COMMAND_STOP,   /* job: remove all of its attempt from its hosts */
    COMMAND_REPLAN, /* replan: pass it to replan_run on any thread, then EVENT_PLAN_READY */
} CommandKind;

typedef struct {
    CommandKind kind;
    const Job *job;
    struct Replan *replan;
} Command;
