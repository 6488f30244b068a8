/* A thread that does one thing again and again, and can be stopped while it waits. */
#pragma once

#include <glib.h>

#define NO_MORE_TICKS (-1)

typedef struct Ticker Ticker;

/* Returns the microseconds to wait before the next call, or NO_MORE_TICKS. */
typedef gint64 (*Tick)(void *context);

Ticker *ticker_start(const char *name, gint64 first_wait_us, Tick tick, void *context);

/* Waits for a tick that has begun, and frees the ticker, which may be NULL. */
void ticker_stop(Ticker *ticker);
