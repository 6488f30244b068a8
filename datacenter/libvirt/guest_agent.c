#include "datacenter/libvirt/guest_agent.h"

#include <libvirt/libvirt-qemu.h>
#include <string.h>

#define ANSWER_TIMEOUT_S 10
#define NANOSECONDS_PER_MICROSECOND 1000

static bool is_refusal(const GError *error)
{
    return error->domain == SUNWARD_ERROR;
}

static void fail_call(const char *command, GError **error)
{
    bool refused =
        virGetLastErrorCode() == VIR_ERR_INTERNAL_ERROR && virGetLastErrorDomain() == VIR_FROM_QEMU;
    g_autofree char *action = g_strconcat("have the guest agent do ", command, NULL);
    GError *cause = NULL;
    fail_libvirt(&cause, action);
    if (refused) {
        /* The agent's errors have no codes. */
        bool missing = strstr(cause->message, "No such file or directory");
        cause->domain = SUNWARD_ERROR;
        cause->code = missing ? ERROR_NOT_FOUND : ERROR_FAILED;
    }
    g_propagate_error(error, cause);
}

/* Takes over `arguments`, and returns the reply's "return" member. libvirt bounds its size. */
static json_t *call(virDomain *domain, const char *command, json_t *arguments, GError **error)
{
    json_auto_t *request = json_pack("{ss so}", "execute", command, "arguments", arguments);
    g_autofree char *request_text = json_dumps(request, JSON_COMPACT);
    g_autofree char *text = virDomainQemuAgentCommand(domain, request_text, ANSWER_TIMEOUT_S, 0);
    if (!text) {
        fail_call(command, error);
        return NULL;
    }
    json_auto_t *reply = json_loads(text, 0, NULL);
    json_t *result = json_object_get(reply, "return");
    if (!result) {
        fail(error, ERROR_FAILED, "the guest agent's reply to %s is malformed", command);
    }
    return json_incref(result);
}

static bool call_for_effect(virDomain *domain, const char *command, json_t *arguments,
                            GError **error)
{
    json_auto_t *result = call(domain, command, arguments, error);
    return result != NULL;
}

static bool open_file(virDomain *domain, const char *path, const char *mode, json_int_t *handle,
                      GError **error)
{
    json_auto_t *result =
        call(domain, "guest-file-open", json_pack("{ss ss}", "path", path, "mode", mode), error);
    *handle = json_integer_value(result);
    return result && (json_is_integer(result) ||
                      fail(error, ERROR_FAILED, "the guest agent gave no handle for %s", path));
}

static bool close_file(virDomain *domain, json_int_t handle, GError **error)
{
    return call_for_effect(domain, "guest-file-close", json_pack("{sI}", "handle", handle), error);
}

GBytes *guest_decode_read(const json_t *reply, size_t limit, GError **error)
{
    const json_t *count = json_object_get(reply, "count");
    const char *encoded = json_string_value(json_object_get(reply, "buf-b64"));
    gsize size = 0;
    g_autofree guchar *bytes = encoded ? g_base64_decode(encoded, &size) : NULL;
    if (!json_is_integer(count) || json_integer_value(count) != (json_int_t)size || size > limit) {
        fail(error, ERROR_FAILED, "the guest agent's reply to guest-file-read is malformed");
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

static GBytes *read_file(virDomain *domain, json_int_t handle, size_t limit, GError **error)
{
    json_t *arguments = json_pack("{sI sI}", "handle", handle, "count", (json_int_t)limit);
    json_auto_t *reply = call(domain, "guest-file-read", arguments, error);
    return reply ? guest_decode_read(reply, limit, error) : NULL;
}

static bool position_file(virDomain *domain, GuestFile *file, const char *mode, GError **error)
{
    if (!file->is_open) {
        file->is_open = open_file(domain, file->path, mode, &file->handle, error);
        file->is_positioned = file->offset == 0;
    }
    return file->is_open &&
           (file->is_positioned ||
            call_for_effect(domain, "guest-file-seek",
                            json_pack("{sI sI ss}", "handle", file->handle, "offset",
                                      (json_int_t)file->offset, "whence", "set"),
                            error));
}

GBytes *guest_file_follow(virDomain *domain, GuestFile *file, size_t limit, GError **error)
{
    GError *cause = NULL;
    GBytes *bytes = position_file(domain, file, "r", &cause)
                        ? read_file(domain, file->handle, limit, &cause)
                        : NULL;
    /* A read whose answer was lost has moved the position. */
    file->is_positioned = bytes != NULL;
    if (bytes) {
        file->offset += (int64_t)g_bytes_get_size(bytes);
        return bytes;
    }
    /* An agent that was restarted has forgotten the handle. */
    if (file->is_open && is_refusal(cause)) {
        guest_file_close(domain, file, NULL);
    }
    g_propagate_error(error, cause);
    return NULL;
}

char *guest_file_read(virDomain *domain, const char *path, size_t limit, GError **error)
{
    json_int_t handle;
    if (!open_file(domain, path, "r", &handle, error)) {
        return NULL;
    }
    g_autoptr(GBytes) bytes = read_file(domain, handle, limit, error);
    close_file(domain, handle, NULL);
    if (!bytes) {
        return NULL;
    }
    size_t size = g_bytes_get_size(bytes);
    return g_strndup(size > 0 ? g_bytes_get_data(bytes, NULL) : "", size);
}

static bool write_piece(virDomain *domain, json_int_t handle, const char *bytes, size_t size,
                        GError **error)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, size);
    json_auto_t *reply = call(domain, "guest-file-write",
                              json_pack("{sI ss}", "handle", handle, "buf-b64", encoded), error);
    return reply && (json_integer_value(json_object_get(reply, "count")) == (json_int_t)size ||
                     fail(error, ERROR_FAILED, "the guest agent wrote only part of a file"));
}

bool guest_file_extend(virDomain *domain, GuestFile *file, const char *bytes, size_t size,
                       GError **error)
{
    file->is_positioned = position_file(domain, file, "w", error) &&
                          (size == 0 || write_piece(domain, file->handle, bytes, size, error));
    file->offset += file->is_positioned ? (int64_t)size : 0;
    return file->is_positioned;
}

bool guest_file_close(virDomain *domain, GuestFile *file, GError **error)
{
    bool was_open = file->is_open;
    file->is_open = false;
    return !was_open || close_file(domain, file->handle, error);
}

bool guest_file_write(virDomain *domain, const char *path, const char *text, GError **error)
{
    GuestFile file = {.path = (char *)path};
    size_t length = strlen(text);
    do {
        size_t size = MIN(GUEST_WRITE_PIECE_BYTES, length - file.offset);
        if (!guest_file_extend(domain, &file, text + file.offset, size, error)) {
            guest_file_close(domain, &file, NULL);
            return false;
        }
    } while ((size_t)file.offset < length);
    return guest_file_close(domain, &file, error);
}

bool guest_spawn(virDomain *domain, const char *const *argv, json_int_t *process, GError **error)
{
    json_t *arguments = json_array();
    for (const char *const *argument = argv + 1; *argument; argument++) {
        json_array_append_new(arguments, json_string(*argument));
    }
    json_auto_t *reply = call(domain, "guest-exec",
                              json_pack("{ss so sb}", "path", argv[0], "arg", arguments,
                                        "capture-output", process != NULL),
                              error);
    if (!reply || !process) {
        return reply != NULL;
    }
    *process = json_integer_value(json_object_get(reply, "pid"));
    return *process > 0 || fail(error, ERROR_FAILED, "the guest agent names no process");
}

bool guest_await(virDomain *domain, json_int_t process, bool *ended, GError **error)
{
    json_auto_t *reply =
        call(domain, "guest-exec-status", json_pack("{sI}", "pid", process), error);
    *ended = json_is_true(json_object_get(reply, "exited"));
    const json_t *code = json_object_get(reply, "exitcode");
    if (!*ended || (json_is_integer(code) && json_integer_value(code) == 0)) {
        return reply != NULL;
    }
    const char *encoded = json_string_value(json_object_get(reply, "err-data"));
    gsize size = 0;
    g_autofree char *bytes = encoded ? (char *)g_base64_decode(encoded, &size) : NULL;
    g_autofree char *complaint = foreign_text(size > 0 ? bytes : "", size);
    return fail(error, ERROR_FAILED, "a script in the guest failed: %s", g_strstrip(complaint));
}

bool guest_set_clock(virDomain *domain, GError **error)
{
    json_int_t now_ns = g_get_real_time() * NANOSECONDS_PER_MICROSECOND;
    return call_for_effect(domain, "guest-set-time", json_pack("{sI}", "time", now_ns), error);
}
