#include "datacenter/stores/store_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
#define ENTRY_FLAGS (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
#define FILE_MODE 0666 /* the umask narrows both */
#define DIRECTORY_MODE 0777
#define DRAFT_PREFIX ".sunward-"

typedef struct {
    FileStream stream;
    char *label; /* STORE:FILE */
    int directory;
    char *name;  /* in that directory */
    char *draft; /* an output's name there until it is committed */
    int descriptor;
    double left_bytes; /* to read, or that may be written */
} StoreFile;

static void store_file_free(StoreFile *self)
{
    if (self->draft) {
        unlinkat(self->directory, self->draft, 0);
    }
    if (self->descriptor >= 0) {
        close(self->descriptor);
    }
    if (self->directory >= 0) {
        close(self->directory);
    }
    g_free(self->label);
    g_free(self->name);
    g_free(self->draft);
    g_free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreFile, store_file_free)

static void free_stream(FileStream *stream)
{
    store_file_free((StoreFile *)stream);
}

static bool fail_with_errno(const StoreFile *self, GError **error)
{
    int cause = errno;
    return fail(error, cause == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED, "%s: %s", self->label,
                cause == ELOOP ? "symbolic links in a store are not followed" : g_strerror(cause));
}

static bool enter(StoreFile *self, const char *name, Direction direction, GError **error)
{
    if (direction == DIRECTION_OUTPUT && mkdirat(self->directory, name, DIRECTORY_MODE) != 0 &&
        errno != EEXIST) {
        return fail_with_errno(self, error);
    }
    int inner = openat(self->directory, name, ENTRY_FLAGS);
    if (inner < 0) {
        return fail_with_errno(self, error);
    }
    close(self->directory);
    self->directory = inner;
    return true;
}

/* Goes down to the file's directory a step at a time, so that no step can be swapped for a link. */
static StoreFile *approach(const Fleet *fleet, const Store *store, const char *file,
                           Direction direction, GError **error)
{
    g_autofree char *root = g_canonicalize_filename(store->directory, fleet->directory);
    g_autoptr(StoreFile) self = g_new(StoreFile, 1);
    *self = (StoreFile){
        .stream.free = free_stream,
        .label = g_strconcat(store->name, ":", file, NULL),
        .descriptor = -1,
    };
    self->directory = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->directory < 0) {
        fail(error, ERROR_FAILED, "the store %s cannot be opened: %s", store->name,
             g_strerror(errno));
        return NULL;
    }
    if (!relative_path_is_valid(file)) {
        fail(error, ERROR_INPUT, "%s: is not a path within the store", self->label);
        return NULL;
    }
    g_auto(GStrv) parts = g_strsplit(file, "/", -1);
    char **part = parts;
    for (; part[1]; part++) {
        if (!enter(self, *part, direction, error)) {
            return NULL;
        }
    }
    self->name = g_strdup(*part);
    return g_steal_pointer(&self);
}

static gssize read_some(FileStream *stream, void *buffer, size_t size, GError **error)
{
    StoreFile *self = (StoreFile *)stream;
    gssize count = TEMP_FAILURE_RETRY(read(self->descriptor, buffer, size));
    if (count < 0) {
        fail_with_errno(self, error);
        return -1;
    }
    self->left_bytes -= (double)count;
    if (self->left_bytes < 0 || (count == 0 && size > 0 && self->left_bytes > 0)) {
        fail(error, ERROR_FAILED, "%s: changed while it was being read", self->label);
        return -1;
    }
    return count;
}

FileStream *store_file_read(const Fleet *fleet, const Store *store, const char *file,
                            GError **error)
{
    g_autoptr(StoreFile) self = approach(fleet, store, file, DIRECTION_INPUT, error);
    if (!self) {
        return NULL;
    }
    struct stat status;
    self->descriptor = openat(self->directory, self->name, ENTRY_FLAGS);
    if (self->descriptor < 0 || fstat(self->descriptor, &status) != 0) {
        fail_with_errno(self, error);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        fail(error, ERROR_FAILED, "%s: is not a regular file", self->label);
        return NULL;
    }
    self->stream.size_bytes = status.st_size;
    self->stream.read = read_some;
    self->left_bytes = (double)status.st_size;
    return (FileStream *)g_steal_pointer(&self);
}

bool write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        gssize count =
            TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + done, size - done));
        if (count < 0) {
            return false;
        }
        done += count;
    }
    return true;
}

static bool write_some(FileStream *stream, const void *bytes, size_t size, GError **error)
{
    StoreFile *self = (StoreFile *)stream;
    self->left_bytes -= (double)size;
    if (self->left_bytes < 0) {
        return fail(error, ERROR_FAILED, "%s: is larger than the store's file_limit_gib",
                    self->label);
    }
    return write_all(self->descriptor, bytes, size) || fail_with_errno(self, error);
}

/* Renaming replaces a link of that name, and does not write through it. */
static bool commit(FileStream *stream, GError **error)
{
    StoreFile *self = (StoreFile *)stream;
    if (fsync(self->descriptor) != 0 ||
        renameat(self->directory, self->draft, self->directory, self->name) != 0) {
        return fail_with_errno(self, error);
    }
    g_clear_pointer(&self->draft, g_free);
    return fsync(self->directory) == 0 || fail_with_errno(self, error);
}

FileStream *store_file_write(const Fleet *fleet, const Store *store, const char *file,
                             GError **error)
{
    g_autoptr(StoreFile) self = approach(fleet, store, file, DIRECTION_OUTPUT, error);
    if (!self) {
        return NULL;
    }
    g_autofree char *unique = g_uuid_string_random();
    self->draft = g_strconcat(DRAFT_PREFIX, unique, NULL);
    self->descriptor =
        openat(self->directory, self->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    if (self->descriptor < 0) {
        fail_with_errno(self, error);
        return NULL;
    }
    self->stream.write = write_some;
    self->stream.commit = commit;
    self->left_bytes = store->file_limit_gib * BYTES_PER_GIB;
    return (FileStream *)g_steal_pointer(&self);
}

int scratch_file_open(GError **error)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("sunward-XXXXXX", &path, error);
    if (descriptor >= 0) {
        unlink(path);
    }
    return descriptor;
}
