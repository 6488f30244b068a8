/* What a job's VM boots. */
#pragma once

#include "models/codec.h"

/* The tiny guest. It exists in every fleet, and a job that names no image gets it. */
#define IMAGE_DEFAULT "tiny"

/* Either a kernel and initramfs, or a disk. With neither it is the tiny guest that ships with
 * Sunward. */
typedef struct {
    char *name;
    char *kernel;
    char *initrd;
    char *qcow2;
    double memory_gib; /* the least that a VM of this image gets */
    int boot_timeout_s;
} Image;

/* `json` may be NULL, for the tiny guest's defaults. */
bool image_from_json(const char *name, const json_t *json, Image *image, GError **error);
void image_clear(Image *image);
