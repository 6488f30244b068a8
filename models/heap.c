#include "models/heap.h"

static bool precedes(const HeapNode *a, const HeapNode *b)
{
    return a->time < b->time || (a->time == b->time && a->order < b->order);
}

static void put(Heap *heap, guint position, HeapNode *node)
{
    heap->nodes[position] = node;
    node->position = position;
}

static void settle(Heap *heap, guint position, HeapNode *node)
{
    for (; position > 1 && precedes(node, heap->nodes[position / 2]); position /= 2) {
        put(heap, position, heap->nodes[position / 2]);
    }
    for (guint child = 2 * position; child <= heap->count; child = 2 * position) {
        child += child < heap->count && precedes(heap->nodes[child + 1], heap->nodes[child]);
        if (!precedes(heap->nodes[child], node)) {
            break;
        }
        put(heap, position, heap->nodes[child]);
        position = child;
    }
    put(heap, position, node);
}

void heap_set(Heap *heap, HeapNode *node, Time time)
{
    if (!node->position && heap->count + 1 >= heap->capacity) {
        heap->capacity = 2 * (heap->count + 2);
        heap->nodes = g_renew(HeapNode *, heap->nodes, heap->capacity);
    }
    node->time = time;
    settle(heap, node->position ? node->position : ++heap->count, node);
}

void heap_remove(Heap *heap, HeapNode *node)
{
    if (!node->position) {
        return;
    }
    HeapNode *last = heap->nodes[heap->count--];
    if (last != node) {
        settle(heap, node->position, last);
    }
    node->position = 0;
}

void heap_clear(Heap *heap)
{
    g_free(heap->nodes);
    *heap = (Heap){0};
}
