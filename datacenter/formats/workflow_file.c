#include "datacenter/formats/workflow_file.h"

#include "datacenter/formats/file.h"
#include "datacenter/formats/yaml.h"

#define WORKFLOW_FILE_LIMIT_MIB 128

json_t *workflow_file_read(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, WORKFLOW_FILE_LIMIT_MIB, error);
    if (!text) {
        return NULL;
    }
    /* JSON is YAML too, but its own parser is the faster. */
    json_auto_t *json = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    json = json ? json : yaml_file_to_json(path, text, error);
    if (json && !json_is_object(json) && !json_is_array(json)) {
        fail_at(error, path, 0, "must hold a workflow: keys and values, with a list under jobs");
        return NULL;
    }
    return json_is_array(json) ? json_pack("{sO}", "jobs", json) : json_incref(json);
}
