#include "datacenter/libvirt/preflight.h"

#include <math.h>

#include "datacenter/libvirt/cpu_need.h"
#include "datacenter/libvirt/disk_copy.h"

#define DEFAULT_HUGE_PAGE_KIB 2048
#define ALL_CELLS (-1)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(virNetwork, virNetworkFree)

static bool measure_disks(virDomain *domain, xmlDoc *description, bool copies_disks, double *bytes,
                          GError **error)
{
    g_autoptr(GArray) disks = description_disks(description);
    for (guint i = 0; i < disks->len; i++) {
        if (!disk_measure(virDomainGetConnect(domain), &g_array_index(disks, Disk, i), bytes,
                          copies_disks ? error : NULL) &&
            copies_disks) {
            return false;
        }
    }
    return true;
}

static bool check_history(virDomain *domain, GError **error)
{
    int snapshots = virDomainSnapshotNum(domain, 0);
    int checkpoints = snapshots < 0 ? -1 : virDomainListAllCheckpoints(domain, NULL, 0);
    if (checkpoints < 0 && !libvirt_tolerate(VIR_ERR_NO_SUPPORT, error, "count its snapshots")) {
        return false;
    }
    return (snapshots <= 0 && checkpoints <= 0) ||
           fail(error, ERROR_CONFLICT, "it has %s, which libvirt does not move",
                snapshots > 0 ? "snapshots" : "backup checkpoints");
}

bool preflight_source(virDomain *domain, xmlDoc *description, bool copies_disks, double *disk_bytes,
                      GError **error)
{
    const char *obstacle = description_obstacle(description);
    return (!obstacle || fail(error, ERROR_CONFLICT, "%s", obstacle)) &&
           check_history(domain, error) &&
           measure_disks(domain, description, copies_disks, disk_bytes, error);
}

/* A migration would replace the definition that is there. */
static bool check_no_namesake(virDomain *domain, virConnect *destination, GError **error)
{
    unsigned char uuid[VIR_UUID_BUFLEN];
    virDomainGetUUID(domain, uuid);
    g_autoptr(virDomain) other = virDomainLookupByUUID(destination, uuid);
    if (!other && virGetLastErrorCode() == VIR_ERR_NO_DOMAIN) {
        other = virDomainLookupByName(destination, virDomainGetName(domain));
    }
    if (other) {
        return fail(error, ERROR_UNAVAILABLE,
                    "the destination already has a domain %s of the same name or UUID",
                    virDomainGetName(other));
    }
    return libvirt_tolerate(VIR_ERR_NO_DOMAIN, error, "ask the destination");
}

static bool check_networks(xmlDoc *description, virConnect *destination, GError **error)
{
    g_auto(GStrv) names = xml_list(description, "/domain/devices/interface/source/@network");
    for (char **name = names; *name; name++) {
        g_autoptr(virNetwork) network = virNetworkLookupByName(destination, *name);
        if (!network && !libvirt_tolerate(VIR_ERR_NO_NETWORK, error, "look for its network")) {
            return false;
        }
        if (!network || virNetworkIsActive(network) != 1) {
            return fail(error, ERROR_CONFLICT, "the destination has no active network %s", *name);
        }
    }
    return true;
}

static bool check_huge_pages(xmlDoc *description, virConnect *destination, GError **error)
{
    if (!xml_test(description, "/domain/memoryBacking/hugepages")) {
        return true;
    }
    double size_kib = xml_number(description, "/domain/memoryBacking/hugepages/page/@size");
    unsigned int page_kib = isnan(size_kib) ? DEFAULT_HUGE_PAGE_KIB : (unsigned int)size_kib;
    double needed = ceil(xml_number(description, "/domain/memory") / page_kib);
    unsigned long long free_pages = 0;
    if (virNodeGetFreePages(destination, 1, &page_kib, ALL_CELLS, 1, &free_pages, 0) < 0) {
        return fail_libvirt(error, "count the destination's huge pages");
    }
    return (double)free_pages >= needed ||
           fail(error, ERROR_UNAVAILABLE,
                "it needs %.0f huge pages of %u KiB, and the destination has %llu free", needed,
                page_kib, free_pages);
}

bool preflight_destination(virDomain *domain, xmlDoc *description, virConnect *destination,
                           GError **error)
{
    if (!check_no_namesake(domain, destination, error) ||
        !check_networks(description, destination, error) ||
        !check_huge_pages(description, destination, error)) {
        return false;
    }
    g_autoptr(CpuNeed) cpu = cpu_need_new(virDomainGetConnect(domain), description, error);
    return cpu && cpu_need_check(cpu, destination, error);
}
