#include "datacenter/formats/inputs.h"

#include <sys/stat.h>

#include "models/locking.h"

static GMutex mutex;
static GHashTable *paths;

void inputs_note(const char *path)
{
    LOCK_UNTIL_RETURN(&mutex);
    if (!paths) {
        paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    g_hash_table_add(paths, g_strdup(path));
}

static gboolean is_same_file(void *path, G_GNUC_UNUSED void *value, void *context)
{
    const struct stat *output = context;
    struct stat input;
    return stat(path, &input) == 0 && input.st_dev == output->st_dev &&
           input.st_ino == output->st_ino;
}

bool inputs_spare(const char *path, GError **error)
{
    LOCK_UNTIL_RETURN(&mutex);
    struct stat output;
    return !paths || stat(path, &output) != 0 || !S_ISREG(output.st_mode) ||
           !g_hash_table_find(paths, is_same_file, &output) ||
           fail(error, ERROR_INPUT, "%s is an input of this run; write to another file", path);
}
