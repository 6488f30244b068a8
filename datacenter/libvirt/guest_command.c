#include "datacenter/libvirt/guest_command.h"

#include <string.h>

#define ARGUMENT_END '\370'
#define STATUS_LIMIT_BYTES 128
#define ULIMIT_BLOCK_BYTES 512
#define EXIT_CODE_LIMIT 255
#define UPTIME_PATTERN "(\\d{1,10}\\.\\d{1,9})"

static const unsigned char launcher[] = {
#include "launcher_bytes.h"
    0};

void guest_command_init(GuestCommand *command, const char *uuid, const OutputChunk *origin)
{
    char *files = g_strconcat("/run/sunward-", uuid, NULL);
    *command = (GuestCommand){
        .origin = *origin,
        .files = files,
        .status_file.path = g_strconcat(files, ".status", NULL),
        .status_text = g_string_new(NULL),
        .streams[STREAM_STDOUT].path = g_strconcat(files, ".stdout", NULL),
        .streams[STREAM_STDERR].path = g_strconcat(files, ".stderr", NULL),
    };
}

void guest_command_clear(GuestCommand *command)
{
    g_free(command->files);
    g_free(command->status_file.path);
    g_string_free(command->status_text, TRUE);
    g_free(command->streams[STREAM_STDOUT].path);
    g_free(command->streams[STREAM_STDERR].path);
}

char *guest_command_pack(char *const *list)
{
    GString *packed = g_string_new(NULL);
    for (char *const *item = list; *item; item++) {
        g_string_append(packed, *item);
        g_string_append_c(packed, ARGUMENT_END);
    }
    return g_string_free(packed, FALSE);
}

bool guest_command_write(const GuestCommand *command, virDomain *domain, const char *suffix,
                         const char *text, GError **error)
{
    g_autofree char *path = g_strconcat(command->files, suffix, NULL);
    return guest_file_write(domain, path, text, error);
}

bool guest_command_stage(GuestCommand *command, virDomain *domain, char *const *argv,
                         GError **error)
{
    g_autofree char *packed = guest_command_pack(argv);
    return guest_command_write(command, domain, ".argv", packed, error) &&
           guest_file_write(domain, command->status_file.path, "", error);
}

bool guest_command_launch(GuestCommand *command, virDomain *domain, GError **error)
{
    /* The guest keeps a block more than the limit, which shows that there was more. */
    g_autofree char *blocks = g_strdup_printf("%d", OUTPUT_LIMIT_BYTES / ULIMIT_BLOCK_BYTES + 1);
    const char *argv[] = {"/bin/sh", "-c", (const char *)launcher, "sunward", command->files,
                          blocks,    NULL};
    return guest_spawn(domain, argv, NULL, error);
}

static double match_number(const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return text && *text ? g_ascii_strtod(text, NULL) : -1;
}

bool command_status_parse(const char *text, CommandStatus *status)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("\\A(?:started (\\d{1,9}) " UPTIME_PATTERN "\n"
                    "(?:exited (\\d{1,3}) " UPTIME_PATTERN "\n)?(drained\n)?)?[^\n]*\\z",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match) || match_number(match, 3) > EXIT_CODE_LIMIT) {
        return false;
    }
    *status = (CommandStatus){
        .started = match_number(match, 1) >= 0,
        .launcher_pid = (int)match_number(match, 1),
        .started_uptime_s = match_number(match, 2),
        .exited = match_number(match, 3) >= 0,
        .exit_code = (int)match_number(match, 3),
        .exited_uptime_s = match_number(match, 4),
        .drained = match_number(match, 5) >= 0,
    };
    return true;
}

bool guest_command_read_status(GuestCommand *command, virDomain *domain, GError **error)
{
    g_autoptr(GBytes) bytes =
        guest_file_follow(domain, &command->status_file, STATUS_LIMIT_BYTES, error);
    if (!bytes || g_bytes_get_size(bytes) == 0) {
        return bytes != NULL;
    }
    GString *text = g_string_append_len(command->status_text, g_bytes_get_data(bytes, NULL),
                                        (gssize)g_bytes_get_size(bytes));
    return (text->len < STATUS_LIMIT_BYTES && strlen(text->str) == text->len &&
            command_status_parse(text->str, &command->status)) ||
           fail(error, ERROR_CONFLICT, "%s has been overwritten", command->status_file.path);
}

bool guest_command_check_launcher(GuestCommand *command, virDomain *domain, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", command->status.launcher_pid);
    g_autoptr(GError) cause = NULL;
    g_free(guest_file_read(domain, path, 1, &cause));
    if (!g_error_matches(cause, SUNWARD_ERROR, ERROR_NOT_FOUND)) {
        return true;
    }
    return guest_command_read_status(command, domain, error) &&
           (command->status.exited ||
            fail(error, ERROR_NOT_FOUND, "the shell that waited for the command was killed"));
}

static OutputProgress read_stream(GuestCommand *command, virDomain *domain, OutputStream stream,
                                  Reporter *reporter, GError **error)
{
    GuestFile *file = &command->streams[stream];
    OutputChunk chunk = command->origin;
    chunk.stream = stream;
    chunk.offset = file->offset;
    if (chunk.offset > OUTPUT_LIMIT_BYTES) {
        return OUTPUT_NONE;
    }
    size_t room = OUTPUT_LIMIT_BYTES - chunk.offset;
    size_t wanted = CLAMP(room, 1, GUEST_READ_PIECE_BYTES);
    g_autoptr(GBytes) bytes = guest_file_follow(domain, file, wanted, error);
    if (!bytes) {
        return OUTPUT_FAILED;
    }
    chunk.bytes = g_bytes_get_data(bytes, &chunk.size);
    if (chunk.size == 0) {
        return OUTPUT_NONE;
    }
    OutputProgress progress = chunk.size == wanted ? OUTPUT_MORE : OUTPUT_SOME;
    if (room == 0) {
        chunk.bytes = OUTPUT_LIMIT_NOTE;
        chunk.size = strlen(OUTPUT_LIMIT_NOTE);
    }
    reporter_output(reporter, &chunk);
    return progress;
}

OutputProgress guest_command_read_output(GuestCommand *command, virDomain *domain,
                                         Reporter *reporter, GError **error)
{
    OutputProgress most = OUTPUT_NONE;
    for (OutputStream stream = STREAM_STDOUT; stream <= STREAM_STDERR; stream++) {
        OutputProgress progress = read_stream(command, domain, stream, reporter, error);
        if (progress == OUTPUT_FAILED) {
            return progress;
        }
        most = MAX(most, progress);
    }
    return most;
}

bool guest_read_uptime(virDomain *domain, double *uptime_s, GError **error)
{
    g_autofree char *text = guest_file_read(domain, "/proc/uptime", STATUS_LIMIT_BYTES, error);
    *uptime_s = text ? g_ascii_strtod(text, NULL) : 0;
    return text != NULL;
}
