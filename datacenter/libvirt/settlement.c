#include "datacenter/libvirt/settlement.h"

#include "datacenter/libvirt/disk_copy.h"

static bool destroy(virDomain *domain, GError **error)
{
    return virDomainDestroy(domain) == 0 || virGetLastErrorCode() == VIR_ERR_NO_DOMAIN ||
           libvirt_tolerate(VIR_ERR_OPERATION_INVALID, error, "end the VM's stale copy");
}

/* The firmware's variables and the TPM's state may lie on storage that both hosts use. */
static bool undefine(virDomain *domain, GError **error)
{
    return virDomainIsPersistent(domain) == 0 ||
           virDomainUndefineFlags(domain, VIR_DOMAIN_UNDEFINE_KEEP_NVRAM |
                                              VIR_DOMAIN_UNDEFINE_KEEP_TPM) == 0 ||
           libvirt_tolerate(VIR_ERR_NO_DOMAIN, error, "undefine the VM's stale copy");
}

static bool restore_autostart(virDomain *domain, const MoveNote *note, GError **error)
{
    return !note->autostart || virDomainSetAutostart(domain, true) == 0 ||
           fail_libvirt(error, "set the VM to autostart");
}

/* libvirt lets a VM arrive even if it could not define it. */
static bool ensure_defined(const Sighting *destination, GError **error)
{
    if (!destination->note->persistent || virDomainIsPersistent(destination->domain) == 1) {
        return true;
    }
    g_autofree char *xml =
        virDomainGetXMLDesc(destination->domain, VIR_DOMAIN_XML_SECURE | VIR_DOMAIN_XML_MIGRATABLE);
    g_autoptr(virDomain) defined = xml ? virDomainDefineXML(destination->connection, xml) : NULL;
    return defined || fail_libvirt(error, "define the VM at the destination");
}

bool settle_arrival(const Sighting *source, const Sighting *destination, const char *uuid,
                    GError **error)
{
    /* Without the note, someone else has moved it. */
    const MoveNote *note = destination->note;
    return !note ||
           (ensure_defined(destination, error) &&
            (source->presence != PRESENCE_FROZEN || destroy(source->domain, error)) &&
            (!source->domain || undefine(source->domain, error)) &&
            restore_autostart(destination->domain, note, error) &&
            disks_hand_over(source->connection, destination->connection, note->disks, uuid, error));
}

static bool clear_destination(const Sighting *destination, const MoveNote *note, const char *uuid,
                              GError **error)
{
    if (destination->note && destination->presence == PRESENCE_INCOMING) {
        /* libvirt may be defining it at this moment, so the next look decides. */
        return destroy(destination->domain, error) &&
               fail(error, ERROR_UNAVAILABLE, "the unfinished copy is still there");
    }
    if (destination->note && !undefine(destination->domain, error)) {
        return false;
    }
    g_autoptr(GError) problem = NULL;
    if (destination->presence != PRESENCE_UNKNOWN &&
        !disks_discard_copies(destination->connection, note->disks, uuid, &problem)) {
        g_warning("a partial copy of a disk of VM %s is left: %s", uuid, problem->message);
    }
    return true;
}

bool settle_stay(const Sighting *source, const Sighting *destination, const char *uuid,
                 GError **error)
{
    const MoveNote *note = source->note;
    if (!note) {
        return true;
    }
    if (source->presence == PRESENCE_FROZEN && virDomainResume(source->domain) < 0) {
        return fail_libvirt(error, "resume the VM");
    }
    return clear_destination(destination, note, uuid, error) &&
           restore_autostart(source->domain, note, error) && move_note_erase(source->domain, error);
}
