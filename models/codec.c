#include "models/codec.h"

#include <math.h>
#include <string.h>

#include "models/spelling.h"

#define NAME_LENGTH_LIMIT 63
#define LARGEST_EXACT_INTEGER 9e15

typedef struct {
    const Field *field;
    const char *path;
    GError **error;
} Place;

#define REFUSE(place, ...)                                                                         \
    fail_field((place)->error, (place)->path, (place)->field->name, __VA_ARGS__)

bool name_is_valid(const char *name)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    return g_ascii_isalnum(name[0]) && name[length] == '\0' && length <= NAME_LENGTH_LIMIT;
}

json_t *number_to_json(double number)
{
    if (!isfinite(number)) {
        return json_null();
    }
    if (number == trunc(number) && fabs(number) < LARGEST_EXACT_INTEGER) {
        return json_integer((json_int_t)number);
    }
    return json_real(number);
}

static bool refuse_value(const Place *place, const char *expected, const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_STYLE | JSON_ENSURE_ASCII);
    return REFUSE(place, "must be %s, not %.80s", expected, text);
}

static bool check_range(const Place *place, double number)
{
    if (number < place->field->min) {
        return REFUSE(place, "must be at least %.15g, not %.15g", place->field->min, number);
    }
    if (number > place->field->max) {
        return REFUSE(place, "must be at most %.15g, not %.15g", place->field->max, number);
    }
    return true;
}

static bool check_size(const Place *place, size_t size, const char *unit)
{
    if (size < place->field->min) {
        return REFUSE(place, "must not be empty");
    }
    if (place->field->max > 0 && size > place->field->max) {
        return REFUSE(place, "has %zu %s; the limit is %.0f", size, unit, place->field->max);
    }
    return true;
}

static bool is_text(const json_t *value)
{
    return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
}

static bool decode_text(const Place *place, const json_t *value, void *member)
{
    if (!is_text(value)) {
        return refuse_value(place, "text", value);
    }
    if (place->field->kind == FIELD_NAME && !name_is_valid(json_string_value(value))) {
        return refuse_value(place, "a name of up to 63 letters, digits, '.', '_' or '-'", value);
    }
    if (!check_size(place, json_string_length(value), "bytes")) {
        return false;
    }
    g_free(*(char **)member);
    *(char **)member = g_strdup(json_string_value(value));
    return true;
}

static bool decode_texts(const Place *place, const json_t *value, void *member)
{
    if (!json_is_array(value)) {
        return refuse_value(place, "a list of texts", value);
    }
    size_t count = json_array_size(value);
    if (!check_size(place, count, "items")) {
        return false;
    }
    g_auto(GStrv) texts = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (!is_text(json_array_get(value, i))) {
            bool is_number = json_is_number(json_array_get(value, i));
            return refuse_value(
                place, is_number ? "a list of texts, with numbers in quotes" : "a list of texts",
                value);
        }
        texts[i] = g_strdup(json_string_value(json_array_get(value, i)));
    }
    g_strfreev(*(char ***)member);
    *(char ***)member = g_steal_pointer(&texts);
    return true;
}

static bool decode_bool(const Place *place, const json_t *value, void *member)
{
    *(bool *)member = json_is_true(value);
    return json_is_boolean(value) || refuse_value(place, "true or false", value);
}

static bool decode_number(const Place *place, const json_t *value, void *member)
{
    if (!json_is_number(value)) {
        return refuse_value(place, "a number", value);
    }
    *(double *)member = json_number_value(value);
    return check_range(place, *(double *)member);
}

static bool decode_int(const Place *place, const json_t *value, void *member)
{
    double number = json_number_value(value);
    if (!json_is_number(value) || number != trunc(number)) {
        return refuse_value(place, "a whole number", value);
    }
    if (!check_range(place, number)) {
        return false;
    }
    *(int *)member = (int)number;
    return true;
}

static bool decode_numbers(const Place *place, const json_t *value, void *member)
{
    if (json_array_size(value) == 0) {
        return refuse_value(place, "a list of one or more numbers", value);
    }
    Numbers *numbers = member;
    numbers->count = (int)json_array_size(value);
    numbers->values = g_renew(double, numbers->values, numbers->count);
    for (int i = 0; i < numbers->count; i++) {
        if (!decode_number(place, json_array_get(value, i), &numbers->values[i])) {
            return false;
        }
    }
    return true;
}

static bool decode_time(const Place *place, const json_t *value, void *member)
{
    if (!is_text(value)) {
        return refuse_value(place, "a time like \"2030-01-01T08:00:00Z\"", value);
    }
    g_autoptr(GError) cause = NULL;
    return time_parse(json_string_value(value), NULL, member, &cause) ||
           REFUSE(place, "%s", cause->message);
}

static bool decode_choice(const Place *place, const json_t *value, void *member)
{
    const char *const *choices = place->field->choices;
    for (int i = 0; choices[i] && is_text(value); i++) {
        if (g_str_equal(choices[i], json_string_value(value))) {
            *(int *)member = i;
            return true;
        }
    }
    g_autofree char *names = g_strjoinv(", ", (char **)choices);
    g_autofree char *expected = g_strconcat("one of ", names, NULL);
    return refuse_value(place, expected, value);
}

static bool decode_nested(const Place *place, const json_t *value, void *member)
{
    bool wants_array = place->field->kind == FIELD_ARRAY;
    if (wants_array ? !json_is_array(value) : !json_is_object(value)) {
        return refuse_value(place, wants_array ? "a list" : "an object", value);
    }
    json_decref(*(json_t **)member);
    *(json_t **)member = json_incref((json_t *)value);
    return true;
}

static bool decode_custom(const Place *place, const json_t *value, void *member)
{
    return place->field->codec->decode(place->field, value, member, place->error);
}

static bool decode_field(const Place *place, const json_t *value, void *target)
{
    static bool (*const decoders[])(const Place *, const json_t *, void *) = {
        [FIELD_TEXT] = decode_text,       [FIELD_NAME] = decode_text,
        [FIELD_TEXTS] = decode_texts,     [FIELD_BOOL] = decode_bool,
        [FIELD_INT] = decode_int,         [FIELD_NUMBER] = decode_number,
        [FIELD_NUMBERS] = decode_numbers, [FIELD_TIME] = decode_time,
        [FIELD_CHOICE] = decode_choice,   [FIELD_OBJECT] = decode_nested,
        [FIELD_ARRAY] = decode_nested,    [FIELD_CUSTOM] = decode_custom,
    };
    return decoders[place->field->kind](place, value, (char *)target + place->field->offset);
}

const Field *codec_find(const Field *fields, const char *name)
{
    for (const Field *field = fields; field->name; field++) {
        if (strcmp(field->name, name) == 0) {
            return field;
        }
    }
    return NULL;
}

static bool refuse_key(const Field *fields, const char *path, const char *key, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    Spelling spelling = {.typed = key};
    for (const Field *field = fields; field->name; field++) {
        spelling_offer(&spelling, field->name);
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", field->name);
    }
    g_autofree char *hint = spelling_hint(&spelling, "");
    return fail_field(error, path, key, "unknown key; the keys here are %s%s", known->str, hint);
}

bool codec_decode(const Field *fields, const json_t *object, const char *path, void *target,
                  GError **error)
{
    if (!json_is_object(object)) {
        return *path
                   ? fail_field(error, path, "", "must be an object")
                   : fail(error, ERROR_INPUT, "the document must be an object of keys and values");
    }
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        Place place = {codec_find(fields, key), path, error};
        if (!place.field) {
            return refuse_key(fields, path, key, error);
        }
        if (!json_is_null(value) && !decode_field(&place, value, target)) {
            return false;
        }
    }
    for (const Field *field = fields; field->name; field++) {
        if (field->required) {
            value = json_object_get(object, field->name);
            if (!value || json_is_null(value)) {
                return fail_field(error, path, field->name, "is required");
            }
        }
    }
    return true;
}

static json_t *words_to_json(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    json_t *list = json_array();
    for (char **word = words; *word; word++) {
        if (**word) {
            json_array_append_new(list, json_string(*word));
        }
    }
    return list;
}

/* Text that is not of the field's kind stays a string, for the decoder to refuse by name. */
static json_t *text_to_json(FieldKind kind, const char *text)
{
    if (kind == FIELD_TEXTS) {
        return words_to_json(text);
    }
    if (kind == FIELD_INT || kind == FIELD_NUMBER) {
        char *end;
        double number = g_ascii_strtod(text, &end);
        if (end != text && *end == '\0' && isfinite(number)) {
            return json_real(number);
        }
    }
    if (kind == FIELD_BOOL &&
        (g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0)) {
        return json_boolean(g_ascii_tolower(text[0]) == 't');
    }
    return json_string_nocheck(text);
}

bool codec_decode_text(const Field *field, const char *text, void *target, GError **error)
{
    Place place = {field, "", error};
    if (!g_utf8_validate(text, -1, NULL)) {
        return REFUSE(&place, "is not UTF-8 text");
    }
    if (field->kind == FIELD_CUSTOM) {
        return field->codec->decode_text(field, text, (char *)target + field->offset, error);
    }
    json_auto_t *value = text_to_json(field->kind, text);
    return decode_field(&place, value, target);
}

static json_t *texts_to_json(char *const *texts)
{
    json_t *list = json_array();
    for (; *texts; texts++) {
        json_array_append_new(list, json_string(*texts));
    }
    return list;
}

static json_t *numbers_to_json(const Numbers *numbers)
{
    json_t *list = json_array();
    for (int i = 0; i < numbers->count; i++) {
        json_array_append_new(list, number_to_json(numbers->values[i]));
    }
    return list;
}

/* NULL where the member is not set. */
static json_t *encode_member(const Field *field, const void *member)
{
    switch (field->kind) {
    case FIELD_TEXT:
    case FIELD_NAME:
        return json_string(*(char *const *)member);
    case FIELD_TEXTS:
        return *(char **const *)member ? texts_to_json(*(char **const *)member) : NULL;
    case FIELD_BOOL:
        return json_boolean(*(const bool *)member);
    case FIELD_INT:
        return json_integer(*(const int *)member);
    case FIELD_NUMBER:
        return number_to_json(*(const double *)member);
    case FIELD_NUMBERS:
        return numbers_to_json(member);
    case FIELD_TIME:
        return time_to_json(*(const Time *)member);
    case FIELD_CHOICE:
        return json_string(field->choices[*(const int *)member]);
    case FIELD_OBJECT:
    case FIELD_ARRAY:
        return json_incref(*(json_t *const *)member);
    case FIELD_CUSTOM:
        return field->codec->encode(field, member);
    }
    return NULL;
}

json_t *codec_encode(const Field *fields, const void *source)
{
    json_t *object = json_object();
    for (const Field *field = fields; field->name; field++) {
        json_t *value = encode_member(field, (const char *)source + field->offset);
        if (value || field->kind != FIELD_CUSTOM) {
            json_object_set_new_nocheck(object, field->name, value ? value : json_null());
        }
    }
    return object;
}

void codec_clear(const Field *fields, void *target)
{
    for (const Field *field = fields; field->name; field++) {
        void *member = (char *)target + field->offset;
        if (field->kind == FIELD_TEXT || field->kind == FIELD_NAME) {
            g_clear_pointer((char **)member, g_free);
        } else if (field->kind == FIELD_TEXTS) {
            g_clear_pointer((char ***)member, g_strfreev);
        } else if (field->kind == FIELD_NUMBERS) {
            g_clear_pointer(&((Numbers *)member)->values, g_free);
        } else if (field->kind == FIELD_OBJECT || field->kind == FIELD_ARRAY) {
            g_clear_pointer((json_t **)member, json_decref);
        } else if (field->kind == FIELD_CUSTOM) {
            field->codec->clear(member);
        }
    }
}
