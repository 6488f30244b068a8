/* The files that a VM boots, on the controller or on a host. */
#pragma once

#include "models/image.h"

typedef enum {
    BOOT_KERNEL,
    BOOT_INITRD,
    BOOT_DISK,
    BOOT_FILE_COUNT,
} BootFile;

typedef struct {
    char *paths[BOOT_FILE_COUNT]; /* NULL for those that the image lacks */
} BootFiles;

/* Where an image's files are on the controller. Fails unless all can be read. `files` needs
 * boot_files_clear whatever the result. */
bool boot_files_locate(const Image *image, BootFiles *files, GError **error);

void boot_files_clear(BootFiles *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BootFiles, boot_files_clear)

/* The size of the disk that a qcow2 file holds. Fails if the file is of another format or needs a
 * backing file, which would not reach the hosts. */
bool qcow2_read_capacity(const char *path, guint64 *capacity_bytes, GError **error);
