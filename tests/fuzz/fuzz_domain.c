/* What is read of a host's XML, and of an image's header. */
#include "datacenter/libvirt/boot_files.h"
#include "datacenter/libvirt/cpu_need.h"
#include "datacenter/libvirt/hypervisor.h"
#include "datacenter/libvirt/move_note.h"
#include "tests/fuzz/input.h"

static const char *document;

/* These two are in place of libvirt's. */
// NOLINTNEXTLINE(readability-identifier-naming)
char *virDomainGetMetadata(G_GNUC_UNUSED virDomain *domain, G_GNUC_UNUSED int type,
                           G_GNUC_UNUSED const char *uri, G_GNUC_UNUSED unsigned int flags)
{
    return g_strdup(document);
}

// NOLINTNEXTLINE(readability-identifier-naming)
char *virConnectGetCapabilities(G_GNUC_UNUSED virConnect *conn)
{
    return g_strdup(document);
}

/* As a move does it, which takes only disks that are plain files. */
static void redirect_disks(xmlDoc *description)
{
    g_autoptr(GArray) disks = description_disks(description);
    for (guint i = disks->len; i-- > 0;) {
        Disk *disk = &g_array_index(disks, Disk, i);
        if (disk->path) {
            disk->copy_to = g_strconcat(disk->path, "<&'>", NULL);
        } else {
            g_array_remove_index(disks, i);
        }
    }
    description_redirect_disks(description, disks);
    g_free(xml_join(description, "/domain"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = input_text(data, size);
    document = text;
    GError *error = NULL;
    guint64 capacity_bytes;
    input_check_verdict(
        qcow2_read_capacity(input_write("input", data, size), &capacity_bytes, &error), &error);
    g_autoptr(xmlDoc) description = xml_parse(text);
    if (!description) {
        return 0;
    }
    capabilities_kvm_obstacle(text);
    description_obstacle(description);
    g_autoptr(CpuNeed) need = cpu_need_new(NULL, description, &error);
    input_check_verdict(need, &error);
    g_autoptr(MoveNote) note = NULL;
    input_check_verdict(move_note_read(NULL, "key", &note, &error), &error);
    redirect_disks(description);
    return 0;
}
