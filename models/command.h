/* What the core asks of the world. Each is safe to repeat. */
#pragma once

#include "models/job.h"
#include "models/records.h"

typedef enum {
    COMMAND_START,   /* job: make its attempt run, or adopt it */
    COMMAND_STOP,    /* job: remove all of its attempt from its hosts */
    COMMAND_REPLAN,  /* replan: pass it to replan_run on any thread, then EVENT_PLAN_READY */
    COMMAND_BALANCE, /* round: pass it to round_run on any thread, then EVENT_ROUND_READY */
    /* See Driver for these: */
    COMMAND_SAVE,     /* job */
    COMMAND_RESUME,   /* job */
    COMMAND_MOVE,     /* job */
    COMMAND_THROTTLE, /* job */
    COMMAND_RECALL,   /* vms */
    COMMAND_MIGRATE,  /* migration */
    COMMAND_ABORT,    /* migration */
    COMMAND_PURGE,    /* migration */
    COMMAND_SLEEP,    /* host */
    COMMAND_WAKE,     /* host */
} CommandKind;

typedef struct {
    CommandKind kind;
    const Job *job;
    struct Replan *replan;
    struct Round *round;
    const Migration *migration;
    const GPtrArray *vms; /* const VmRecord * */
    int host;
} Command;
