/* Debian 12's libvirt client can crash when threads share a connection (CVE-2024-4418). A call
 * attaches a watch on the socket, which points into its stack, and runs a GLib loop. If a second
 * call ends that loop first, the watch stays, and fires after the stack is gone.
 *
 * This program's own g_source_attach and g_main_loop_run come before GLib's, and remove that watch
 * when the loop returns. Where libvirt does so itself, they do no harm. */
#include <dlfcn.h>
#include <glib.h>

typedef struct {
    GMainContext *context;
    guint id;
} Attachment;

static _Thread_local Attachment last;
static guint (*glib_attach)(GSource *source, GMainContext *context);
static void (*glib_run)(GMainLoop *loop);

__attribute__((constructor)) static void find_originals(void)
{
    glib_attach = dlsym(RTLD_NEXT, "g_source_attach");
    glib_run = dlsym(RTLD_NEXT, "g_main_loop_run");
}

guint g_source_attach(GSource *source, GMainContext *context)
{
    last = (Attachment){context, glib_attach(source, context)};
    return last.id;
}

void g_main_loop_run(GMainLoop *loop)
{
    Attachment watch = last;
    last = (Attachment){0};
    glib_run(loop);
    if (watch.context == g_main_loop_get_context(loop)) {
        GSource *stale = g_main_context_find_source_by_id(watch.context, watch.id);
        g_clear_pointer(&stale, g_source_destroy);
    }
}
