/* A priority queue of timers. Nodes live inside their owners, so one can be removed in place. */
#pragma once

#include "models/timestamp.h"

typedef struct {
    Time time;
    int64_t order; /* breaks ties */
    void *owner;
    guint position; /* from 1; 0 while it is in no heap */
} HeapNode;

/* All zeros is an empty heap. */
typedef struct {
    HeapNode **nodes;
    guint count;
    guint capacity;
} Heap;

/* Adds the node, or moves it if it is there already. */
void heap_set(Heap *heap, HeapNode *node, Time time);

/* Does nothing if the node is in no heap. */
void heap_remove(Heap *heap, HeapNode *node);

/* TIME_NEVER if the heap is empty. */
static inline Time heap_first_time(const Heap *heap)
{
    return heap->count ? heap->nodes[1]->time : TIME_NEVER;
}

/* The owner of the first node if that is due by `now`, or NULL. The node stays. */
static inline void *heap_due(const Heap *heap, Time now)
{
    return heap_first_time(heap) <= now ? heap->nodes[1]->owner : NULL;
}

void heap_clear(Heap *heap);
