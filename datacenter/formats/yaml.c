#include "datacenter/formats/yaml.h"

#include <string.h>
#include <yaml.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/number.h"
#include "models/codec.h"

#define DEPTH_LIMIT 64
#define ALIAS_LIMIT_MIB 64
#define VALUE_BYTES 64 /* about what Jansson spends on a value */
#define MERGE_KEY "<<"
#define NO_BREAK_SPACE "\u00A0"

typedef struct {
    const char *path;
    const char *text;
    size_t size;
    yaml_parser_t parser;
    yaml_event_t event;
    GHashTable *anchors;
    size_t alias_bytes;
    GString *field; /* of the value being read */
    const char *wanted_field;
    size_t wanted_line;
    GError **error;
} Reader;

#define REFUSE(reader, ...)                                                                        \
    fail_at((reader)->error, (reader)->path, (reader)->event.start_mark.line + 1, __VA_ARGS__)

static json_t *read_value(Reader *reader, int depth);

bool field_is_within(const char *field, const char *holder)
{
    return g_str_has_prefix(field, holder) && strchr(".[", field[strlen(holder)]);
}

/* Text copied from a web page has them, and they look like spaces. Returns 0 unless one is on
 * `line` or the line before it. */
static size_t find_no_break_space(const Reader *reader, size_t line)
{
    size_t number = 1;
    for (size_t i = 0; i + 1 < reader->size && number <= line; i++) {
        if (number + 1 >= line &&
            memcmp(reader->text + i, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0) {
            return number;
        }
        number += reader->text[i] == '\n';
    }
    return 0;
}

static bool advance(Reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event)) {
        return true;
    }
    if (parser->error == YAML_READER_ERROR) {
        return fail_at(reader->error, reader->path,
                       text_line_at(reader->text, parser->problem_offset), "%s", parser->problem);
    }
    size_t line = parser->problem_mark.line + 1;
    size_t spaced_line = find_no_break_space(reader, line);
    if (spaced_line) {
        return fail_at(reader->error, reader->path, line,
                       "%s; line %zu has a no-break space, which YAML does not take for a space",
                       parser->problem, spaced_line);
    }
    if (strstr(parser->problem, "cannot start any token")) {
        return fail_at(reader->error, reader->path, line,
                       "a character is not allowed here; indent with spaces, not tabs, and quote "
                       "text that begins with a symbol");
    }
    if (!parser->context) {
        return fail_at(reader->error, reader->path, line, "%s", parser->problem);
    }
    return fail_at(reader->error, reader->path, line, "%s %s that begins on line %zu",
                   parser->problem, parser->context, parser->context_mark.line + 1);
}

static void note_line(Reader *reader)
{
    if (reader->wanted_field && field_is_within(reader->wanted_field, reader->field->str)) {
        reader->wanted_line = reader->event.start_mark.line + 1;
    }
}

static json_t *plain_scalar_to_json(const char *text)
{
    if (g_strv_contains((const char *[]){"", "~", "null", "Null", "NULL", NULL}, text)) {
        return json_null();
    }
    if (g_strv_contains((const char *[]){"true", "True", "TRUE", "false", "False", "FALSE", NULL},
                        text)) {
        return json_boolean(g_ascii_tolower(*text) == 't');
    }
    double number;
    const char *end = number_scan(text, &number);
    /* 010 is eight in YAML 1.1 and ten in 1.2, so here it is neither. */
    bool padded = text[0] == '0' && g_ascii_isdigit(text[1]);
    return end && !*end && !padded ? number_to_json(number) : json_string_nocheck(text);
}

static json_t *read_scalar(Reader *reader)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    if (tag && strcmp(tag, YAML_STR_TAG) != 0) {
        REFUSE(reader, "the tag %.80s is not supported", tag);
        return NULL;
    }
    return !tag && reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE
               ? plain_scalar_to_json(text)
               : json_stringn_nocheck(text, reader->event.data.scalar.length);
}

/* Counts what a copy of `value` would take against the limits. */
static bool charge_copy(Reader *reader, json_t *value, int depth)
{
    reader->alias_bytes += VALUE_BYTES + json_string_length(value);
    if (depth > DEPTH_LIMIT || reader->alias_bytes > (size_t)ALIAS_LIMIT_MIB << 20) {
        return REFUSE(reader, "aliases expand past the limit of %d MiB or %d levels",
                      ALIAS_LIMIT_MIB, DEPTH_LIMIT);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!charge_copy(reader, json_array_get(value, i), depth + 1)) {
            return false;
        }
    }
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        reader->alias_bytes += strlen(key);
        if (!charge_copy(reader, member, depth + 1)) {
            return false;
        }
    }
    return true;
}

/* A copy, so that an override of one use leaves the others alone. */
static json_t *read_alias(Reader *reader, int depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    json_t *value = g_hash_table_lookup(reader->anchors, name);
    if (!value) {
        REFUSE(reader, "no anchor &%.80s is complete before this alias", name);
        return NULL;
    }
    return charge_copy(reader, value, depth) ? json_deep_copy(value) : NULL;
}

static json_t *read_list(Reader *reader, int depth)
{
    json_auto_t *list = json_array();
    size_t length = reader->field->len;
    while (advance(reader)) {
        g_string_truncate(reader->field, length);
        if (reader->event.type == YAML_SEQUENCE_END_EVENT) {
            return json_incref(list);
        }
        g_string_append_printf(reader->field, "[%zu]", json_array_size(list));
        note_line(reader);
        if (json_array_append_new(list, read_value(reader, depth + 1)) != 0) {
            break;
        }
    }
    return NULL;
}

static bool read_member(Reader *reader, json_t *object, int depth)
{
    if (reader->event.type != YAML_SCALAR_EVENT ||
        memchr(reader->event.data.scalar.value, 0, reader->event.data.scalar.length)) {
        return REFUSE(reader, "a key must be text");
    }
    g_autofree char *key = g_strdup((const char *)reader->event.data.scalar.value);
    g_string_append_printf(reader->field, "%s%s", reader->field->len ? "." : "", key);
    if (json_object_get(object, key)) {
        return REFUSE(reader, "%.200s: is given twice", reader->field->str);
    }
    note_line(reader);
    return advance(reader) &&
           json_object_set_new_nocheck(object, key, read_value(reader, depth + 1)) == 0;
}

static bool merge(Reader *reader, json_t *object)
{
    json_auto_t *sources = json_incref(json_object_get(object, MERGE_KEY));
    json_object_del(object, MERGE_KEY);
    size_t count = json_is_array(sources) ? json_array_size(sources) : sources != NULL;
    for (size_t i = 0; i < count; i++) {
        json_t *source = json_is_array(sources) ? json_array_get(sources, i) : sources;
        if (json_object_update_missing(object, source) != 0) {
            return REFUSE(reader, MERGE_KEY " takes an object or a list of objects");
        }
    }
    return true;
}

static json_t *read_object(Reader *reader, int depth)
{
    json_auto_t *object = json_object();
    size_t length = reader->field->len;
    while (advance(reader)) {
        g_string_truncate(reader->field, length);
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            return merge(reader, object) ? json_incref(object) : NULL;
        }
        if (!read_member(reader, object, depth)) {
            break;
        }
    }
    return NULL;
}

static json_t *read_value(Reader *reader, int depth)
{
    const yaml_event_t *event = &reader->event;
    if (depth > DEPTH_LIMIT) {
        REFUSE(reader, "values are nested past the limit of %d levels", DEPTH_LIMIT);
        return NULL;
    }
    g_autofree char *anchor = NULL;
    json_t *value;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        anchor = g_strdup((const char *)event->data.scalar.anchor);
        value = read_scalar(reader);
        break;
    case YAML_SEQUENCE_START_EVENT:
        anchor = g_strdup((const char *)event->data.sequence_start.anchor);
        value = read_list(reader, depth);
        break;
    case YAML_MAPPING_START_EVENT:
        anchor = g_strdup((const char *)event->data.mapping_start.anchor);
        value = read_object(reader, depth);
        break;
    default:
        return read_alias(reader, depth);
    }
    if (anchor && value) {
        g_hash_table_insert(reader->anchors, g_steal_pointer(&anchor), json_incref(value));
    }
    return value;
}

/* Empty documents, such as what follows a closing "---", do not count. */
static json_t *read_stream(Reader *reader)
{
    json_auto_t *document = json_null();
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT) {
            return json_incref(document);
        }
        if (reader->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        size_t line = reader->event.start_mark.line + 1;
        json_auto_t *value = advance(reader) ? read_value(reader, 1) : NULL;
        if (!value) {
            break;
        }
        if (json_is_null(document)) {
            document = json_incref(value);
        } else if (!json_is_null(value)) {
            fail_at(reader->error, reader->path, line,
                    "a second document begins; only one is read");
            break;
        }
    }
    return NULL;
}

static void release(void *value)
{
    json_decref(value);
}

static json_t *read_text(Reader *reader, const char *text, size_t size)
{
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release);
    g_autoptr(GString) field = g_string_new(NULL);
    reader->text = text;
    reader->size = size;
    reader->anchors = anchors;
    reader->field = field;
    yaml_parser_initialize(&reader->parser);
    yaml_parser_set_input_string(&reader->parser, (const unsigned char *)(size ? text : ""), size);
    json_t *document = read_stream(reader);
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    return document;
}

json_t *yaml_to_json(const char *text, size_t size, GError **error)
{
    return read_text(&(Reader){.error = error}, text, size);
}

json_t *yaml_file_to_json(const char *path, const char *text, GError **error)
{
    return read_text(&(Reader){.path = path, .error = error}, text, strlen(text));
}

/* Only a failure needs a line, so the text is read again rather than every line kept. */
size_t yaml_find_line(const char *text, const char *field)
{
    Reader reader = {.wanted_field = field, .wanted_line = 1};
    json_decref(read_text(&reader, text, strlen(text)));
    return reader.wanted_line;
}
