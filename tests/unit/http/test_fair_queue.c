#include "api/http/fair_queue.h"

static const char uploads[] = "uploads";
static const char dashboards[] = "dashboards";

static void push_numbers(FairQueue *queue, const char *kind, int count)
{
    for (int number = 1; number <= count; number++) {
        fair_queue_push(queue, kind, GINT_TO_POINTER(number));
    }
}

static void assert_next(FairQueue *queue, const char *kind, int number)
{
    void *item;
    const void *taken_kind;
    g_assert_cmpuint(fair_queue_take(queue, &item, 1, &taken_kind), ==, 1);
    g_assert_cmpstr(taken_kind, ==, kind);
    g_assert_cmpint(GPOINTER_TO_INT(item), ==, number);
}

static void test_flood_leaves_takers(void)
{
    FairQueue *queue = fair_queue_new(2);
    push_numbers(queue, uploads, 3);
    push_numbers(queue, dashboards, 1);
    fair_queue_close(queue);
    assert_next(queue, uploads, 1);
    assert_next(queue, dashboards, 1);
    assert_next(queue, uploads, 2);
    g_assert_cmpuint(fair_queue_await(queue), ==, 0);
    fair_queue_finish(queue, uploads);
    assert_next(queue, uploads, 3);
    fair_queue_free(queue);
}

static void test_group_is_of_one_kind(void)
{
    FairQueue *queue = fair_queue_new(1);
    push_numbers(queue, uploads, 3);
    push_numbers(queue, dashboards, 1);
    void *items[4];
    const void *kind;
    g_assert_cmpuint(fair_queue_await(queue), ==, 3);
    g_assert_cmpuint(fair_queue_take(queue, items, G_N_ELEMENTS(items), &kind), ==, 3);
    assert_next(queue, dashboards, 1);
    fair_queue_free(queue);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fair-queue/flood-leaves-takers", test_flood_leaves_takers);
    g_test_add_func("/fair-queue/group-is-of-one-kind", test_group_is_of_one_kind);
    return g_test_run();
}
