#include "models/requirements.h"

bool requirements_met(const JobData *data, const ServerModel *model, GError **error)
{
    if (!data) {
        return true;
    }
    if (data->architecture && g_strcmp0(data->architecture, model->architecture) != 0) {
        return fail_field(error, "", "architecture", "the %s hosts are not declared as %s",
                          model->name, data->architecture);
    }
    for (char **label = data->labels; label && *label; label++) {
        if (!model->labels || !g_strv_contains((const char *const *)model->labels, *label)) {
            return fail_field(error, "", "labels", "the %s hosts lack the label \"%.80s\"",
                              model->name, *label);
        }
    }
    return model->memory_gib >= data->host_memory_gib ||
           fail_field(error, "", "host_memory_gib", "the %s hosts have %g GiB, not %g", model->name,
                      model->memory_gib, data->host_memory_gib);
}

static bool is_met_anywhere(const JobData *data, const Fleet *fleet)
{
    for (int pool = 0; pool < fleet->pool_count; pool++) {
        if (requirements_met(data, fleet->pools[pool].model, NULL)) {
            return true;
        }
    }
    return false;
}

bool requirements_check(const JobData *data, const Fleet *fleet, GError **error)
{
    if (!data) {
        return true;
    }
    if (!is_met_anywhere(&(JobData){.architecture = data->architecture}, fleet)) {
        return fail_field(error, "", "architecture", "no host is declared as %s",
                          data->architecture);
    }
    for (char **label = data->labels; label && *label; label++) {
        if (!is_met_anywhere(&(JobData){.labels = (char *[]){*label, NULL}}, fleet)) {
            return fail_field(error, "", "labels", "no host has the label \"%.80s\"", *label);
        }
    }
    return is_met_anywhere(&(JobData){.host_memory_gib = data->host_memory_gib}, fleet) ||
           fail_field(error, "", "host_memory_gib", "no host has %g GiB", data->host_memory_gib);
}
