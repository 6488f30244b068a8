#include "api/http/auth.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>

#include "api/http/revocations.h"
#include "controller/ticker/ticker.h"
#include "models/locking.h"
#include "sql/tokens.h"

#define TOKEN_BYTES 32
#define TOKEN_MIN_LENGTH 32
#define SCHEME "Bearer "
#define REFRESH_INTERVAL_US G_TIME_SPAN_SECOND

struct Auth {
    Database *database;
    Revocations *revocations;
    Ticker *refresher;
    GMutex mutex;
    GHashTable *callers; /* see tokens_read */
    int64_t version;
};

/* A token is random and long, so a fast hash without salt is enough. */
static TokenHash hash_token(const char *token)
{
    TokenHash hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, (const unsigned char *)token, strlen(token),
                       NULL, 0);
    return hash;
}

static char *new_secret(void)
{
    unsigned char random[TOKEN_BYTES];
    char token[2 * TOKEN_BYTES + 1];
    randombytes_buf(random, sizeof random);
    return g_strdup(sodium_bin2hex(token, sizeof token, random, sizeof random));
}

static bool write_token(const char *path, GError **error)
{
    g_autofree char *token = new_secret();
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
    bool revoked;
    bool stored = tokens_put(database, holder, &hash, &revoked, error);
    if (revoked) {
        g_warning("the token in %s has been revoked; delete the file to get a new one", path);
    }
    return stored;
}

/* The version is read first, so the tokens are never older than it says. */
static bool refresh(Auth *auth, Database *database, GError **error)
{
    int64_t version;
    if (!database_connect(database, error) || !tokens_version(database, &version, error)) {
        return false;
    }
    g_mutex_lock(&auth->mutex);
    int64_t known_version = auth->version;
    g_mutex_unlock(&auth->mutex);
    if (version == known_version) {
        return true;
    }
    g_autoptr(GHashTable) callers = tokens_read(database, error);
    if (!callers || !revocations_merge(auth->revocations, database, callers, error)) {
        return false;
    }
    LOCK_UNTIL_RETURN(&auth->mutex);
    if (auth->version == known_version || auth->version < version) {
        GHashTable *old = auth->callers;
        auth->callers = callers;
        auth->version = version;
        callers = old;
    }
    return true;
}

/* Without the database, requests fail for themselves. */
static gint64 keep_fresh(void *context)
{
    Auth *auth = context;
    refresh(auth, auth->database, NULL);
    return REFRESH_INTERVAL_US;
}

Auth *auth_new(const char *database_url, const char *revocations_path, GError **error)
{
    Revocations *revocations = revocations_open(revocations_path, error);
    if (!revocations) {
        return NULL;
    }
    Auth *auth = g_new0(Auth, 1);
    auth->revocations = revocations;
    auth->database = database_new(database_url);
    g_mutex_init(&auth->mutex);
    if (!refresh(auth, auth->database, error)) {
        auth_free(auth);
        return NULL;
    }
    auth->refresher = ticker_start("tokens", REFRESH_INTERVAL_US, keep_fresh, auth);
    return auth;
}

void auth_free(Auth *auth)
{
    ticker_stop(auth->refresher);
    g_clear_pointer(&auth->callers, g_hash_table_unref);
    g_mutex_clear(&auth->mutex);
    revocations_free(auth->revocations);
    database_free(auth->database);
    g_free(auth);
}

/* A lookup's timing can tell only of hashes, which are no help in guessing a token. */
Caller *auth_identify(Auth *auth, const char *header)
{
    if (!header || g_ascii_strncasecmp(header, SCHEME, strlen(SCHEME)) != 0) {
        return NULL;
    }
    g_autofree char *token = g_strstrip(g_strdup(header + strlen(SCHEME)));
    TokenHash hash = hash_token(token);
    g_autoptr(GBytes) key = g_bytes_new_static(&hash, sizeof hash);
    LOCK_UNTIL_RETURN(&auth->mutex);
    Caller *caller = g_hash_table_lookup(auth->callers, key);
    return caller ? caller_ref(caller) : NULL;
}

/* Saves reading all tokens again, if the new one is the only change that we have not seen. */
static void note_issued(Auth *auth, Database *database, const TokenHash *hash, Caller *caller)
{
    int64_t version;
    if (!tokens_version(database, &version, NULL)) {
        return;
    }
    g_autoptr(GBytes) key = g_bytes_new(hash, sizeof *hash);
    LOCK_UNTIL_RETURN(&auth->mutex);
    if (version == auth->version + 1 && !g_hash_table_contains(auth->callers, key)) {
        g_hash_table_insert(auth->callers, g_steal_pointer(&key), caller_ref(caller));
        auth->version = version;
    }
}

json_t *auth_issue(Auth *auth, Database *database, Caller *wanted, GError **error)
{
    g_autofree char *secret = new_secret();
    TokenHash hash = hash_token(secret);
    json_t *token = tokens_add(database, wanted, &hash, error);
    if (token) {
        wanted->id = json_integer_value(json_object_get(token, "id"));
        json_object_set_new(token, "token", json_string(secret));
        note_issued(auth, database, &hash, wanted);
        refresh(auth, database, NULL);
    }
    return token;
}

json_t *auth_revoke(Auth *auth, Database *database, int64_t id, GError **error)
{
    json_auto_t *token = tokens_revoke(database, id, error);
    return token && refresh(auth, database, error) ? json_incref(token) : NULL;
}
