#include "models/declared_vms.h"

#define DEFAULT_USAGE_PERCENT 20

typedef struct {
    char *host;
    char *origin; /* the host that its UUID follows from, if that is another */
    double usage_percent;
} Declaration;

static const Field declaration_fields[] = {
    {FIELD(Declaration, host, FIELD_TEXT), .required = true},
    {FIELD(Declaration, origin, FIELD_NAME)},
    {FIELD(Declaration, usage_percent, FIELD_NUMBER), .max = 100},
    {0},
};

/* Takes the keys of `fields` out of `rest`, and decodes them. */
static bool take_part(const Field *fields, json_t *rest, const char *path, void *target,
                      GError **error)
{
    json_auto_t *part = json_object();
    for (const Field *field = fields; field->name; field++) {
        json_object_set(part, field->name, json_object_get(rest, field->name));
        json_object_del(rest, field->name);
    }
    return codec_decode(fields, part, path, target, error);
}

static bool check(const Fleet *fleet, const VmWorkload *workload, int index, const char *path,
                  GError **error)
{
    const WorkloadVm *entry = vm_workload_at(workload, index);
    if (entry->host == NO_INDEX || fleet_pool_of(fleet, entry->host)->driver != DRIVER_SIMULATED) {
        return fail_field(error, path, "host", "must name a host with driver: simulated");
    }
    for (const WorkloadVm *other = vm_workload_at(workload, 0); other < entry; other++) {
        if (other->host == entry->host && g_str_equal(other->vm->name, entry->vm->name)) {
            return fail_field(error, path, "name", "its host already has a VM named \"%s\"",
                              entry->vm->name);
        }
    }
    g_autoptr(GError) cause = NULL;
    return vm_rules_check(&entry->vm->rules, fleet, fleet->network, &cause) ||
           fail_field(error, path, "", "%s", cause->message);
}

static bool decode_vm(const Fleet *fleet, VmWorkload *workload, int index, GError **error)
{
    g_autofree char *path = g_strdup_printf("simulated_vms[%d]", index);
    json_auto_t *rest = json_copy(json_array_get(fleet->simulated_vms, index));
    WorkloadVm *entry = vm_workload_at(workload, index);
    entry->vm->rules.managed = false;
    Declaration declaration = {.usage_percent = DEFAULT_USAGE_PERCENT};
    bool decoded = take_part(declaration_fields, rest, path, &declaration, error) &&
                   take_part(vm_fields, rest, path, entry->vm, error) &&
                   codec_decode(vm_rules_fields, rest, path, &entry->vm->rules, error);
    entry->host = decoded ? fleet_find_host(fleet, declaration.host) : NO_INDEX;
    workload->usage_percent[index] = (float)declaration.usage_percent;
    codec_clear(declaration_fields, &declaration);
    return decoded && check(fleet, workload, index, path, error);
}

VmWorkload *declared_vms_decode(const Fleet *fleet, GError **error)
{
    g_autoptr(VmWorkload) workload = vm_workload_new();
    int count = (int)json_array_size(fleet->simulated_vms);
    for (int i = 0; i < count; i++) {
        vm_workload_add(workload);
    }
    vm_workload_reserve(workload, 1);
    workload->times[1] = TIME_NEVER;
    for (int i = 0; i < count; i++) {
        if (!decode_vm(fleet, workload, i, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&workload);
}
