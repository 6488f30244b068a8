/* Files and programs in a guest, through the QEMU guest agent. The guest is not trusted.
 *
 * A call fails with ERROR_NOT_FOUND if the agent says that a file does not exist, with ERROR_FAILED
 * if it refuses otherwise or talks nonsense, and with a LIBVIRT_ERROR if it gives no answer, in
 * which case the call may yet have had its effect. */
#pragma once

#include <jansson.h>

#include "datacenter/libvirt/library.h"

/* The agent parses slowly, and larger requests time out under emulation. */
#define GUEST_WRITE_PIECE_BYTES ((size_t)32 * 1024)
#define GUEST_READ_PIECE_BYTES ((size_t)256 * 1024)

/* A file that is read as it grows, or written. All but `path` begin as zero. */
typedef struct {
    char *path;
    int64_t offset;
    json_int_t handle;
    bool is_open;
    bool is_positioned;
} GuestFile;

/* The next bytes of the file, `limit` at most, and none if there are no more as yet. */
GBytes *guest_file_follow(virDomain *domain, GuestFile *file, size_t limit, GError **error);

/* The first `limit` bytes of a file, as a string. */
char *guest_file_read(virDomain *domain, const char *path, size_t limit, GError **error);

/* Adds a piece to a file, which the first call makes anew. After a LIBVIRT_ERROR the call may be
 * repeated; after any other the file must be begun again. */
bool guest_file_extend(virDomain *domain, GuestFile *file, const char *bytes, size_t size,
                       GError **error);

/* If it is open. Only then is it certain that what was written has found room. */
bool guest_file_close(virDomain *domain, GuestFile *file, GError **error);

bool guest_file_write(virDomain *domain, const char *path, const char *text, GError **error);

/* Starts a program and does not wait. The arguments must be short. `process` is NULL, or is set for
 * guest_await. */
bool guest_spawn(virDomain *domain, const char *const *argv, json_int_t *process, GError **error);

/* Sets `ended`. Fails, with what it printed, if the program did. An end is told only once. */
bool guest_await(virDomain *domain, json_int_t process, bool *ended, GError **error);

/* To the controller's time. */
bool guest_set_clock(virDomain *domain, GError **error);

/* The bytes in the reply to a guest-file-read of `limit` bytes. */
GBytes *guest_decode_read(const json_t *reply, size_t limit, GError **error);
