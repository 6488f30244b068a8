#include "models/declared_vms.h"

#include "models/codec_part.h"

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

/* `taken` holds the host and name of each VM so far. */
static bool check(const Fleet *fleet, const WorkloadVm *entry, GHashTable *taken, const char *path,
                  GError **error)
{
    if (entry->host == NO_INDEX || fleet_pool_of(fleet, entry->host)->driver != DRIVER_SIMULATED) {
        return fail_field(error, path, "host", "must name a host with driver: simulated");
    }
    if (!g_hash_table_add(taken, g_strdup_printf("%d %s", entry->host, entry->vm->name))) {
        return fail_field(error, path, "name", "its host already has a VM named \"%s\"",
                          entry->vm->name);
    }
    g_autoptr(GError) cause = NULL;
    return vm_rules_check(&entry->vm->rules, fleet, fleet->network, &cause) ||
           fail_field(error, path, "", "%s", cause->message);
}

static bool decode_vm(const Fleet *fleet, VmWorkload *workload, int index, GHashTable *taken,
                      GError **error)
{
    g_autofree char *path = g_strdup_printf("simulated_vms[%d]", index);
    json_auto_t *rest = json_copy(json_array_get(fleet->simulated_vms, index));
    WorkloadVm *entry = vm_workload_at(workload, index);
    entry->vm->rules.managed = false;
    Declaration declaration = {.usage_percent = DEFAULT_USAGE_PERCENT};
    bool decoded = codec_take_part(declaration_fields, rest, path, &declaration, error) &&
                   codec_take_part(vm_fields, rest, path, entry->vm, error) &&
                   codec_decode(vm_rules_fields, rest, path, &entry->vm->rules, error);
    entry->host = decoded ? fleet_find_host(fleet, declaration.host) : NO_INDEX;
    workload->usage_percent[index] = (float)declaration.usage_percent;
    codec_clear(declaration_fields, &declaration);
    return decoded && check(fleet, entry, taken, path, error);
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
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < count; i++) {
        if (!decode_vm(fleet, workload, i, taken, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&workload);
}
