/* The server's certificate, which can be renewed while connections that use the old one go on. */
#pragma once

#include <gnutls/gnutls.h>

#include "models/error.h"

/* Immutable and counted. */
typedef struct {
    char *certificate; /* these two in PEM */
    char *key;
    gnutls_certificate_credentials_t credentials;
} TlsIdentity;

void tls_identity_unref(TlsIdentity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlsIdentity, tls_identity_unref)

typedef struct Tls Tls;

/* Borrows the paths. */
Tls *tls_new(const char *certificate_path, const char *key_path, GError **error);
void tls_free(Tls *tls);

/* Reads the files again. On failure the old certificate stays. */
bool tls_reload(Tls *tls, GError **error);

/* From any thread: a reference to the latest. */
TlsIdentity *tls_identity(Tls *tls);
