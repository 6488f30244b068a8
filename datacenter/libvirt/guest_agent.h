/* Files and programs in a guest, through the QEMU guest agent. The guest is not trusted.
 *
 * A call fails with ERROR_NOT_FOUND if the agent says that a file does not exist, with ERROR_FAILED
 * if it refuses otherwise or talks nonsense, and with a LIBVIRT_ERROR if it gives no answer, in
 * which case the call may yet have had its effect. */
#pragma once

#include <jansson.h>

#include "datacenter/libvirt/library.h"

/* A file that is read as it grows. All but `path` begin as zero. */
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

bool guest_file_write(virDomain *domain, const char *path, const GString *content, GError **error);

/* Starts a program and does not wait. The arguments must be short. */
bool guest_spawn(virDomain *domain, const char *const *argv, GError **error);

/* The bytes in the reply to a guest-file-read of `limit` bytes. */
GBytes *guest_decode_read(const json_t *reply, size_t limit, GError **error);
