#include "datacenter/libvirt/errand.h"

enum {
    CONNECTING,
    CALLING,
    RETURNED,
    RECALLED
};

struct Errand {
    char *uri;
    char *uuid;
    ErrandCall call;
    int state;     /* atomic */
    GError *error; /* the thread's until RETURNED */
};

static void errand_clear(void *data)
{
    Errand *errand = data;
    if (errand->call.argument) {
        errand->call.free_argument(errand->call.argument);
    }
    g_clear_error(&errand->error);
    g_free(errand->uri);
    g_free(errand->uuid);
}

static void make_call(Errand *errand)
{
    g_autoptr(virConnect) connection = libvirt_connect(errand->uri);
    g_autoptr(virDomain) domain =
        connection ? virDomainLookupByUUIDString(connection, errand->uuid) : NULL;
    if (!g_atomic_int_compare_and_exchange(&errand->state, CONNECTING, CALLING)) {
        return;
    }
    if (domain) {
        errand->call.call(domain, errand->call.argument, &errand->error);
    } else {
        fail_libvirt(&errand->error, "reach the VM");
    }
    g_atomic_int_set(&errand->state, RETURNED);
}

static void *run(void *errand)
{
    make_call(errand);
    g_atomic_rc_box_release_full(errand, errand_clear);
    return NULL;
}

Errand *errand_begin(const char *uri, const char *uuid, ErrandCall call)
{
    Errand *errand = g_atomic_rc_box_new(Errand);
    *errand = (Errand){.uri = g_strdup(uri), .uuid = g_strdup(uuid), .call = call};
    g_thread_unref(g_thread_new("libvirt-errand", run, g_atomic_rc_box_acquire(errand)));
    return errand;
}

void errand_recall(Errand *errand)
{
    g_atomic_int_compare_and_exchange(&errand->state, CONNECTING, RECALLED);
}

bool errand_is_done(const Errand *errand)
{
    return g_atomic_int_get(&errand->state) >= RETURNED;
}

const GError *errand_error(const Errand *errand)
{
    return g_atomic_int_get(&errand->state) == RETURNED ? errand->error : NULL;
}

void errand_release(Errand *errand)
{
    if (errand) {
        errand_recall(errand);
        g_atomic_rc_box_release_full(errand, errand_clear);
    }
}
