#include "datacenter/slurm/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STATUS_LIMIT_BYTES 1024
#define REMARK_LIMIT_BYTES 400
#define CHUNK_BYTES (256 * 1024)

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

static bool fail_on(GError **error, const char *path)
{
    return fail(error, ERROR_UNAVAILABLE, "%s: %s", path, g_strerror(errno));
}

/* Opening it anew each time has NFS look at the server again. */
static Descriptor open_folder(const Order *order)
{
    return open(order->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static Descriptor open_plain(Descriptor folder, const char *name, off_t *size)
{
    Descriptor file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status = {0};
    if (file >= 0 &&
        (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink > 1)) {
        close(file);
        errno = ENOENT;
        return -1;
    }
    *size = status.st_size;
    return file;
}

static char *read_tail(Descriptor folder, const char *name, off_t limit_bytes)
{
    off_t size = 0;
    g_auto(Descriptor) file = open_plain(folder, name, &size);
    g_autofree char *text = g_malloc0(limit_bytes + 1);
    bool is_read = file >= 0 && pread(file, text, limit_bytes, MAX(size - limit_bytes, 0)) >= 0;
    return is_read ? g_steal_pointer(&text) : NULL;
}

bool folder_check_parent(const char *directory, GError **error)
{
    struct stat status;
    if (stat(directory, &status) != 0 ||
        faccessat(AT_FDCWD, directory, W_OK | X_OK, AT_EACCESS) != 0) {
        return fail(error, ERROR_UNAVAILABLE, "the service account cannot write to %s: %s",
                    directory, g_strerror(errno));
    }
    return !(status.st_mode & (S_IWGRP | S_IWOTH)) ||
           fail(error, ERROR_FORBIDDEN,
                "others can write to %s, and so could change jobs' commands; use chmod go-w",
                directory);
}

static bool write_file(Descriptor folder, const char *name, const char *bytes, size_t size)
{
    unlinkat(folder, name, 0);
    g_auto(Descriptor) file =
        openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU);
    errno = file >= 0 ? ENOSPC : errno; /* what a short write means */
    return file >= 0 && write(file, bytes, size) == (ssize_t)size && fsync(file) == 0;
}

static bool write_list(Descriptor folder, const char *name, char **items)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (char **item = items; *item; item++) {
        g_string_append_len(bytes, *item, (gssize)strlen(*item) + 1);
    }
    return write_file(folder, name, bytes->str, bytes->len);
}

static bool write_text(Descriptor folder, const char *name, const char *text)
{
    return !text || write_file(folder, name, text, strlen(text));
}

/* "status" comes last, since batch.sh runs nothing without it. */
bool folder_prepare(const Order *order, GError **error)
{
    if (mkdir(order->folder, S_IRWXU) != 0 && errno != EEXIST) {
        return fail_on(error, order->folder);
    }
    g_auto(Descriptor) folder = open_folder(order);
    return (folder >= 0 && write_list(folder, "arguments", order->arguments) &&
            write_list(folder, "environment", order->environment) &&
            write_text(folder, "script", order->script) &&
            write_text(folder, "task.sh", order_script("/task.sh")) &&
            write_text(folder, "status", "")) ||
           fail_on(error, order->folder);
}

static int64_t next_number(char **line)
{
    int64_t number = g_ascii_strtoll(*line, line, 10);
    return CLAMP(number, 0, TIME_NEVER - 1);
}

static void read_line(char *line, Progress *progress)
{
    const char *word = strsep(&line, " ");
    if (line && g_str_equal(word, "started") && progress->started == TIME_NEVER) {
        progress->started = next_number(&line);
        progress->slurm_id = next_number(&line);
        progress->can_set_frequency = next_number(&line) != 0;
    } else if (line && progress->started != TIME_NEVER && progress->ended == TIME_NEVER) {
        progress->has_exited = g_str_equal(word, "exited");
        progress->ended = next_number(&line);
        progress->exit_code = (uint8_t)next_number(&line);
    }
}

static bool is_missing(void)
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES;
}

bool folder_read(const Order *order, Progress *progress, GError **error)
{
    *progress = (Progress){.started = TIME_NEVER, .ended = TIME_NEVER};
    g_auto(Descriptor) folder = open_folder(order);
    if (folder < 0) {
        return is_missing() || fail_on(error, order->folder);
    }
    g_autofree char *text = read_tail(folder, "status", STATUS_LIMIT_BYTES);
    if (!text && !is_missing()) {
        return fail_on(error, order->folder);
    }
    progress->is_prepared = text != NULL;
    progress->is_claimed = fstatat(folder, "claim", &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0;
    for (char *rest = text; rest && strchr(rest, '\n');) {
        read_line(strsep(&rest, "\n"), progress);
    }
    return true;
}

bool folder_claim(const Order *order)
{
    g_auto(Descriptor) folder = open_folder(order);
    return folder >= 0 && mkdirat(folder, "claim", S_IRWXU) == 0;
}

static void pass_stream(Descriptor folder, OutputChunk *chunk, const DriverSink *sink)
{
    g_autofree char *name =
        g_strdup_printf("%d.%s", chunk->rank, chunk->stream == STREAM_STDOUT ? "stdout" : "stderr");
    off_t size = 0;
    g_auto(Descriptor) file = open_plain(folder, name, &size);
    if (file < 0 || size <= chunk->offset) {
        return;
    }
    g_autofree char *bytes = g_malloc(CHUNK_BYTES);
    chunk->bytes = bytes;
    for (ssize_t got = 1; got > 0 && chunk->offset < MIN(size, OUTPUT_LIMIT_BYTES);) {
        got =
            pread(file, bytes, MIN(CHUNK_BYTES, OUTPUT_LIMIT_BYTES - chunk->offset), chunk->offset);
        chunk->size = MAX(got, 0);
        sink->output(sink->context, chunk);
        chunk->offset += (int64_t)chunk->size;
    }
    if (size > OUTPUT_LIMIT_BYTES && chunk->offset == OUTPUT_LIMIT_BYTES) {
        chunk->bytes = OUTPUT_LIMIT_NOTE;
        chunk->size = strlen(OUTPUT_LIMIT_NOTE);
        sink->output(sink->context, chunk);
        chunk->offset = G_MAXINT64;
    }
}

void folder_pass_output(const Order *order, int rank, int64_t *offsets, const DriverSink *sink)
{
    g_auto(Descriptor) folder = open_folder(order);
    for (OutputStream stream = STREAM_STDOUT; folder >= 0 && stream <= STREAM_STDERR; stream++) {
        OutputChunk chunk = {order->job_id, order->attempt, rank, stream,
                             .offset = offsets[stream]};
        pass_stream(folder, &chunk, sink);
        offsets[stream] = chunk.offset;
    }
}

char *folder_last_remark(const Order *order)
{
    g_auto(Descriptor) folder = open_folder(order);
    g_autofree char *text = read_tail(folder, "slurm.log", REMARK_LIMIT_BYTES);
    return g_strdup(text ? g_strdelimit(g_strstrip(text), "\n", ' ') : "");
}

bool folder_remove(const Order *order, Tools *tools, GError **error)
{
    const char *arguments[] = {"rm", "-rf", "--one-file-system", "--", order->folder, NULL};
    g_autofree char *printed = tools_run(tools, arguments, NULL, error);
    return printed != NULL;
}
