#include "api/http/tls.h"

#include <string.h>

#include "models/locking.h"

struct Tls {
    const char *certificate_path;
    const char *key_path;
    GMutex mutex;
    TlsIdentity *identity;
};

static void identity_clear(void *box)
{
    TlsIdentity *identity = box;
    gnutls_certificate_free_credentials(identity->credentials);
    g_free(identity->certificate);
    g_free(identity->key);
}

void tls_identity_unref(TlsIdentity *identity)
{
    g_atomic_rc_box_release_full(identity, identity_clear);
}

static bool read_pem(const char *option, const char *path, char **pem, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!path) {
        return fail(error, ERROR_INPUT, "--tls-cert and --tls-key go together");
    }
    return g_file_get_contents(path, pem, NULL, &cause) ||
           fail(error, ERROR_INPUT, "%s: %s", option, cause->message);
}

static bool parse_pair(const TlsIdentity *identity, GError **error)
{
    gnutls_datum_t certificate = {(unsigned char *)identity->certificate,
                                  strlen(identity->certificate)};
    gnutls_datum_t key = {(unsigned char *)identity->key, strlen(identity->key)};
    int result = gnutls_certificate_set_x509_key_mem(identity->credentials, &certificate, &key,
                                                     GNUTLS_X509_FMT_PEM);
    return result >= 0 || fail(error, ERROR_INPUT,
                               "--tls-cert and --tls-key must be a certificate and its "
                               "unencrypted key, in PEM: %s",
                               gnutls_strerror(result));
}

bool tls_reload(Tls *tls, GError **error)
{
    g_autoptr(TlsIdentity) identity = g_atomic_rc_box_new0(TlsIdentity);
    gnutls_certificate_allocate_credentials(&identity->credentials);
    if (!read_pem("--tls-cert", tls->certificate_path, &identity->certificate, error) ||
        !read_pem("--tls-key", tls->key_path, &identity->key, error) ||
        !parse_pair(identity, error)) {
        return false;
    }
    LOCK_UNTIL_RETURN(&tls->mutex);
    g_clear_pointer(&tls->identity, tls_identity_unref);
    tls->identity = g_steal_pointer(&identity);
    return true;
}

Tls *tls_new(const char *certificate_path, const char *key_path, GError **error)
{
    Tls *tls = g_new(Tls, 1);
    *tls = (Tls){.certificate_path = certificate_path, .key_path = key_path};
    g_mutex_init(&tls->mutex);
    if (!tls_reload(tls, error)) {
        g_clear_pointer(&tls, tls_free);
    }
    return tls;
}

void tls_free(Tls *tls)
{
    g_clear_pointer(&tls->identity, tls_identity_unref);
    g_mutex_clear(&tls->mutex);
    g_free(tls);
}

TlsIdentity *tls_identity(Tls *tls)
{
    LOCK_UNTIL_RETURN(&tls->mutex);
    return g_atomic_rc_box_acquire(tls->identity);
}
