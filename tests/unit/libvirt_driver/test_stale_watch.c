#include <dlfcn.h>
#include <glib.h>

static gboolean quit(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

/* As libvirt's client does it, which finds the two functions through the dynamic linker. */
static void test_a_watch_ends_with_a_loop_that_another_call_ends(void)
{
    guint (*attach)(GSource *, GMainContext *) = dlsym(RTLD_DEFAULT, "g_source_attach");
    void (*run)(GMainLoop *) = dlsym(RTLD_DEFAULT, "g_main_loop_run");
    g_autoptr(GMainContext) context = g_main_context_new();
    g_autoptr(GMainLoop) loop = g_main_loop_new(context, FALSE);
    g_autoptr(GSource) bystander = g_timeout_source_new(G_MAXINT);
    g_autoptr(GSource) other_call = g_idle_source_new();
    g_autoptr(GSource) watch = g_timeout_source_new(G_MAXINT);
    g_source_set_callback(other_call, quit, loop, NULL);
    attach(bystander, context);
    attach(other_call, context);
    attach(watch, context);
    run(loop);
    g_assert_true(g_source_is_destroyed(watch));
    g_assert_false(g_source_is_destroyed(bystander));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stale-watch/ends", test_a_watch_ends_with_a_loop_that_another_call_ends);
    return g_test_run();
}
