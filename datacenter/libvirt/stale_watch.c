#include "datacenter/libvirt/stale_watch.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdbool.h>

typedef struct {
    GMainContext *context;
    guint id;
} Attachment;

static _Atomic bool is_guarding;
static _Thread_local Attachment last;
static guint (*glib_attach)(GSource *source, GMainContext *context);
static void (*glib_run)(GMainLoop *loop);

__attribute__((constructor)) static void find_originals(void)
{
    glib_attach = dlsym(RTLD_NEXT, "g_source_attach");
    glib_run = dlsym(RTLD_NEXT, "g_main_loop_run");
}

void stale_watch_guard(void)
{
    is_guarding = true;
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
    if (is_guarding && watch.context == g_main_loop_get_context(loop)) {
        GSource *stale = g_main_context_find_source_by_id(watch.context, watch.id);
        g_clear_pointer(&stale, g_source_destroy);
    }
}
