#include "datacenter/libvirt/description.h"

#define DEVICES "/domain/devices/"
#define NOTE_IN(namespace) "/domain/metadata/*[starts-with(namespace-uri(), '" namespace "')]"

static const struct {
    const char *expression;
    const char *clause;
} obstacles[] = {
    {NOTE_IN("http://openstack.org/xmlns/libvirt/nova/"), "OpenStack manages it"},
    {NOTE_IN("http://ovirt.org/vm/"), "oVirt manages it"},
    {NOTE_IN("http://opennebula.org/xmlns/libvirt/"), "OpenNebula manages it"},
    {NOTE_IN("http://kubevirt.io"), "KubeVirt manages it"},
    {DEVICES "hostdev | " DEVICES "interface[@type='hostdev' or @type='vdpa'] | " DEVICES
             "input[@type='passthrough' or @type='evdev'] | " DEVICES
             "tpm/backend[@type='passthrough'] | " DEVICES "*[@type='dev'] | " DEVICES
             "disk[@device='lun' or @type='nvme']",
     "it has a device that is passed through from its host"},
    {DEVICES "filesystem", "it mounts a directory of its host"},
    {DEVICES "shmem", "it shares memory with its host"},
    {DEVICES "disk/transient", "it has a transient disk"},
    {DEVICES "disk/mirror", "a block job is in progress on one of its disks"},
    {"/domain/launchSecurity", "its memory is encrypted"},
    {"/domain/cpu[@migratable='off']", "its CPU is configured as not migratable"},
    {"/domain[cpu/feature[@name='invtsc' and @policy='require'] and "
     "not(clock/timer[@name='tsc']/@frequency)]",
     "its CPU has invtsc without a fixed TSC frequency"},
};

static void disk_clear(void *element)
{
    Disk *disk = element;
    g_free(disk->target);
    g_free(disk->format);
    g_free(disk->path);
    g_free(disk->copy_to);
}

GArray *disks_new(void)
{
    GArray *disks = g_array_new(FALSE, FALSE, sizeof(Disk));
    g_array_set_clear_func(disks, disk_clear);
    return disks;
}

GArray *description_disks(xmlDoc *description)
{
    g_auto(GStrv) elements = xml_list(description, DEVICES "disk[source and not(readonly)]");
    GArray *disks = disks_new();
    for (char **element = elements; *element; element++) {
        g_autoptr(xmlDoc) xml = xml_parse(*element);
        bool copyable = xml_test(xml, "/disk[@type='file' and source/@file and not(shareable) and "
                                      "not(.//encryption) and not(source/slices) and "
                                      "driver[@type='raw' or @type='qcow2']]");
        Disk disk = {
            .target = xml_text(xml, "/disk/target/@dev"),
            .format = xml_text(xml, "/disk/driver/@type"),
            .path = copyable ? xml_text(xml, "/disk/source/@file") : NULL,
        };
        g_array_append_val(disks, disk);
    }
    return disks;
}

const char *description_obstacle(xmlDoc *description)
{
    for (size_t i = 0; i < G_N_ELEMENTS(obstacles); i++) {
        if (xml_test(description, obstacles[i].expression)) {
            return obstacles[i].clause;
        }
    }
    return NULL;
}

static void redirect(xmlNode *source, const char *path)
{
    xmlSetProp(source, BAD_CAST "file", BAD_CAST path);
    for (xmlNode *node = source->parent->children; node; node = node->next) {
        if (xmlStrEqual(node->name, BAD_CAST "backingStore")) {
            xmlUnlinkNode(node);
            xmlFreeNode(node);
            return;
        }
    }
}

void description_redirect_disks(xmlDoc *description, const GArray *disks)
{
    g_autoptr(GPtrArray) sources = xml_nodes(description, DEVICES "disk/source[@file]");
    for (guint i = 0; i < sources->len; i++) {
        g_autofree char *path = (char *)xmlGetProp(sources->pdata[i], BAD_CAST "file");
        for (guint index = 0; index < disks->len; index++) {
            const Disk *disk = &g_array_index(disks, Disk, index);
            if (g_str_equal(disk->path, path)) {
                redirect(sources->pdata[i], disk->copy_to);
            }
        }
    }
}
