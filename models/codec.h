/* Structs to and from JSON, declared once as a table of fields. Files, requests, CSV cells and
 * query strings all pass through here, so they share their rules and their messages. */
#pragma once

#include <stddef.h>

#include "models/timestamp.h"

/* Fifteen digits print 0.1 as 0.1. */
#define JSON_STYLE (JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY)

typedef enum {
    FIELD_TEXT,    /* char *, of `min` to `max` bytes (any length if `max` is 0) */
    FIELD_NAME,    /* char *: letters, digits, '.', '_' and '-' */
    FIELD_TEXTS,   /* char **, NULL-terminated, of `min` to `max` items */
    FIELD_BOOL,    /* bool */
    FIELD_INT,     /* int, from `min` to `max` */
    FIELD_NUMBER,  /* double, from `min` to `max`; NAN is written as null */
    FIELD_NUMBERS, /* Numbers, not empty, each from `min` to `max` */
    FIELD_TIME,    /* Time; TIME_NEVER is written as null */
    FIELD_CHOICE,  /* an enum, named by `choices` */
    FIELD_OBJECT,  /* json_t *, for the caller to decode */
    FIELD_ARRAY,   /* json_t *, likewise */
    FIELD_CUSTOM,  /* whatever its `codec` makes; several fields may share one member */
} FieldKind;

typedef struct {
    double *values;
    int count;
} Numbers;

typedef struct Field Field;

/* Errors name the field as if it were at the top of its document. */
typedef struct {
    bool (*decode)(const Field *field, const json_t *json, void *member, GError **error);
    bool (*decode_text)(const Field *field, const char *text, void *member, GError **error);
    json_t *(*encode)(const Field *field, const void *member); /* NULL leaves the key out */
    void (*clear)(void *member);                               /* safe to repeat */
} FieldCodec;

/* A table of fields ends with an entry of zeros. */
struct Field {
    const char *name;
    size_t offset;
    FieldKind kind;
    bool required;
    bool takes_number; /* with a codec: so a table's cell is read as a number first */
    double min;
    double max;
    const char *const *choices; /* NULL-terminated */
    const FieldCodec *codec;
};

/* Starts a table entry whose key is the member's name. */
#define FIELD(type, member, field_kind)                                                            \
    .name = #member, .offset = offsetof(type, member), .kind = (field_kind)

/* Overwrites the members that `object` gives and leaves the others, so defaults are whatever
 * `target` held. Null counts as absent, and an unknown key is an error. `path` is the object's
 * place in its document, for messages. After a failure `target` still needs codec_clear. */
bool codec_decode(const Field *fields, const json_t *object, const char *path, void *target,
                  GError **error);

/* Decodes one field from text as typed. Items of a list are separated by spaces. */
bool codec_decode_text(const Field *field, const char *text, void *target, GError **error);

json_t *codec_encode(const Field *fields, const void *source);

/* Frees what the members own. */
void codec_clear(const Field *fields, void *target);

const Field *codec_find(const Field *fields, const char *name);

bool name_is_valid(const char *name);

/* Null for NAN, and without a fraction where there is none. */
json_t *number_to_json(double number);
