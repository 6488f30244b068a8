#include "models/job_data.h"

#include <math.h>
#include <string.h>

#include "models/codec_list.h"

#define PATH_LIMIT_BYTES 1024
#define PATH_PART_LIMIT_BYTES 255
#define SIZE_LIMIT_BYTES 1e15

static const Field input_fields[] = {
    {FIELD(JobFile, path, FIELD_TEXT), .min = 1, .max = PATH_LIMIT_BYTES},
    {FIELD(JobFile, upload, FIELD_TEXT), .min = 1, .max = PATH_LIMIT_BYTES},
    {FIELD(JobFile, store, FIELD_NAME)},
    {FIELD(JobFile, job, FIELD_TEXT), .min = 1, .max = PATH_LIMIT_BYTES},
    {FIELD(JobFile, file, FIELD_TEXT), .min = 1, .max = PATH_LIMIT_BYTES},
    {FIELD(JobFile, size_bytes, FIELD_NUMBER), .max = SIZE_LIMIT_BYTES},
    {0},
};

static const Field output_fields[] = {
    {FIELD(JobFile, path, FIELD_TEXT), .required = true, .min = 1, .max = PATH_LIMIT_BYTES},
    {FIELD(JobFile, store, FIELD_NAME)},
    {FIELD(JobFile, file, FIELD_TEXT), .min = 1, .max = PATH_LIMIT_BYTES},
    {FIELD(JobFile, size_bytes, FIELD_NUMBER), .max = SIZE_LIMIT_BYTES},
    {0},
};

static const Field requirement_fields[] = {
    {FIELD(JobData, architecture, FIELD_NAME)},
    {FIELD(JobData, labels, FIELD_TEXTS), .max = 64},
    {FIELD(JobData, host_memory_gib, FIELD_NUMBER), .max = 1e6},
    {0},
};

static const JobFile blank_file = {.size_bytes = NAN};

static const ListType list_types[] = {
    [DIRECTION_INPUT] = {input_fields, &blank_file, sizeof(JobFile), JOB_FILE_COUNT_LIMIT},
    [DIRECTION_OUTPUT] = {output_fields, &blank_file, sizeof(JobFile), JOB_FILE_COUNT_LIMIT},
};

bool relative_path_is_valid(const char *path)
{
    for (const char *letter = path; *letter; letter++) {
        if (g_ascii_iscntrl(*letter)) {
            return false;
        }
    }
    for (const char *part = path;; part++) {
        size_t length = strcspn(part, "/");
        bool is_dots_or_empty = length <= 2 && strspn(part, ".") == length;
        if (is_dots_or_empty || length > PATH_PART_LIMIT_BYTES) {
            return false;
        }
        part += length;
        if (!*part) {
            return true;
        }
    }
}

static JobData *job_data_new(void)
{
    JobData *data = g_new0(JobData, 1);
    data->inputs = g_array_new(FALSE, FALSE, sizeof(JobFile));
    data->outputs = g_array_new(FALSE, FALSE, sizeof(JobFile));
    return data;
}

static void copy_files(GArray *copies, const GArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        const JobFile *file = &g_array_index(files, JobFile, i);
        JobFile copy = {g_strdup(file->path), g_strdup(file->upload), g_strdup(file->store),
                        g_strdup(file->job),  g_strdup(file->file),   file->size_bytes};
        g_array_append_val(copies, copy);
    }
}

JobData *job_data_copy(const JobData *data)
{
    if (!data) {
        return NULL;
    }
    JobData *copy = job_data_new();
    copy_files(copy->inputs, data->inputs);
    copy_files(copy->outputs, data->outputs);
    copy->architecture = g_strdup(data->architecture);
    copy->labels = g_strdupv(data->labels);
    copy->host_memory_gib = data->host_memory_gib;
    return copy;
}

void job_data_free(JobData *data)
{
    if (data) {
        codec_free_list(&list_types[DIRECTION_INPUT], data->inputs);
        codec_free_list(&list_types[DIRECTION_OUTPUT], data->outputs);
        codec_clear(requirement_fields, data);
        g_free(data);
    }
}

static bool check_path(const char *place, const char *key, const char *path, GError **error)
{
    return !path || relative_path_is_valid(path) ||
           fail_field(error, place, key,
                      "must be a relative path with no empty, \".\" or \"..\" part and no control "
                      "character, not \"%.80s\"",
                      path);
}

static bool complete_file(JobFile *file, Direction direction, const char *place, GError **error)
{
    if (direction == DIRECTION_INPUT && !!file->upload + !!file->store + !!file->job != 1) {
        return fail_field(error, place, "", "must name exactly one of upload, store and job");
    }
    if (file->file && !file->store && !file->job) {
        return fail_field(error, place, "file", "goes with a store or a job");
    }
    if (!check_path(place, "path", file->path, error) ||
        !check_path(place, "upload", file->upload, error) ||
        !check_path(place, "file", file->file, error)) {
        return false;
    }
    const char *source = file->upload ? file->upload : file->file;
    if (!file->path && !source) {
        return fail_field(error, place, "file", "is required");
    }
    if (!file->path) {
        const char *slash = strrchr(source, '/');
        file->path = g_strdup(slash ? slash + 1 : source);
    }
    if (!file->file && (file->store || file->job)) {
        file->file = g_strdup(file->path);
    }
    return true;
}

/* Of two files bound for one place, the second would replace the first. */
static bool claim_target(GHashTable *targets, const JobFile *file, Direction direction,
                         const char *place, GError **error)
{
    char *target = direction == DIRECTION_OUTPUT && file->store
                       ? g_strconcat("/", file->store, "/", file->file, NULL)
                       : g_strdup(file->path);
    return g_hash_table_add(targets, target) ||
           fail_field(error, place, "", "goes to the same place as an earlier file");
}

static bool decode_files(const Field *field, const json_t *json, GArray *files, Direction direction,
                         GError **error)
{
    if (!json_is_array(json)) {
        return fail_field(error, "", field->name, "must be a list");
    }
    if (!codec_decode_list(&list_types[direction], json, field->name, files, error)) {
        return false;
    }
    g_autoptr(GHashTable) targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < files->len; i++) {
        JobFile *file = &g_array_index(files, JobFile, i);
        g_autofree char *place = g_strdup_printf("%s[%u]", field->name, i);
        if (!complete_file(file, direction, place, error) ||
            !claim_target(targets, file, direction, place, error)) {
            return false;
        }
    }
    return true;
}

static Direction direction_of(const Field *field)
{
    return strcmp(field->name, "inputs") == 0 ? DIRECTION_INPUT : DIRECTION_OUTPUT;
}

static GArray *files_of(const JobData *data, const Field *field)
{
    return direction_of(field) == DIRECTION_INPUT ? data->inputs : data->outputs;
}

static JobData *made_if_missing(JobData **data)
{
    return *data ? *data : (*data = job_data_new());
}

static bool decode(const Field *field, const json_t *json, void *member, GError **error)
{
    JobData *data = made_if_missing(member);
    if (!codec_find(requirement_fields, field->name)) {
        return decode_files(field, json, files_of(data, field), direction_of(field), error);
    }
    json_auto_t *object = json_pack("{sO}", field->name, json);
    return codec_decode(requirement_fields, object, "", data, error);
}

static bool decode_text(const Field *field, const char *text, void *member, GError **error)
{
    const Field *requirement = codec_find(requirement_fields, field->name);
    if (requirement) {
        return codec_decode_text(requirement, text, made_if_missing(member), error);
    }
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    json_auto_t *files = json_array();
    for (char **word = words; *word; word++) {
        if (**word &&
            json_array_append_new(files, job_file_from_text(*word, direction_of(field), error))) {
            return false;
        }
    }
    return decode(field, files, member, error);
}

static json_t *encode(const Field *field, const void *member)
{
    const JobData *data = *(JobData *const *)member;
    if (!data) {
        return NULL;
    }
    if (!codec_find(requirement_fields, field->name)) {
        return codec_encode_list(&list_types[direction_of(field)], files_of(data, field));
    }
    json_auto_t *requirements = codec_encode(requirement_fields, data);
    return json_incref(json_object_get(requirements, field->name));
}

static void clear(void *member)
{
    g_clear_pointer((JobData **)member, job_data_free);
}

const FieldCodec job_data_codec = {decode, decode_text, encode, clear};
