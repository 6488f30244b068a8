#include "api/cli/job_source.h"

#include <string.h>

#include "api/cli/sbatch.h"
#include "api/cli/typed.h"
#include "datacenter/formats/jobs_linked.h"
#include "datacenter/formats/workflow_file.h"
#include "datacenter/formats/yaml.h"

JobSource job_source_of(const CliCall *call)
{
    guint before = g_strv_length(call->command_line) - g_strv_length(call->arguments) - 1;
    if (g_str_equal(call->command_line[before], "--")) {
        return GIVEN_COMMAND;
    }
    if (jobs_is_workflow(call->arguments[0])) {
        return GIVEN_WORKFLOW;
    }
    return sbatch_is_script(call->arguments[0]) ? GIVEN_SCRIPT : GIVEN_COMMAND;
}

json_t *job_source_read(const CliCall *call, JobSource source, bool *waits, GError **error)
{
    char **arguments = call->arguments;
    if (source == GIVEN_WORKFLOW && arguments[1]) {
        fail(error, ERROR_INPUT, "a workflow takes no arguments; put %s before %s", arguments[1],
             arguments[0]);
        return NULL;
    }
    if (source == GIVEN_WORKFLOW) {
        return workflow_file_read(arguments[0], error);
    }
    if (source == GIVEN_SCRIPT && arguments[1] && g_str_has_prefix(arguments[1], "--")) {
        g_message("%s goes to the script; options for sunward come before it", arguments[1]);
    }
    json_auto_t *job =
        source == GIVEN_SCRIPT ? sbatch_read(arguments[0], waits, error) : json_object();
    json_auto_t *command = json_array();
    for (char **argument = arguments; job && *argument; argument++) {
        if (json_array_append_new(command, typed_text(*argument, error)) != 0) {
            return NULL;
        }
    }
    json_object_set(job, "command", command);
    return g_steal_pointer(&job);
}

bool job_set_variables(json_t *job, char **variables, GError **error)
{
    if (variables && !json_object_get(job, "env")) {
        json_object_set_new(job, "env", json_object());
    }
    for (; variables && *variables; variables++) {
        g_autofree char *name = g_strndup(*variables, strcspn(*variables, "="));
        const char *given = strchr(*variables, '=');
        const char *value = given ? given + 1 : g_getenv(name);
        if (!value) {
            return fail(error, ERROR_INPUT, "--env: %s is not set here; give NAME=VALUE", name);
        }
        if (json_object_set_new(json_object_get(job, "env"), name, json_string(value)) != 0) {
            return fail(error, ERROR_INPUT, "--env: %s is not UTF-8 text", name);
        }
    }
    return true;
}

bool job_set_fields(json_t *job, char **settings, GError **error)
{
    for (; settings && *settings; settings++) {
        g_auto(GStrv) pair = g_strsplit(*settings, "=", 2);
        if (!pair[0] || !pair[1] || !name_is_valid(pair[0])) {
            return fail(error, ERROR_INPUT, "--set: \"%s\" is not FIELD=VALUE", *settings);
        }
        if (json_object_set_new(job, pair[0], yaml_to_json(pair[1], strlen(pair[1]), error)) != 0) {
            g_prefix_error(error, "--set %s: ", pair[0]);
            return false;
        }
    }
    return true;
}
