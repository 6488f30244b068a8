#include "models/codec_part.h"

bool codec_decode_part(const Field *fields, const json_t *object, const char *path, void *target,
                       GError **error)
{
    json_auto_t *part = json_object();
    for (const Field *field = fields; field->name; field++) {
        json_object_set(part, field->name, json_object_get(object, field->name));
    }
    return codec_decode(fields, part, path, target, error);
}

bool codec_take_part(const Field *fields, json_t *object, const char *path, void *target,
                     GError **error)
{
    bool decoded = codec_decode_part(fields, object, path, target, error);
    for (const Field *field = fields; field->name; field++) {
        json_object_del(object, field->name);
    }
    return decoded;
}
