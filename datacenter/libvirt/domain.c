#include "datacenter/libvirt/domain.h"

#include <inttypes.h>

#define MARK_NAMESPACE "urn:sunward:task"
/* A panic reboots, which ends the VM. On a busy host, the timer check fails by mistake. */
#define KERNEL_OPTIONS "console=ttyS0 quiet panic=-1 no_timer_check"
#define QUOTA_PERIOD_US 100000
#define NO_QUOTA (-1)
#define ODD_MEMORY_KIB 8

DomainIdentity domain_identity(const char *installation, int64_t job_id, int attempt, int rank)
{
    g_autofree char *numbers = g_strdup_printf("%" PRId64 "-%d-%d", job_id, attempt, rank);
    g_autofree char *source = g_strconcat(installation, "/", numbers, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, source, -1);
    DomainIdentity identity = {.job_id = job_id, .attempt = attempt, .rank = rank};
    /* The two eights are the version and the variant of a custom UUID in RFC 9562. */
    g_snprintf(identity.uuid, sizeof identity.uuid, "%.8s-%.4s-8%.3s-8%.3s-%.12s", digest,
               digest + 8, digest + 12, digest + 15, digest + 18);
    g_snprintf(identity.name, sizeof identity.name, "sunward-%s-%.8s", numbers, digest);
    return identity;
}

bool domain_has_task_name(virDomain *domain)
{
    return g_regex_match_simple("^sunward-\\d+-\\d+-\\d+-[0-9a-f]{8}$", virDomainGetName(domain), 0,
                                0);
}

bool domain_identify(virDomain *domain, const char *installation, DomainIdentity *identity)
{
    if (!domain_has_task_name(domain)) {
        return false;
    }
    g_auto(GStrv) parts = g_strsplit(virDomainGetName(domain), "-", -1);
    *identity = domain_identity(installation, g_ascii_strtoll(parts[1], NULL, 10),
                                (int)g_ascii_strtoll(parts[2], NULL, 10),
                                (int)g_ascii_strtoll(parts[3], NULL, 10));
    return g_str_equal(identity->name, virDomainGetName(domain));
}

/* Before QEMU 9.0, an emulated guest that moves can lose writes to its memory, unless the size of
 * that is no multiple of 256 KiB. libvirt would round such a size up, so QEMU is told directly. */
static void append_odd_memory(GString *xml, int memory_mib)
{
    int64_t size_kib = (int64_t)memory_mib * 1024 + ODD_MEMORY_KIB;
    xml_append(xml,
               "<commandline xmlns='http://libvirt.org/schemas/domain/qemu/1.0'>"
               "<arg value='-object'/><arg value='memory-backend-ram,id=odd,size=%" PRId64 "K'/>"
               "<arg value='-machine'/><arg value='memory-backend=odd'/>"
               "<arg value='-m'/><arg value='%" PRId64 "K'/></commandline>",
               size_kib, size_kib);
}

char *domain_xml(const DomainSpec *spec)
{
    char *const *paths = spec->files->paths;
    GString *xml = g_string_new(NULL);
    xml_append(xml,
               "<domain type='%s'><name>%s</name><uuid>%s</uuid>"
               "<memory unit='MiB'>%d</memory><vcpu>%d</vcpu><cpu mode='%s'>"
               "<topology sockets='1' cores='%d' threads='1'/></cpu>"
               "<features><acpi/><apic/></features>"
               "<on_reboot>destroy</on_reboot><on_crash>destroy</on_crash>"
               "<os><type arch='x86_64' machine='pc'>hvm</type>",
               spec->uses_kvm ? "kvm" : "qemu", spec->identity->name, spec->identity->uuid,
               spec->memory_mib, spec->cores, spec->uses_kvm ? "host-model" : "custom",
               spec->cores);
    if (paths[BOOT_KERNEL]) {
        xml_append(xml, "<kernel>%s</kernel><initrd>%s</initrd><cmdline>%s%s</cmdline>",
                   paths[BOOT_KERNEL], paths[BOOT_INITRD], KERNEL_OPTIONS,
                   paths[BOOT_DISK] ? " root=/dev/vda rw" : "");
    }
    /* The BIOS reboots at once if it finds nothing to boot, which ends the VM. */
    g_string_append(xml, "<bios rebootTimeout='0'/></os><devices>"
                         "<controller type='usb' model='none'/><memballoon model='none'/>"
                         "<serial type='null'/><panic model='isa'/><channel type='unix'>"
                         "<target type='virtio' name='org.qemu.guest_agent.0'/></channel>");
    if (paths[BOOT_DISK]) {
        /* Some boot loaders hang without a display. */
        xml_append(xml,
                   "<disk type='file' device='disk'><driver name='qemu' type='qcow2'/>"
                   "<source file='%s'/><target dev='vda' bus='virtio'/></disk>"
                   "<video><model type='vga'/></video>",
                   paths[BOOT_DISK]);
    }
    if (spec->bridge) {
        job_network_append_interface(&spec->network, spec->identity->rank, spec->bridge, xml);
    }
    g_string_append(xml, "</devices>");
    if (spec->may_move && !spec->uses_kvm) {
        append_odd_memory(xml, spec->memory_mib);
    }
    g_string_append(xml, "</domain>");
    return g_string_free(xml, FALSE);
}

bool domain_find(virConnect *connection, const DomainIdentity *identity, virDomain **domain,
                 GError **error)
{
    *domain = virDomainLookupByUUIDString(connection, identity->uuid);
    return *domain || libvirt_tolerate(VIR_ERR_NO_DOMAIN, error, "look for the VM");
}

bool domain_read_state(virDomain *domain, DomainState *state, GError **error)
{
    *state = (DomainState){0};
    if (!domain) {
        return true;
    }
    g_autofree char *xml = virDomainGetXMLDesc(domain, 0);
    if (!xml) {
        return libvirt_tolerate(VIR_ERR_NO_DOMAIN, error, "read the VM's state");
    }
    state->active = xml_matches(xml, "/domain/@id");
    state->marked = xml_matches(xml, "/domain/metadata/*[namespace-uri()='" MARK_NAMESPACE "']");
    state->agent_connected = xml_matches(xml, "//channel/target[@state='connected']");
    return true;
}

const char *domain_end_text(virDomain *domain)
{
    int state;
    int reason;
    if (!domain || virDomainGetState(domain, &state, &reason, 0) < 0) {
        return "was removed";
    }
    switch (reason) {
    case VIR_DOMAIN_SHUTOFF_SHUTDOWN:
        return "shut down, rebooted or panicked";
    case VIR_DOMAIN_SHUTOFF_DESTROYED:
        return "was destroyed";
    case VIR_DOMAIN_SHUTOFF_CRASHED:
        return "crashed";
    default:
        return "stopped";
    }
}

virDomain *domain_create(virConnect *connection, const DomainSpec *spec, GError **error)
{
    if (spec->bridge && !job_network_provide_filter(connection, error)) {
        return NULL;
    }
    g_autofree char *xml = domain_xml(spec);
    g_autoptr(virDomain) domain = virDomainDefineXML(connection, xml);
    if (!domain || virDomainCreate(domain) < 0) {
        fail_libvirt(error, "create the VM");
        return NULL;
    }
    return g_steal_pointer(&domain);
}

bool domain_mark(virDomain *domain, GError **error)
{
    return virDomainSetMetadata(domain, VIR_DOMAIN_METADATA_ELEMENT, "<launched/>", "sunward",
                                MARK_NAMESPACE,
                                VIR_DOMAIN_AFFECT_LIVE | VIR_DOMAIN_AFFECT_CONFIG) == 0 ||
           fail_libvirt(error, "mark the VM");
}

Repose domain_read_repose(virDomain *domain)
{
    int state;
    int reason;
    if (!domain || virDomainGetState(domain, &state, &reason, 0) < 0) {
        return !domain || virGetLastErrorCode() == VIR_ERR_NO_DOMAIN ? REPOSE_DEAD : REPOSE_UNKNOWN;
    }
    if (state != VIR_DOMAIN_SHUTOFF) {
        bool changing = state == VIR_DOMAIN_PAUSED && (reason == VIR_DOMAIN_PAUSED_SAVE ||
                                                       reason == VIR_DOMAIN_PAUSED_STARTING_UP);
        return changing ? REPOSE_UNKNOWN : REPOSE_ACTIVE;
    }
    int saved = virDomainHasManagedSaveImage(domain, 0);
    if (saved < 0) {
        return REPOSE_UNKNOWN;
    }
    return saved ? REPOSE_SAVED : REPOSE_DEAD;
}

bool domain_save(virDomain *domain, G_GNUC_UNUSED void *unused, GError **error)
{
    return virDomainManagedSave(domain, VIR_DOMAIN_SAVE_RUNNING) == 0 ||
           fail_libvirt(error, "save the VM");
}

bool domain_restore(virDomain *domain, G_GNUC_UNUSED void *unused, GError **error)
{
    return virDomainCreate(domain) == 0 || fail_libvirt(error, "restore the VM");
}

bool domain_set_quota(virDomain *domain, int cores, GError **error)
{
    virTypedParameter limits[] = {
        {VIR_DOMAIN_SCHEDULER_GLOBAL_PERIOD, VIR_TYPED_PARAM_ULLONG, .value.ul = QUOTA_PERIOD_US},
        {VIR_DOMAIN_SCHEDULER_GLOBAL_QUOTA, VIR_TYPED_PARAM_LLONG,
         .value.l = cores > 0 ? (long long)cores * QUOTA_PERIOD_US : NO_QUOTA},
    };
    return virDomainSetSchedulerParametersFlags(domain, limits, G_N_ELEMENTS(limits),
                                                VIR_DOMAIN_AFFECT_LIVE) == 0 ||
           fail_libvirt(error, "set the VM's CPU quota");
}

bool domain_remove(virConnect *connection, const DomainIdentity *identity, GError **error)
{
    g_autoptr(virDomain) domain = NULL;
    if (!domain_find(connection, identity, &domain, error)) {
        return false;
    }
    if (!domain) {
        return true;
    }
    if (virDomainDestroy(domain) < 0 &&
        !libvirt_tolerate(VIR_ERR_OPERATION_INVALID, error, "destroy the VM")) {
        return false;
    }
    if (virDomainUndefineFlags(domain, VIR_DOMAIN_UNDEFINE_MANAGED_SAVE |
                                           VIR_DOMAIN_UNDEFINE_SNAPSHOTS_METADATA) < 0 &&
        !libvirt_tolerate(VIR_ERR_NO_DOMAIN, error, "undefine the VM")) {
        return false;
    }
    /* A call of a controller that died may have booted it in between. */
    g_autoptr(virDomain) survivor = NULL;
    return domain_find(connection, identity, &survivor, error) &&
           (!survivor || fail(error, ERROR_UNAVAILABLE, "the VM is still there"));
}
