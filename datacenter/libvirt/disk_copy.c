#include "datacenter/libvirt/disk_copy.h"

#include <string.h>

#define INCOMING ".sunward-incoming-"
#define KEPT ".sunward-kept-"
#define MOVE_TAG "-sunward"

/* A path on a host, whether or not a file is there. */
typedef struct {
    virStoragePool *pool;
    const char *path;
    char *name;
} Place;

static void place_clear(Place *place)
{
    g_clear_pointer(&place->pool, virStoragePoolFree);
    g_clear_pointer(&place->name, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

static bool place_locate(Place *place, virConnect *connection, const char *path, const char *role,
                         GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    *place = (Place){.path = path, .name = g_path_get_basename(path)};
    place->pool = virStoragePoolLookupByTargetPath(connection, directory);
    return place->pool ||
           (libvirt_tolerate(VIR_ERR_NO_STORAGE_POOL, error, "look for a storage pool") &&
            fail(error, ERROR_CONFLICT, "%s has no active storage pool at %s for its disk %s", role,
                 directory, place->name));
}

/* Refreshes the pool, since libvirt otherwise answers from a list that may be old. */
static bool place_open(Place *place, virConnect *connection, const char *path, const char *role,
                       GError **error)
{
    return place_locate(place, connection, path, role, error) &&
           (virStoragePoolRefresh(place->pool, 0) == 0 ||
            fail_libvirt(error, "refresh the storage pool"));
}

static bool find(const Place *place, const char *name, bool *found, GError **error)
{
    g_autoptr(virStorageVol) volume = virStorageVolLookupByName(place->pool, name);
    *found = volume != NULL;
    return *found || libvirt_tolerate(VIR_ERR_NO_STORAGE_VOL, error, "look for a volume");
}

static char *mark_name(const Place *place, const char *kind, const char *uuid)
{
    return g_strconcat(place->name, kind, uuid, NULL);
}

static bool set_mark(const Place *place, const char *mark, GError **error)
{
    g_autoptr(virStorageVol) volume = volume_create_empty(place->pool, mark);
    return volume || libvirt_tolerate(VIR_ERR_STORAGE_VOL_EXIST, error, "mark a disk");
}

static bool check_unused_by(const Place *place, xmlDoc *xml, const char *user, GError **error)
{
    g_auto(GStrv) paths = xml_list(xml, "//source/@file | //backingStore/path/text()");
    g_auto(GStrv) volumes = xml_list(xml, "//source/@volume");
    bool used = g_strv_contains((const char *const *)volumes, place->name);
    for (char **path = paths; *path && !used; path++) {
        /* By name alone, since a link can give a directory a second path. */
        g_autofree char *name = g_path_get_basename(*path);
        used = g_str_equal(name, place->name);
    }
    return (xml || fail_libvirt(error, "find out what uses a disk")) &&
           (!used || fail(error, ERROR_CONFLICT, "%s uses %s", user, place->path));
}

static bool check_unused_by_domains(const Place *place, virConnect *connection, GError **error)
{
    g_autofree virDomain **domains = NULL;
    int count = virConnectListAllDomains(connection, &domains, 0);
    bool unused = count >= 0 || fail_libvirt(error, "list the domains");
    for (int i = 0; i < count; i++) {
        g_autoptr(virDomain) domain = domains[i];
        for (int inactive = 0; unused && inactive <= 1; inactive++) {
            g_autoptr(xmlDoc) xml =
                xml_take(virDomainGetXMLDesc(domain, inactive ? VIR_DOMAIN_XML_INACTIVE : 0));
            unused = check_unused_by(place, xml, virDomainGetName(domain), error);
        }
    }
    return unused;
}

static bool check_unused_by_volumes(const Place *place, GError **error)
{
    g_autofree virStorageVol **volumes = NULL;
    int count = virStoragePoolListAllVolumes(place->pool, &volumes, 0);
    bool unused = count >= 0 || fail_libvirt(error, "list the volumes");
    for (int i = 0; i < count; i++) {
        g_autoptr(virStorageVol) volume = volumes[i];
        g_autoptr(xmlDoc) xml = unused ? xml_take(virStorageVolGetXMLDesc(volume, 0)) : NULL;
        unused = unused && check_unused_by(place, xml, virStorageVolGetName(volume), error);
    }
    return unused;
}

/* Deletes the file and then its mark. Without the mark it does nothing. */
static bool delete_marked(const Place *place, const char *mark, GError **error)
{
    bool marked;
    bool exists;
    if (!find(place, mark, &marked, error) || !find(place, place->name, &exists, error)) {
        return false;
    }
    if (marked && exists &&
        !(check_unused_by_domains(place, virStoragePoolGetConnect(place->pool), error) &&
          check_unused_by_volumes(place, error) &&
          volume_remove(place->pool, place->name, error))) {
        return false;
    }
    return volume_remove(place->pool, mark, error);
}

bool disk_measure(virConnect *source, const Disk *disk, double *bytes, GError **error)
{
    if (!disk->path) {
        return fail(error, ERROR_CONFLICT,
                    "its disk %s is neither on storage that is declared shared nor a plain raw or "
                    "qcow2 file that can be copied",
                    disk->target);
    }
    g_auto(Place) place = {0};
    if (!place_locate(&place, source, disk->path, "its host", error)) {
        return false;
    }
    g_autoptr(virStorageVol) volume = virStorageVolLookupByName(place.pool, place.name);
    /* A refresh reads every volume, which is too much for each disk of each inventory. */
    if (!volume && virStoragePoolRefresh(place.pool, 0) == 0) {
        volume = virStorageVolLookupByName(place.pool, place.name);
    }
    virStorageVolInfo info;
    if (!volume || virStorageVolGetInfo(volume, &info) < 0) {
        return fail_libvirt(error, "measure its disk");
    }
    *bytes += (double)info.capacity;
    return true;
}

/* web.qcow2 and web-sunward3.qcow2 both become web-sunward7.qcow2. */
static char *tag_path(const char *path, int move_id)
{
    g_autoptr(GRegex) ending = g_regex_new("(?:" MOVE_TAG "\\d+)?(\\.[^./]*)?$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int stem_length = 0;
    g_regex_match(ending, path, 0, &match);
    g_match_info_fetch_pos(match, 0, &stem_length, NULL);
    g_autofree char *extension = g_match_info_fetch(match, 1);
    return g_strdup_printf("%.*s" MOVE_TAG "%d%s", stem_length, path, move_id,
                           extension ? extension : "");
}

/* Succeeds if `path` is free, or holds a leftover or the kept disk of this VM. */
static bool check_path(virConnect *destination, const char *path, const char *uuid, bool *kept,
                       GError **error)
{
    g_auto(Place) place = {0};
    if (!place_open(&place, destination, path, "the destination", error)) {
        return false;
    }
    g_autofree char *kept_mark = mark_name(&place, KEPT, uuid);
    g_autofree char *incoming_mark = mark_name(&place, INCOMING, uuid);
    bool exists;
    bool leftover;
    return find(&place, place.name, &exists, error) && find(&place, kept_mark, kept, error) &&
           find(&place, incoming_mark, &leftover, error) &&
           (!exists || leftover || *kept ||
            fail(error, ERROR_CONFLICT,
                 "the destination already has a file %s; if the hosts share it, declare their "
                 "storage",
                 path));
}

bool disks_choose_paths(virConnect *destination, GArray *disks, const char *uuid, int move_id,
                        GError **error)
{
    for (guint i = 0; i < disks->len; i++) {
        Disk *disk = &g_array_index(disks, Disk, i);
        bool kept = false;
        if (!check_path(destination, disk->path, uuid, &kept, error)) {
            return false;
        }
        disk->copy_to = kept ? tag_path(disk->path, move_id) : g_strdup(disk->path);
        if (kept && !check_path(destination, disk->copy_to, uuid, &kept, error)) {
            return false;
        }
        if (kept) {
            return fail(error, ERROR_CONFLICT, "the destination still keeps %s", disk->copy_to);
        }
    }
    return true;
}

static bool check_room(const Place *place, guint64 bytes, GError **error)
{
    virStoragePoolInfo info;
    if (virStoragePoolGetInfo(place->pool, &info) < 0) {
        return fail_libvirt(error, "measure the storage pool");
    }
    g_autofree char *size = g_format_size(bytes);
    return info.available >= bytes ||
           fail(error, ERROR_UNAVAILABLE, "the destination lacks the %s that its disks take", size);
}

static bool create_copy(const Place *place, const Disk *disk, guint64 capacity_bytes,
                        const char *mark, GError **error)
{
    bool exists;
    if (!find(place, place->name, &exists, error) || (!exists && !set_mark(place, mark, error))) {
        return false;
    }
    if (exists) {
        return fail(error, ERROR_CONFLICT, "%s has appeared meanwhile", place->path);
    }
    g_autofree char *xml = g_markup_printf_escaped(
        "<volume><name>%s</name><capacity>%" G_GUINT64_FORMAT "</capacity>"
        "<allocation>0</allocation><target><format type='%s'/><compat>1.1</compat></target>"
        "</volume>",
        place->name, capacity_bytes, disk->format);
    g_autoptr(virStorageVol) volume = virStorageVolCreateXML(place->pool, xml, 0);
    return volume || fail_libvirt(error, "create a disk at the destination");
}

bool disks_create_copies(virDomain *domain, virConnect *destination, const GArray *disks,
                         const char *uuid, GError **error)
{
    guint64 total_bytes = 0;
    for (guint i = 0; i < disks->len; i++) {
        const Disk *disk = &g_array_index(disks, Disk, i);
        virDomainBlockInfo size;
        if (virDomainGetBlockInfo(domain, disk->target, &size, 0) < 0) {
            return fail_libvirt(error, "measure its disk");
        }
        total_bytes += size.capacity;
        g_auto(Place) place = {0};
        if (!place_open(&place, destination, disk->copy_to, "the destination", error)) {
            return false;
        }
        g_autofree char *mark = mark_name(&place, INCOMING, uuid);
        if (!delete_marked(&place, mark, error) || !check_room(&place, total_bytes, error) ||
            !create_copy(&place, disk, size.capacity, mark, error)) {
            return false;
        }
    }
    return true;
}

bool disks_discard_copies(virConnect *destination, const GArray *disks, const char *uuid,
                          GError **error)
{
    for (guint i = 0; i < disks->len; i++) {
        const Disk *disk = &g_array_index(disks, Disk, i);
        g_auto(Place) place = {0};
        if (!place_open(&place, destination, disk->copy_to, "the destination", error)) {
            return false;
        }
        g_autofree char *mark = mark_name(&place, INCOMING, uuid);
        if (!delete_marked(&place, mark, error)) {
            return false;
        }
    }
    return true;
}

static bool spare_copies_in(virStoragePool *pool, const char *suffix, GString *paths,
                            GError **error)
{
    g_autofree virStorageVol **volumes = NULL;
    int count = virStoragePoolListAllVolumes(pool, &volumes, 0);
    bool going = count >= 0 || fail_libvirt(error, "list the volumes");
    for (int i = 0; i < count; i++) {
        g_autoptr(virStorageVol) volume = volumes[i];
        if (!going || !g_str_has_suffix(virStorageVolGetName(volume), suffix)) {
            continue;
        }
        g_autofree char *mark = virStorageVolGetPath(volume);
        if (!mark || virStorageVolDelete(volume, 0) < 0) {
            going = fail_libvirt(error, "unmark a disk");
        } else {
            g_string_append_printf(paths, "%s%.*s", paths->len > 0 ? ", " : "",
                                   (int)(strlen(mark) - strlen(suffix)), mark);
        }
    }
    return going;
}

bool disks_spare_copies(virConnect *destination, const char *uuid, GString *paths, GError **error)
{
    g_autofree char *suffix = g_strconcat(INCOMING, uuid, NULL);
    g_autofree virStoragePool **pools = NULL;
    int count =
        virConnectListAllStoragePools(destination, &pools, VIR_CONNECT_LIST_STORAGE_POOLS_ACTIVE);
    bool going = count >= 0 || libvirt_tolerate(VIR_ERR_NO_SUPPORT, error, "list the pools");
    for (int i = 0; i < count; i++) {
        g_autoptr(virStoragePool) pool = pools[i];
        going = going && spare_copies_in(pool, suffix, paths, error);
    }
    return going;
}

bool disks_hand_over(virConnect *source, virConnect *destination, const GArray *disks,
                     const char *uuid, GError **error)
{
    for (guint i = 0; i < disks->len; i++) {
        const Disk *disk = &g_array_index(disks, Disk, i);
        g_auto(Place) copy = {0};
        g_auto(Place) original = {0};
        if (!place_open(&copy, destination, disk->copy_to, "the destination", error) ||
            (source && !place_open(&original, source, disk->path, "the source", error))) {
            return false;
        }
        g_autofree char *incoming_mark = mark_name(&copy, INCOMING, uuid);
        g_autofree char *kept_mark = source ? mark_name(&original, KEPT, uuid) : NULL;
        if (!volume_remove(copy.pool, incoming_mark, error) ||
            (source && !set_mark(&original, kept_mark, error))) {
            return false;
        }
    }
    return true;
}

bool disk_check_unused(virConnect *connection, const char *path, GError **error)
{
    g_auto(Place) place = {.path = path, .name = g_path_get_basename(path)};
    return check_unused_by_domains(&place, connection, error);
}

bool disk_purge(virConnect *connection, const char *path, const char *uuid, GError **error)
{
    g_auto(Place) place = {0};
    if (!place_open(&place, connection, path, "the host", error)) {
        return false;
    }
    g_autofree char *mark = mark_name(&place, KEPT, uuid);
    bool remains;
    return delete_marked(&place, mark, error) && find(&place, place.name, &remains, error) &&
           (!remains || fail(error, ERROR_CONFLICT, "%s is no longer marked as kept", path));
}
