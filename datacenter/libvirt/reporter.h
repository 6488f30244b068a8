/* The way to the sink. It can be closed while threads that would report are stuck in a call. */
#pragma once

#include "models/driver.h"

typedef struct {
    DriverSink sink;
    GRWLock lock;
    bool closed;
} Reporter;

void reporter_init(Reporter *reporter, const DriverSink *sink);
void reporter_clear(Reporter *reporter);

void reporter_event(Reporter *reporter, const Event *event);
void reporter_output(Reporter *reporter, const OutputChunk *chunk);

/* See DriverSink. False once it is closed. */
bool reporter_may_act(Reporter *reporter);

/* See FilePort. */
FileStream *reporter_open_file(Reporter *reporter, const FileTicket *ticket, GError **error);

/* Once this returns, the sink is never called again. */
void reporter_close(Reporter *reporter);

static inline Time wall_time(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}
