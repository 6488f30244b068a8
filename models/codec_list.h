/* Lists of structs to and from JSON, by the same tables of fields as single structs. */
#pragma once

#include "models/codec.h"

typedef struct {
    const Field *fields;
    const void *blank; /* an item's defaults; owns nothing */
    size_t size;
    size_t limit; /* on the number of items */
} ListType;

/* Appends the items of `json`, which may be NULL, to `items`. `path` is the list's own place. */
bool codec_decode_list(const ListType *type, const json_t *json, const char *path, GArray *items,
                       GError **error);

json_t *codec_encode_list(const ListType *type, const GArray *items);

/* Frees the list, which may be NULL, and what its items own. */
void codec_free_list(const ListType *type, GArray *items);
