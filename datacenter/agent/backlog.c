#include "datacenter/agent/backlog.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "datacenter/agent/kernel.h"

#define BATCH_BYTES (64 * 1024)
#define PRIVATE_DIRECTORY 0700
#define PRIVATE_FILE 0600
#define STREAM_FILE "stream"
#define NUMBER_FILE "number"

/* A reading's file is named by its number. */
struct Backlog {
    char *directory;
    char *stream;
    int limit;
    int64_t oldest;
    int64_t next;
    int64_t sent_below;
    int number_file;
    bool failing;
};

static char *path_of(const Backlog *backlog, int64_t number)
{
    return g_strdup_printf("%s/%" G_GINT64_FORMAT, backlog->directory, number);
}

static void drop_below(Backlog *backlog, int64_t number)
{
    for (; backlog->oldest < number; backlog->oldest++) {
        g_autofree char *path = path_of(backlog, backlog->oldest);
        unlink(path);
    }
}

/* Overwritten in place, which a number that only grows allows. */
static bool save_number(const Backlog *backlog, GError **error)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT "\n", backlog->next);
    return pwrite(backlog->number_file, text, strlen(text), 0) > 0 ||
           fail(error, ERROR_FAILED, "cannot write in %s: %s", backlog->directory,
                g_strerror(errno));
}

static void find_readings(Backlog *backlog, GDir *directory)
{
    backlog->oldest = backlog->next;
    for (const char *name; (name = g_dir_read_name(directory));) {
        gint64 number;
        if (g_ascii_string_to_signed(name, 10, 1, G_MAXINT64 - 1, &number, NULL)) {
            backlog->oldest = backlog->oldest > 0 ? MIN(backlog->oldest, number) : number;
            backlog->next = MAX(backlog->next, number + 1);
        }
    }
    backlog->next = MAX(backlog->next, 1);
    backlog->oldest = MAX(backlog->oldest, 1);
}

static bool load(Backlog *backlog, GError **error)
{
    g_mkdir_with_parents(backlog->directory, PRIVATE_DIRECTORY);
    g_autoptr(GDir) directory = g_dir_open(backlog->directory, 0, error);
    if (!directory) {
        return false;
    }
    backlog->stream = kernel_text(backlog->directory, STREAM_FILE);
    backlog->next = kernel_number(backlog->directory, NUMBER_FILE);
    bool continues = backlog->next > 0 && backlog->stream && name_is_valid(backlog->stream);
    find_readings(backlog, directory);
    g_autofree char *stream_path = g_build_filename(backlog->directory, STREAM_FILE, NULL);
    if (!continues) {
        g_free(backlog->stream);
        backlog->stream = g_uuid_string_random();
        if (!g_file_set_contents(stream_path, backlog->stream, -1, error)) {
            return false;
        }
    }
    g_autofree char *number_path = g_build_filename(backlog->directory, NUMBER_FILE, NULL);
    backlog->number_file =
        open(number_path, O_WRONLY | O_CREAT | O_CLOEXEC | (continues ? 0 : O_TRUNC), PRIVATE_FILE);
    return save_number(backlog, error);
}

Backlog *backlog_open(const char *directory, int limit, GError **error)
{
    Backlog *backlog = g_new(Backlog, 1);
    *backlog = (Backlog){.directory = g_strdup(directory), .limit = limit, .number_file = -1};
    if (!load(backlog, error)) {
        backlog_free(backlog);
        return NULL;
    }
    return backlog;
}

void backlog_free(Backlog *backlog)
{
    if (backlog) {
        if (backlog->number_file >= 0) {
            close(backlog->number_file);
        }
        g_free(backlog->directory);
        g_free(backlog->stream);
        g_free(backlog);
    }
}

void backlog_add(Backlog *backlog, HostReading *reading)
{
    g_autofree char *path = path_of(backlog, backlog->next);
    reading->number = (double)backlog->next++;
    drop_below(backlog, backlog->next - backlog->limit);
    json_auto_t *json = host_reading_to_json(reading);
    g_autofree char *text = json_dumps(json, JSON_STYLE | JSON_COMPACT);
    g_autoptr(GError) error = NULL;
    bool saved =
        save_number(backlog, &error) &&
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, PRIVATE_FILE, &error);
    if (!saved && !backlog->failing) {
        g_warning("readings are being lost: %s", error->message);
    }
    backlog->failing = !saved;
}

void backlog_fill(Backlog *backlog, HostReport *report)
{
    report->stream = g_strdup(backlog->stream);
    size_t bytes = 0;
    int64_t number = backlog->oldest;
    for (; number < backlog->next && bytes < BATCH_BYTES; number++) {
        g_autofree char *path = path_of(backlog, number);
        g_autofree char *text = NULL;
        gsize size = 0;
        if (!g_file_get_contents(path, &text, &size, NULL)) {
            continue;
        }
        json_auto_t *json = json_loadb(text, size, 0, NULL);
        g_autoptr(GError) error = NULL;
        HostReading *reading = host_reading_from_json(json, "", &error);
        if (reading) {
            g_ptr_array_add(report->readings, reading);
            bytes += size;
        } else {
            g_warning("%s is left out: %s", path, error->message);
            unlink(path);
        }
    }
    backlog->sent_below = number;
}

void backlog_acknowledge(Backlog *backlog)
{
    drop_below(backlog, backlog->sent_below);
}

bool backlog_is_empty(const Backlog *backlog)
{
    return backlog->oldest == backlog->next;
}
