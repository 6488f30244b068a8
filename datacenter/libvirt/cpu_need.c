#include "datacenter/libvirt/cpu_need.h"

#define DIGEST_LENGTH 8

static char *read_host_cpu(virConnect *connection, GError **error)
{
    g_autoptr(xmlDoc) capabilities = xml_take(virConnectGetCapabilities(connection));
    if (!capabilities) {
        fail_libvirt(error, "read the host's capabilities");
        return NULL;
    }
    return xml_join(capabilities, "/capabilities/host/cpu/*[self::arch or self::model or "
                                  "self::vendor or self::signature or self::feature]");
}

CpuNeed *cpu_need_new(virConnect *connection, xmlDoc *description, GError **error)
{
    g_autoptr(CpuNeed) need = g_new0(CpuNeed, 1);
    need->virtualization = xml_text(description, "/domain/@type");
    need->architecture = xml_text(description, "/domain/os/type/@arch");
    g_autofree char *model = xml_text(description, "/domain/cpu[@mode='custom']/model");
    if (*model) {
        g_autofree char *parts =
            xml_join(description, "/domain/cpu/*[self::model or self::vendor or self::feature]");
        need->model_xml = g_strconcat("<cpu mode='custom' match='exact'>", parts, "</cpu>", NULL);
    } else if (!(need->host_cpu = read_host_cpu(connection, error))) {
        return NULL;
    }
    g_autofree char *all = g_strconcat(need->virtualization, need->architecture,
                                       *model ? need->model_xml : need->host_cpu, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
    need->name = g_strdup_printf("%s-%.*s", *model ? model : "host", DIGEST_LENGTH, digest);
    return g_steal_pointer(&need);
}

void cpu_need_free(CpuNeed *need)
{
    if (need) {
        g_free(need->name);
        g_free(need->virtualization);
        g_free(need->architecture);
        g_free(need->model_xml);
        g_free(need->host_cpu);
        g_free(need);
    }
}

bool cpu_need_check(const CpuNeed *need, virConnect *connection, GError **error)
{
    if (need->host_cpu) {
        g_autofree char *host_cpu = read_host_cpu(connection, error);
        return host_cpu && (g_str_equal(host_cpu, need->host_cpu) ||
                            fail(error, ERROR_CONFLICT,
                                 "it uses its host's own CPU, and the destination's is another"));
    }
    if (virConnectCompareHypervisorCPU(connection, NULL, need->architecture, NULL,
                                       need->virtualization, need->model_xml,
                                       VIR_CONNECT_COMPARE_CPU_FAIL_INCOMPATIBLE) > 0) {
        return true;
    }
    /* The second is the answer of a host that lacks KVM, or an emulator of that architecture. */
    if (virGetLastErrorCode() == VIR_ERR_CPU_INCOMPATIBLE ||
        virGetLastErrorCode() == VIR_ERR_INVALID_ARG) {
        return fail(error, ERROR_CONFLICT, "the destination cannot provide its CPU: %s",
                    virGetLastErrorMessage());
    }
    return fail_libvirt(error, "compare CPUs");
}
