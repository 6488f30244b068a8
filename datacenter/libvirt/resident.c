#include "datacenter/libvirt/resident.h"

#include "datacenter/libvirt/domain.h"
#include "datacenter/libvirt/preflight.h"
#include "datacenter/libvirt/whereabouts.h"

#define KIB_PER_GIB 1048576.0
#define BYTES_PER_GIB 1073741824.0
#define NS_PER_S 1e9
#define DESCRIPTION_LIFE (5 * G_TIME_SPAN_MINUTE)
/* So that a person who removes an obstacle soon sees that it is gone. */
#define OBSTACLE_LIFE (10 * G_TIME_SPAN_SECOND)

Resident *resident_new(Uuid uuid)
{
    Resident *resident = g_new(Resident, 1);
    *resident = (Resident){.report.uuid = uuid, .cpu_time_s = NAN};
    return resident;
}

static void forget_description(Resident *resident)
{
    g_clear_pointer(&resident->report.vm, vm_unref);
    g_clear_pointer(&resident->report.obstacle, g_free);
    g_clear_pointer(&resident->report.cpu_class, g_free);
    g_clear_pointer(&resident->new_cpu_need, cpu_need_free);
}

void resident_free(Resident *resident)
{
    forget_description(resident);
    g_free(resident);
}

static void examine(Resident *resident, const ResidentHome *home, virDomain *domain,
                    xmlDoc *description, Vm *vm)
{
    DomainReport *report = &resident->report;
    if (domain_has_task_name(domain)) {
        report->obstacle = g_strdup("it runs a job of another Sunward");
        return;
    }
    g_autoptr(GError) error = NULL;
    double disk_bytes = 0;
    if (!preflight_source(domain, description, !home->shares_storage, &disk_bytes, &error)) {
        report->obstacle = g_utf8_make_valid(error->message, -1);
    }
    vm->disk_gib = disk_bytes / BYTES_PER_GIB;
    /* Only a running domain's description says which CPU it was given. */
    if (report->state != VM_STOPPED) {
        resident->new_cpu_need = cpu_need_new(virDomainGetConnect(domain), description, NULL);
        report->cpu_class = resident->new_cpu_need ? g_strdup(resident->new_cpu_need->name) : NULL;
    }
}

static bool describe(Resident *resident, const ResidentHome *home, virDomain *domain)
{
    g_autoptr(xmlDoc) description = xml_take(virDomainGetXMLDesc(domain, 0));
    if (!description) {
        return false;
    }
    forget_description(resident);
    double vcpus = fmin(xml_number(description, "/domain/vcpu/@current"),
                        xml_number(description, "/domain/vcpu"));
    Vm *vm = vm_new();
    vm->name = g_utf8_make_valid(virDomainGetName(domain), -1);
    vm->cpu_ghz = vcpus * home->top_ghz;
    vm->memory_gib = xml_number(description, "/domain/memory") / KIB_PER_GIB;
    resident->report.is_job = domain_identify(domain, home->installation, &(DomainIdentity){0});
    if (!resident->report.is_job && !resident->report.is_incoming) {
        examine(resident, home, domain, description, vm);
    }
    resident->report.vm = vm;
    return true;
}

static void read_state(DomainReport *report, const virDomainStatsRecord *record)
{
    int state = VIR_DOMAIN_NOSTATE;
    int reason = 0;
    virTypedParamsGetInt(record->params, record->nparams, "state.state", &state);
    virTypedParamsGetInt(record->params, record->nparams, "state.reason", &reason);
    bool in_transit = state == VIR_DOMAIN_PAUSED && (reason == VIR_DOMAIN_PAUSED_MIGRATION ||
                                                     reason == VIR_DOMAIN_PAUSED_STARTING_UP);
    if (state == VIR_DOMAIN_SHUTOFF) {
        report->state = VM_STOPPED;
        /* The copy of a migration that is about to begin, or has just failed. */
        report->is_incoming = virDomainIsPersistent(record->dom) == 0;
        return;
    }
    bool paused = state == VIR_DOMAIN_PAUSED || state == VIR_DOMAIN_CRASHED ||
                  state == VIR_DOMAIN_PMSUSPENDED;
    report->state = paused ? VM_PAUSED : VM_RUNNING;
    report->is_incoming = in_transit && domain_is_incoming(record->dom);
}

static void sample(Resident *resident, const ResidentHome *home, const virDomainStatsRecord *record,
                   gint64 read_us)
{
    unsigned long long time_ns;
    bool known =
        !resident->report.is_incoming &&
        virTypedParamsGetULLong(record->params, record->nparams, "cpu.time", &time_ns) == 1;
    double cpu_time_s = known ? (double)time_ns / NS_PER_S : NAN;
    double elapsed_s = (double)(read_us - resident->read_us) / G_USEC_PER_SEC;
    double used_ghz = (cpu_time_s - resident->cpu_time_s) / elapsed_s * home->top_ghz;
    /* QEMU's own threads count too, and can exceed the guest's size. */
    resident->report.used_ghz = used_ghz >= 0 ? fmin(used_ghz, resident->report.vm->cpu_ghz) : NAN;
    resident->cpu_time_s = cpu_time_s;
    resident->read_us = read_us;
}

bool resident_observe(Resident *resident, const ResidentHome *home,
                      const virDomainStatsRecord *record, gint64 read_us)
{
    DomainReport *report = &resident->report;
    DomainReport before = *report;
    read_state(report, record);
    bool restarted = virDomainGetID(record->dom) != resident->run_id;
    resident->run_id = virDomainGetID(record->dom);
    if (restarted) {
        resident->cpu_time_s = NAN;
    }
    GTimeSpan life = report->obstacle ? OBSTACLE_LIFE : DESCRIPTION_LIFE;
    if (!report->vm || restarted || report->state != before.state ||
        report->is_incoming != before.is_incoming || read_us - resident->described_us > life ||
        !g_str_equal(report->vm->name, virDomainGetName(record->dom))) {
        if (!describe(resident, home, record->dom)) {
            forget_description(resident);
            return false;
        }
        resident->described_us = read_us;
    }
    sample(resident, home, record, read_us);
    return true;
}

DomainReport resident_report(const Resident *resident)
{
    DomainReport report = resident->report;
    vm_ref(report.vm);
    report.obstacle = g_strdup(report.obstacle);
    report.cpu_class = g_strdup(report.cpu_class);
    return report;
}
