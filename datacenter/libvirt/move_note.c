#include "datacenter/libvirt/move_note.h"

#define NOTE_NAMESPACE "urn:sunward:move"

void move_note_free(MoveNote *note)
{
    if (note) {
        g_array_unref(note->disks);
        g_free(note);
    }
}

static bool set_metadata(virDomain *domain, const char *xml, GError **error)
{
    unsigned int flags = (virDomainIsActive(domain) != 0 ? VIR_DOMAIN_AFFECT_LIVE : 0) |
                         (virDomainIsPersistent(domain) != 0 ? VIR_DOMAIN_AFFECT_CONFIG : 0);
    return virDomainSetMetadata(domain, VIR_DOMAIN_METADATA_ELEMENT, xml, "sunward", NOTE_NAMESPACE,
                                flags) == 0 ||
           fail_libvirt(error, "note the move in the VM's metadata");
}

bool move_note_write(virDomain *domain, const char *key, const MoveNote *note, GError **error)
{
    g_autoptr(GString) xml = g_string_new(NULL);
    xml_append(xml, "<move key='%s' persistent='%d' autostart='%d'>", key, note->persistent,
               note->autostart);
    for (guint i = 0; i < note->disks->len; i++) {
        const Disk *disk = &g_array_index(note->disks, Disk, i);
        xml_append(xml, "<copy from='%s' to='%s'/>", disk->path, disk->copy_to);
    }
    g_string_append(xml, "</move>");
    return set_metadata(domain, xml->str, error);
}

static MoveNote *decode(xmlDoc *xml)
{
    MoveNote *note = g_new(MoveNote, 1);
    *note = (MoveNote){
        .persistent = xml_test(xml, "/move/@persistent = 1"),
        .autostart = xml_test(xml, "/move/@autostart = 1"),
        .disks = disks_new(),
    };
    g_auto(GStrv) sources = xml_list(xml, "/move/copy[@to]/@from");
    g_auto(GStrv) copies = xml_list(xml, "/move/copy[@from]/@to");
    for (int i = 0; sources[i]; i++) {
        Disk disk = {.path = g_strdup(sources[i]), .copy_to = g_strdup(copies[i])};
        g_array_append_val(note->disks, disk);
    }
    return note;
}

bool move_note_read(virDomain *domain, const char *key, MoveNote **note, GError **error)
{
    *note = NULL;
    g_autoptr(xmlDoc) xml =
        xml_take(virDomainGetMetadata(domain, VIR_DOMAIN_METADATA_ELEMENT, NOTE_NAMESPACE, 0));
    if (!xml) {
        return libvirt_tolerate(VIR_ERR_NO_DOMAIN_METADATA, error, "read the VM's metadata");
    }
    g_autofree char *found = xml_text(xml, "/move/@key");
    if (g_str_equal(found, key)) {
        *note = decode(xml);
    }
    return true;
}

bool move_note_erase(virDomain *domain, GError **error)
{
    return set_metadata(domain, NULL, error);
}
