/* libvirt's C API in the project's terms: its setup, its errors and its objects. */
#pragma once

#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>

#include "datacenter/libvirt/xml.h"
#include "models/error.h"

/* A code is a virErrorNumber. */
#define LIBVIRT_ERROR (libvirt_error_quark())

GQuark libvirt_error_quark(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(virConnect, virConnectClose)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(virDomain, virDomainFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(virStoragePool, virStoragePoolFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(virStorageVol, virStorageVolFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(virStream, virStreamFree)

/* Silences libvirt and starts its event loop, once in a process. */
void libvirt_initialize(void);

/* Untrusted bytes as one short line of UTF-8, for a message. */
char *foreign_text(const char *bytes, size_t size);

/* Sets `error` from this thread's last libvirt call, which failed to do `action`. Returns false. */
bool fail_libvirt(GError **error, const char *action);

/* For a call that failed: true if it did so with the `expected` code, else as fail_libvirt. */
bool libvirt_tolerate(virErrorNumber expected, GError **error, const char *action);

/* A connection that closes when the host falls silent. Opening it can hang for ever. */
virConnect *libvirt_connect(const char *uri);

/* Succeeds also if there is none of that name. */
bool volume_remove(virStoragePool *pool, const char *name, GError **error);
virStorageVol *volume_create_empty(virStoragePool *pool, const char *name);
