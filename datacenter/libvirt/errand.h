/* One libvirt call on a domain that may take hours, or hang. It has a thread that can be left
 * behind, and a connection of its own, since libvirtd serves few calls of one client at a time. */
#pragma once

#include "datacenter/libvirt/library.h"

typedef struct Errand Errand;

typedef struct {
    bool (*call)(virDomain *domain, void *argument, GError **error);
    void *argument;
    GDestroyNotify free_argument;
} ErrandCall;

Errand *errand_begin(const char *uri, const char *uuid, ErrandCall call);

/* Prevents the call if it has not been made yet. The errand is then done. */
void errand_recall(Errand *errand);

bool errand_is_done(const Errand *errand);

/* Of one that is done: why it failed, or NULL. */
const GError *errand_error(const Errand *errand);

/* Recalls it and lets go. Takes NULL. */
void errand_release(Errand *errand);
