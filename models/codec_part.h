/* Objects whose keys belong to several tables of fields. */
#pragma once

#include "models/codec.h"

/* As codec_decode, but it passes over the keys that `fields` lacks. */
bool codec_decode_part(const Field *fields, const json_t *object, const char *path, void *target,
                       GError **error);

/* The same, and removes the keys of `fields` from `object`, whatever the result. */
bool codec_take_part(const Field *fields, json_t *object, const char *path, void *target,
                     GError **error);
