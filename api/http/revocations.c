#include "api/http/revocations.h"

#include <sys/stat.h>

#include "models/locking.h"
#include "sql/tokens.h"

struct Revocations {
    char *path;
    GMutex mutex;
    GHashTable *hashes; /* in base 64, as on the file's lines */
    guint saved_count;
};

Revocations *revocations_open(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_get_contents(path, &text, NULL, error)) {
        return NULL;
    }
    Revocations *revocations = g_new0(Revocations, 1);
    revocations->path = g_strdup(path);
    g_mutex_init(&revocations->mutex);
    revocations->hashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char **lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_hash_table_add(revocations->hashes, g_strstrip(*line));
    }
    revocations->saved_count = g_hash_table_size(revocations->hashes);
    return revocations;
}

void revocations_free(Revocations *revocations)
{
    g_hash_table_unref(revocations->hashes);
    g_mutex_clear(&revocations->mutex);
    g_free(revocations->path);
    g_free(revocations);
}

/* A full disk here must not keep a revocation from taking effect, so it only warns. */
static void save(Revocations *revocations)
{
    guint count;
    g_autofree gpointer *lines = g_hash_table_get_keys_as_array(revocations->hashes, &count);
    if (count == revocations->saved_count) {
        return;
    }
    g_autofree char *text = g_strjoinv("\n", (char **)lines);
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents_full(revocations->path, text, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                 S_IRUSR | S_IWUSR, &error)) {
        revocations->saved_count = count;
    } else {
        g_warning("a restore would undo the last revocations: %s", error->message);
    }
}

static bool revoke_again(Database *database, Caller *caller, GError **error)
{
    json_auto_t *token = tokens_revoke(database, caller->id, error);
    caller->revoked = true;
    return token != NULL;
}

bool revocations_merge(Revocations *revocations, Database *database, GHashTable *callers,
                       GError **error)
{
    LOCK_UNTIL_RETURN(&revocations->mutex);
    GHashTableIter iterator;
    gpointer hash;
    Caller *caller;
    g_hash_table_iter_init(&iterator, callers);
    while (g_hash_table_iter_next(&iterator, &hash, (gpointer *)&caller)) {
        g_autofree char *line = g_base64_encode(g_bytes_get_data(hash, NULL), sizeof(TokenHash));
        if (caller->revoked) {
            g_hash_table_add(revocations->hashes, g_steal_pointer(&line));
        } else if (g_hash_table_contains(revocations->hashes, line) &&
                   !revoke_again(database, caller, error)) {
            return false;
        }
    }
    save(revocations);
    return true;
}
