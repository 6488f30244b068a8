/* A queue between threads in which the kinds of item take turns. Each kind keeps its order, and may
 * occupy only so many takers at once, so that a flood of one leaves takers for the others. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct FairQueue FairQueue;

FairQueue *fair_queue_new(int takers_per_kind);
void fair_queue_free(FairQueue *queue);

/* Kinds are compared by address, and are remembered for good. */
void fair_queue_push(FairQueue *queue, const void *kind, void *item);

/* Waits until there is something to take, and says how much of it. 0 once closed and empty. */
size_t fair_queue_await(FairQueue *queue);

/* Waits likewise, and takes up to `limit` items of one kind. The taker counts as occupied with that
 * kind until it calls fair_queue_finish. */
size_t fair_queue_take(FairQueue *queue, void **items, size_t limit, const void **kind);
void fair_queue_finish(FairQueue *queue, const void *kind);

/* Nothing may be pushed after this. */
void fair_queue_close(FairQueue *queue);
