#include "api/http/auth.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>

#include "sql/tokens.h"

#define TOKEN_BYTES 32
#define TOKEN_MIN_LENGTH 32
#define SCHEME "Bearer "
#define REFRESH_INTERVAL_US G_TIME_SPAN_SECOND

struct Auth {
    Database *database;
    GThread *refresher;
    GAsyncQueue *stop;
    GMutex mutex;
    GArray *hashes;
};

/* A token is random and long, so a fast hash without salt is enough. */
static TokenHash hash_token(const char *token)
{
    TokenHash hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, (const unsigned char *)token, strlen(token),
                       NULL, 0);
    return hash;
}

static bool write_token(const char *path, GError **error)
{
    unsigned char random[TOKEN_BYTES];
    char token[2 * TOKEN_BYTES + 1];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(token, sizeof token, random, sizeof random);
    g_autofree char *line = g_strconcat(token, "\n", NULL);
    return g_file_set_contents_full(path, line, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    S_IRUSR | S_IWUSR, error);
}

bool auth_install_token(Database *database, const char *holder, const char *path, GError **error)
{
    if (sodium_init() < 0) {
        return fail(error, ERROR_FAILED, "libsodium cannot start");
    }
    g_autofree char *token = NULL;
    if ((!g_file_test(path, G_FILE_TEST_EXISTS) && !write_token(path, error)) ||
        !g_file_get_contents(path, &token, NULL, error)) {
        return false;
    }
    if (strlen(g_strstrip(token)) < TOKEN_MIN_LENGTH) {
        return fail(error, ERROR_INPUT,
                    "%s:1: a token has at least %d characters; delete the file to get a new one",
                    path, TOKEN_MIN_LENGTH);
    }
    TokenHash hash = hash_token(token);
    return tokens_put(database, holder, &hash, error);
}

static bool refresh(Auth *auth, GError **error)
{
    GArray *hashes =
        database_connect(auth->database, error) ? tokens_list(auth->database, error) : NULL;
    if (hashes) {
        g_mutex_lock(&auth->mutex);
        g_clear_pointer(&auth->hashes, g_array_unref);
        auth->hashes = hashes;
        g_mutex_unlock(&auth->mutex);
    }
    return hashes != NULL;
}

static void *keep_fresh(void *context)
{
    Auth *auth = context;
    while (!g_async_queue_timeout_pop(auth->stop, REFRESH_INTERVAL_US)) {
        refresh(auth, NULL); /* without the database, requests fail for themselves */
    }
    return NULL;
}

Auth *auth_new(const char *database_url, GError **error)
{
    Auth *auth = g_new0(Auth, 1);
    auth->database = database_new(database_url);
    auth->stop = g_async_queue_new();
    g_mutex_init(&auth->mutex);
    if (!refresh(auth, error)) {
        auth_free(auth);
        return NULL;
    }
    auth->refresher = g_thread_new("tokens", keep_fresh, auth);
    return auth;
}

void auth_free(Auth *auth)
{
    if (auth->refresher) {
        g_async_queue_push(auth->stop, auth);
        g_thread_join(auth->refresher);
    }
    g_clear_pointer(&auth->hashes, g_array_unref);
    g_async_queue_unref(auth->stop);
    g_mutex_clear(&auth->mutex);
    database_free(auth->database);
    g_free(auth);
}

bool auth_admits(Auth *auth, const char *header)
{
    if (!header || g_ascii_strncasecmp(header, SCHEME, strlen(SCHEME)) != 0) {
        return false;
    }
    g_autofree char *token = g_strstrip(g_strdup(header + strlen(SCHEME)));
    TokenHash hash = hash_token(token);
    bool known = false;
    g_mutex_lock(&auth->mutex);
    for (guint i = 0; i < auth->hashes->len; i++) {
        known |= sodium_memcmp(&hash, &g_array_index(auth->hashes, TokenHash, i), sizeof hash) == 0;
    }
    g_mutex_unlock(&auth->mutex);
    return known;
}
