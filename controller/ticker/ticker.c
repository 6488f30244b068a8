#include "controller/ticker/ticker.h"

struct Ticker {
    GThread *thread;
    GAsyncQueue *stop; /* anything in it ends the thread */
    gint64 wait_us;
    Tick tick;
    void *context;
};

static void *run(void *context)
{
    Ticker *ticker = context;
    while (ticker->wait_us != NO_MORE_TICKS &&
           !g_async_queue_timeout_pop(ticker->stop, ticker->wait_us)) {
        ticker->wait_us = ticker->tick(ticker->context);
    }
    return NULL;
}

Ticker *ticker_start(const char *name, gint64 first_wait_us, Tick tick, void *context)
{
    Ticker *ticker = g_new(Ticker, 1);
    *ticker = (Ticker){
        .stop = g_async_queue_new(),
        .wait_us = first_wait_us,
        .tick = tick,
        .context = context,
    };
    ticker->thread = g_thread_new(name, run, ticker);
    return ticker;
}

void ticker_stop(Ticker *ticker)
{
    if (!ticker) {
        return;
    }
    g_async_queue_push(ticker->stop, ticker);
    g_thread_join(ticker->thread);
    g_async_queue_unref(ticker->stop);
    g_free(ticker);
}
