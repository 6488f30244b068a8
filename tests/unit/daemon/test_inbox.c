#include <poll.h>

#include "controller/daemon/inbox.h"

#define CHUNK_BYTES (1024 * 1024)
#define CHUNK_COUNT 50

static void *flood(void *inbox)
{
    const DriverSink *sink = inbox_sink(inbox);
    g_autofree char *bytes = g_malloc0(CHUNK_BYTES);
    for (int i = 0; i < CHUNK_COUNT; i++) {
        sink->output(sink->context,
                     &(OutputChunk){.offset = i, .bytes = bytes, .size = CHUNK_BYTES});
    }
    sink->event(sink->context, &(Event){.kind = EVENT_ATTEMPT_EXITED, .message = "bad \xff"});
    return NULL;
}

static void test_a_flood_waits_and_nothing_is_lost(void)
{
    Inbox *inbox = inbox_new();
    GThread *driver = g_thread_new("driver", flood, inbox);
    int received = 0;
    for (bool exited = false; !exited;) {
        poll(&(struct pollfd){.fd = inbox_socket(inbox), .events = POLLIN}, 1, -1);
        g_usleep(100 * G_TIME_SPAN_MILLISECOND);
        g_auto(Mail) mail = inbox_take(inbox);
        g_assert_cmpuint(mail.chunks->len, <=, INBOX_OUTPUT_LIMIT_BYTES / CHUNK_BYTES);
        for (guint i = 0; i < mail.chunks->len; i++, received++) {
            g_assert_cmpint(g_array_index(mail.chunks, OutputChunk, i).offset, ==, received);
        }
        exited = mail.events->len > 0;
        if (exited) {
            g_assert_cmpstr(g_array_index(mail.events, Event, 0).message, ==, "bad \uFFFD");
        }
    }
    g_assert_cmpint(received, ==, CHUNK_COUNT);
    g_thread_join(driver);
    inbox_free(inbox);
}

static void test_closing_lets_a_driver_go(void)
{
    Inbox *inbox = inbox_new();
    GThread *driver = g_thread_new("driver", flood, inbox);
    g_usleep(100 * G_TIME_SPAN_MILLISECOND);
    inbox_close(inbox);
    g_thread_join(driver);
    g_auto(Mail) mail = inbox_take(inbox);
    g_assert_cmpuint(mail.chunks->len, <, CHUNK_COUNT);
    inbox_free(inbox);
}

static void test_large_inventories_are_taken_a_few_at_a_time(void)
{
    Inbox *inbox = inbox_new();
    const DriverSink *sink = inbox_sink(inbox);
    Inventory *inventory = inventory_new(0);
    for (int i = 0; i < INBOX_TAKEN_DOMAINS / 2; i++) {
        g_array_append_vals(inventory->domains, &(DomainReport){0}, 1);
    }
    for (int host = 0; host < 5; host++) {
        sink->event(sink->context, &(Event){EVENT_INVENTORY, .host = host, .inventory = inventory});
    }
    inventory_unref(inventory);
    int next = 0;
    while (poll(&(struct pollfd){.fd = inbox_socket(inbox), .events = POLLIN}, 1, 0) > 0) {
        g_auto(Mail) mail = inbox_take(inbox);
        g_assert_cmpint((int)mail.events->len, ==, MIN(2, 5 - next));
        for (guint i = 0; i < mail.events->len; i++) {
            g_assert_cmpint(g_array_index(mail.events, Event, i).host, ==, next++);
        }
    }
    g_assert_cmpint(next, ==, 5);
    inbox_free(inbox);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/inbox/flood", test_a_flood_waits_and_nothing_is_lost);
    g_test_add_func("/inbox/close", test_closing_lets_a_driver_go);
    g_test_add_func("/inbox/inventories", test_large_inventories_are_taken_a_few_at_a_time);
    return g_test_run();
}
