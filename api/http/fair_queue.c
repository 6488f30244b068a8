#include "api/http/fair_queue.h"

#include "models/locking.h"

typedef struct {
    const void *kind;
    GQueue items;
    int takers;
    GList turn; /* its data is set while it is among the turns */
} Line;

struct FairQueue {
    int takers_per_kind;
    GMutex mutex;
    GCond changed;
    GHashTable *lines; /* by kind */
    GQueue turns;      /* the lines that can be taken from */
    bool closed;
};

FairQueue *fair_queue_new(int takers_per_kind)
{
    FairQueue *queue = g_new0(FairQueue, 1);
    queue->takers_per_kind = takers_per_kind;
    queue->lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_mutex_init(&queue->mutex);
    g_cond_init(&queue->changed);
    return queue;
}

void fair_queue_free(FairQueue *queue)
{
    g_hash_table_unref(queue->lines);
    g_cond_clear(&queue->changed);
    g_mutex_clear(&queue->mutex);
    g_free(queue);
}

/* Whether the line has been given a turn that it did not have. */
static bool offer_turn(FairQueue *queue, Line *line)
{
    if (line->turn.data || !line->items.head || line->takers == queue->takers_per_kind) {
        return false;
    }
    line->turn.data = line;
    g_queue_push_tail_link(&queue->turns, &line->turn);
    return true;
}

static void unlock_after_change(FairQueue *queue, Line *line)
{
    bool has_new_turn = offer_turn(queue, line);
    g_mutex_unlock(&queue->mutex);
    if (has_new_turn) {
        g_cond_signal(&queue->changed);
    }
}

void fair_queue_push(FairQueue *queue, const void *kind, void *item)
{
    g_mutex_lock(&queue->mutex);
    Line *line = g_hash_table_lookup(queue->lines, kind);
    if (!line) {
        line = g_new0(Line, 1);
        line->kind = kind;
        g_hash_table_insert(queue->lines, (void *)kind, line);
    }
    g_queue_push_tail(&line->items, item);
    unlock_after_change(queue, line);
}

/* What waits without a turn when the queue closes is left to the takers of its kind. */
static Line *await_turn(FairQueue *queue)
{
    while (!queue->turns.head && !queue->closed) {
        g_cond_wait(&queue->changed, &queue->mutex);
    }
    return g_queue_peek_head(&queue->turns);
}

size_t fair_queue_await(FairQueue *queue)
{
    LOCK_UNTIL_RETURN(&queue->mutex);
    const Line *line = await_turn(queue);
    return line ? line->items.length : 0;
}

size_t fair_queue_take(FairQueue *queue, void **items, size_t limit, const void **kind)
{
    g_mutex_lock(&queue->mutex);
    Line *line = await_turn(queue);
    if (!line) {
        g_mutex_unlock(&queue->mutex);
        return 0;
    }
    g_queue_pop_head_link(&queue->turns)->data = NULL;
    size_t count = MIN(limit, line->items.length);
    for (size_t i = 0; i < count; i++) {
        items[i] = g_queue_pop_head(&line->items);
    }
    *kind = line->kind;
    line->takers++;
    unlock_after_change(queue, line);
    return count;
}

void fair_queue_finish(FairQueue *queue, const void *kind)
{
    g_mutex_lock(&queue->mutex);
    Line *line = g_hash_table_lookup(queue->lines, kind);
    line->takers--;
    unlock_after_change(queue, line);
}

void fair_queue_close(FairQueue *queue)
{
    LOCK_UNTIL_RETURN(&queue->mutex);
    queue->closed = true;
    g_cond_broadcast(&queue->changed);
}
