#include "api/http/data.h"

#include <math.h>

#include "datacenter/stores/store_files.h"
#include "sql/files.h"

static bool measure_in_store(const Request *request, const JobSpec *spec, const JobFile *input,
                             double *size_bytes, GError **error)
{
    const Store *store = store_for_file(request->fleet, spec, DIRECTION_INPUT, input, error);
    g_autoptr(FileStream) stream =
        store ? store_file_read(request->fleet, store, input->file, error) : NULL;
    *size_bytes = stream ? (double)stream->size_bytes : NAN;
    return stream != NULL;
}

static bool measure_in_database(const Request *request, const JobSpec *spec, const JobFile *input,
                                double *size_bytes, GError **error)
{
    FileKey key;
    StoredFile file;
    bool found = files_key_of_input(spec, input, &key, error) &&
                 files_find(request->database, &key, &file, error);
    *size_bytes = found ? (double)file.size_bytes : NAN;
    return found;
}

/* Null for a file that may still be to come. */
static json_t *measure(const Request *request, const JobSpec *spec, int index, GError **error)
{
    const JobFile *input = job_file(spec->data, DIRECTION_INPUT, index);
    g_autoptr(GError) cause = NULL;
    double size_bytes;
    if ((input->store ? measure_in_store : measure_in_database)(request, spec, input, &size_bytes,
                                                                &cause) ||
        (!input->upload && cause->code == ERROR_NOT_FOUND)) {
        return number_to_json(size_bytes);
    }
    fail(error, cause->code == ERROR_UNAVAILABLE ? ERROR_UNAVAILABLE : ERROR_FIELD,
         "inputs[%d]: %s", index, cause->message);
    return NULL;
}

static char *source_of(const JobSpec *spec, const JobFile *input)
{
    const char *place = input->store ? input->store : input->job ? "job" : "upload";
    return g_strjoin("\n", spec->project ? spec->project : "", place, input->job ? input->job : "",
                     input->upload ? input->upload : input->file, NULL);
}

bool inputs_measure(const Request *request, JobSpec *spec, json_t *sizes, GError **error)
{
    json_auto_t *known = sizes ? json_incref(sizes) : json_object();
    for (int index = 0; index < job_file_count(spec->data, DIRECTION_INPUT); index++) {
        JobFile *input = job_file(spec->data, DIRECTION_INPUT, index);
        g_autofree char *source = source_of(spec, input);
        if (!json_object_get(known, source) &&
            json_object_set_new(known, source, measure(request, spec, index, error)) != 0) {
            return false;
        }
        const json_t *size = json_object_get(known, source);
        input->size_bytes = json_is_null(size) ? input->size_bytes : json_number_value(size);
    }
    return true;
}
