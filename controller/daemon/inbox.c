#include "controller/daemon/inbox.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "controller/core/round.h"
#include "controller/scheduler/replan.h"

struct Inbox {
    DriverSink sink;
    GThread *owner;
    int bell;
    GMutex mutex;
    GCond emptied;
    Mail mail;
    size_t output_bytes;
    bool closed;
};

static void event_clear(void *element)
{
    Event *event = element;
    event_release(event);
    g_clear_pointer(&event->round, round_free);
    g_clear_pointer(&event->replan, replan_free);
}

static void chunk_clear(void *chunk)
{
    g_free((void *)((OutputChunk *)chunk)->bytes);
}

static Mail mail_new(void)
{
    Mail mail = {
        .events = g_array_new(FALSE, FALSE, sizeof(Event)),
        .chunks = g_array_new(FALSE, FALSE, sizeof(OutputChunk)),
    };
    g_array_set_clear_func(mail.events, event_clear);
    g_array_set_clear_func(mail.chunks, chunk_clear);
    return mail;
}

void mail_clear(Mail *mail)
{
    g_clear_pointer(&mail->events, g_array_unref);
    g_clear_pointer(&mail->chunks, g_array_unref);
}

static void deliver(Inbox *inbox, GArray *pile, const void *item)
{
    if (pile->len == 0) {
        eventfd_write(inbox->bell, 1);
    }
    g_array_append_vals(pile, item, 1);
}

static void post_event(void *context, const Event *event)
{
    Inbox *inbox = context;
    Event copy = event_keep(event);
    g_mutex_lock(&inbox->mutex);
    deliver(inbox, inbox->mail.events, &copy);
    g_mutex_unlock(&inbox->mutex);
}

static void post_output(void *context, const OutputChunk *chunk)
{
    Inbox *inbox = context;
    g_mutex_lock(&inbox->mutex);
    while (inbox->output_bytes >= INBOX_OUTPUT_LIMIT_BYTES && !inbox->closed &&
           g_thread_self() != inbox->owner) {
        g_cond_wait(&inbox->emptied, &inbox->mutex);
    }
    if (!inbox->closed && chunk->size > 0) {
        OutputChunk copy = *chunk;
        copy.bytes = g_memdup2(chunk->bytes, chunk->size);
        inbox->output_bytes += sizeof copy + copy.size;
        deliver(inbox, inbox->mail.chunks, &copy);
    }
    g_mutex_unlock(&inbox->mutex);
}

Inbox *inbox_new(void)
{
    Inbox *inbox = g_new0(Inbox, 1);
    inbox->sink = (DriverSink){post_event, post_output, .context = inbox};
    inbox->owner = g_thread_self();
    inbox->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (inbox->bell < 0) {
        g_error("out of file descriptors");
    }
    inbox->mail = mail_new();
    g_mutex_init(&inbox->mutex);
    g_cond_init(&inbox->emptied);
    return inbox;
}

void inbox_free(Inbox *inbox)
{
    mail_clear(&inbox->mail);
    g_cond_clear(&inbox->emptied);
    g_mutex_clear(&inbox->mutex);
    close(inbox->bell);
    g_free(inbox);
}

const DriverSink *inbox_sink(Inbox *inbox)
{
    return &inbox->sink;
}

int inbox_socket(const Inbox *inbox)
{
    return inbox->bell;
}

void inbox_close(Inbox *inbox)
{
    g_mutex_lock(&inbox->mutex);
    inbox->closed = true;
    g_cond_broadcast(&inbox->emptied);
    g_mutex_unlock(&inbox->mutex);
}

static guint count_takeable(const GArray *events)
{
    guint count = 0;
    for (guint domains = 0; count < events->len && domains < INBOX_TAKEN_DOMAINS; count++) {
        const Inventory *inventory = g_array_index(events, Event, count).inventory;
        domains += inventory ? inventory->domains->len : 0;
    }
    return count;
}

Mail inbox_take(Inbox *inbox)
{
    g_mutex_lock(&inbox->mutex);
    eventfd_read(inbox->bell, &(eventfd_t){0});
    Mail mail = inbox->mail;
    inbox->mail = mail_new();
    guint count = count_takeable(mail.events);
    for (guint i = count; i < mail.events->len; i++) {
        Event *event = &g_array_index(mail.events, Event, i);
        deliver(inbox, inbox->mail.events, event);
        *event = (Event){0};
    }
    g_array_set_size(mail.events, count);
    inbox->output_bytes = 0;
    g_cond_broadcast(&inbox->emptied);
    g_mutex_unlock(&inbox->mutex);
    return mail;
}
