#include "models/image.h"

#include <string.h>

#define TINY_MEMORY_GIB 0.25
#define DISK_MEMORY_GIB 1

static const Field image_fields[] = {
    {FIELD(Image, kernel, FIELD_TEXT), .min = 1},
    {FIELD(Image, initrd, FIELD_TEXT), .min = 1},
    {FIELD(Image, qcow2, FIELD_TEXT), .min = 1},
    {FIELD(Image, memory_gib, FIELD_NUMBER), .min = 0.0625, .max = 1e6},
    {FIELD(Image, boot_timeout_s, FIELD_INT), .min = 1, .max = HOUR_S},
    {0},
};

bool image_from_json(const char *name, const json_t *json, Image *image, GError **error)
{
    *image = (Image){.name = g_strdup(name), .boot_timeout_s = 5 * MINUTE_S};
    g_autofree char *path = g_strconcat("images.", name, NULL);
    if (json && !codec_decode(image_fields, json, path, image, error)) {
        return false;
    }
    if (!image->kernel != !image->initrd) {
        return fail_field(error, path, "", "needs both kernel and initrd, or neither");
    }
    if (!image->kernel && !image->qcow2 && strcmp(name, IMAGE_DEFAULT) != 0) {
        return fail_field(error, path, "", "needs a qcow2 file, or a kernel and an initrd");
    }
    if (image->memory_gib == 0) {
        image->memory_gib = image->qcow2 ? DISK_MEMORY_GIB : TINY_MEMORY_GIB;
    }
    return true;
}

void image_clear(Image *image)
{
    g_clear_pointer(&image->name, g_free);
    codec_clear(image_fields, image);
}
