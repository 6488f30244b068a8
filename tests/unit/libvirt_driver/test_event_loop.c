#include <sys/eventfd.h>
#include <unistd.h>

#include "datacenter/libvirt/library.h"

#define PATIENCE (60 * G_TIME_SPAN_SECOND)
#define HOUR_MS 3600000

static GAsyncQueue *heard;

static void hear(void *word)
{
    g_async_queue_push(heard, word);
}

static void assert_next(const char *word)
{
    g_assert_cmpstr(g_async_queue_timeout_pop(heard, PATIENCE), ==, word);
}

static void fire_once(int timer, void *word)
{
    virEventUpdateTimeout(timer, -1);
    hear(word);
}

/* Whatever was due before has been heard by then. */
static void assert_silence(void)
{
    int timer = virEventAddTimeout(5, fire_once, "silence", NULL);
    assert_next("silence");
    virEventRemoveTimeout(timer);
}

static void read_once(int watch, G_GNUC_UNUSED int fd, int events, G_GNUC_UNUSED void *word)
{
    virEventUpdateHandle(watch, 0);
    hear(events == VIR_EVENT_HANDLE_READABLE ? "readable" : "other");
}

static void test_handle(void)
{
    int fd = eventfd(1, 0);
    int watch = virEventAddHandle(fd, 0, read_once, "freed", hear);
    for (int round = 0; round < 2; round++) {
        assert_silence();
        virEventUpdateHandle(watch, VIR_EVENT_HANDLE_READABLE);
        assert_next("readable");
    }
    g_assert_cmpint(virEventRemoveHandle(watch), ==, 0);
    assert_next("freed");
    g_assert_cmpint(virEventRemoveHandle(watch), ==, -1);
    close(fd);
}

static void count_down(int timer, void *left)
{
    if (--*(int *)left == 0) {
        virEventRemoveTimeout(timer);
        hear("last");
    }
}

static void test_timers(void)
{
    int distant = virEventAddTimeout(HOUR_MS, fire_once, "brought forward", NULL);
    for (int period_ms = 0; period_ms < 2; period_ms++) {
        int left = 3;
        virEventAddTimeout(period_ms, count_down, &left, NULL);
        assert_next("last");
        assert_silence();
        g_assert_cmpint(left, ==, 0);
    }
    virEventUpdateTimeout(distant, 0);
    assert_next("brought forward");
    virEventRemoveTimeout(distant);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    heard = g_async_queue_new();
    libvirt_initialize();
    g_test_add_func("/event-loop/handle", test_handle);
    g_test_add_func("/event-loop/timers", test_timers);
    return g_test_run();
}
