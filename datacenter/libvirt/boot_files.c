#include "datacenter/libvirt/boot_files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define QCOW2_MAGIC "QFI\xfb"

/* Big-endian. */
typedef struct {
    char magic[4];
    guint32 version;
    guint64 backing_file_offset;
    guint32 backing_file_size;
    guint32 cluster_bits;
    guint64 capacity_bytes;
} Qcow2Header;

static const char *const boot_file_names[] = {"kernel", "initrd", "qcow2"};

static bool find_guest_in(const char *directory, BootFiles *files)
{
    boot_files_clear(files);
    for (BootFile file = BOOT_KERNEL; file <= BOOT_INITRD; file++) {
        files->paths[file] = g_build_filename(directory, boot_file_names[file], NULL);
        if (access(files->paths[file], R_OK) != 0) {
            return false;
        }
    }
    return true;
}

static bool locate_tiny_guest(BootFiles *files, GError **error)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", error);
    if (!executable) {
        return false;
    }
    g_autofree char *directory = g_path_get_dirname(executable);
    g_autofree char *beside = g_build_filename(directory, "guest", NULL);
    g_autofree char *installed = g_canonicalize_filename("../share/sunward/guest", directory);
    return find_guest_in(beside, files) || find_guest_in(installed, files) ||
           fail(error, ERROR_INPUT,
                "the tiny guest is in neither %s nor %s; build it with: deploy/guest/build %s",
                beside, installed, beside);
}

bool boot_files_locate(const Image *image, BootFiles *files, GError **error)
{
    *files =
        (BootFiles){{g_strdup(image->kernel), g_strdup(image->initrd), g_strdup(image->qcow2)}};
    if (!image->kernel && !image->qcow2) {
        return locate_tiny_guest(files, error);
    }
    for (BootFile file = 0; file < BOOT_FILE_COUNT; file++) {
        const char *path = files->paths[file];
        if (!path) {
            continue;
        }
        bool readable = access(path, R_OK) == 0;
        const char *problem = readable ? "it is not a regular file" : g_strerror(errno);
        if (!readable || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            return fail(error, ERROR_FIELD, "images.%s.%s: cannot read %s: %s", image->name,
                        boot_file_names[file], path, problem);
        }
    }
    return true;
}

void boot_files_clear(BootFiles *files)
{
    for (BootFile file = 0; file < BOOT_FILE_COUNT; file++) {
        g_clear_pointer(&files->paths[file], g_free);
    }
}

bool qcow2_read_capacity(const char *path, guint64 *capacity_bytes, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return fail(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    }
    Qcow2Header header;
    bool whole = fread(&header, sizeof header, 1, file) == 1;
    fclose(file);
    bool is_qcow2 = whole && memcmp(header.magic, QCOW2_MAGIC, sizeof header.magic) == 0;
    if (!is_qcow2 || header.backing_file_offset != 0) {
        return fail(error, ERROR_INPUT, "%s %s; make one with qemu-img convert -O qcow2", path,
                    is_qcow2 ? "needs a backing file, so it is not a whole image"
                             : "is not a qcow2 file");
    }
    *capacity_bytes = GUINT64_FROM_BE(header.capacity_bytes);
    return true;
}
