#include "datacenter/libvirt/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "datacenter/libvirt/domain.h"

#define POOL_NAME "sunward"
#define SYSTEM_POOL_PATH "/var/lib/libvirt/images/sunward"
#define SESSION_POOL_PREFIX "/var/tmp/sunward-"
#define OVERLAY_SUFFIX ".overlay"
/* Volumes cannot be renamed, so an empty one says that an upload was finished. */
#define COMPLETE_SUFFIX ".complete"
#define DIGEST_LENGTH 16

/* A file of the controller's on its way to a host. */
typedef struct {
    const Storage *storage;
    virStoragePool *pool;
    const char *path;
    int descriptor;
    struct stat status;
    char *family; /* how the names of all versions of the file begin */
    char *name;
} Upload;

static virStoragePool *define_pool(virConnect *connection)
{
    /* libvirt does not tell where a session's home is. A random name cannot be lain in wait for. */
    g_autofree char *uri = virConnectGetURI(connection);
    bool session = uri && g_regex_match_simple("^[^?]*/session($|\\?)", uri, 0, 0);
    g_autofree char *random = g_uuid_string_random();
    g_autofree char *xml = g_markup_printf_escaped(
        "<pool type='dir'><name>" POOL_NAME "</name><target><path>%s%s</path>"
        "<permissions><mode>%s</mode></permissions></target></pool>",
        session ? SESSION_POOL_PREFIX : SYSTEM_POOL_PATH, session ? random : "",
        session ? "0700" : "0711");
    return virStoragePoolDefineXML(connection, xml, 0);
}

static bool activate_pool(virStoragePool *pool, GError **error)
{
    return virStoragePoolIsActive(pool) == 1 ||
           virStoragePoolCreate(pool, VIR_STORAGE_POOL_CREATE_WITH_BUILD) == 0 ||
           fail_libvirt(error, "start the storage pool " POOL_NAME);
}

static virStoragePool *set_up_pool(virConnect *connection, GError **error)
{
    g_autoptr(virStoragePool) pool = virStoragePoolLookupByName(connection, POOL_NAME);
    if (!pool && virGetLastErrorCode() == VIR_ERR_NO_STORAGE_POOL) {
        pool = define_pool(connection);
    }
    if (!pool) {
        fail_libvirt(error, "set up the storage pool " POOL_NAME);
        return NULL;
    }
    return activate_pool(pool, error) ? g_steal_pointer(&pool) : NULL;
}

static bool claim(const Storage *storage, const char *name, GError **error)
{
    return hypervisor_claim(storage->hypervisor, name) ||
           fail(error, ERROR_UNAVAILABLE, "%s is being prepared", name);
}

static virStoragePool *open_pool(const Storage *storage, GError **error)
{
    virStoragePool *pool = virStoragePoolLookupByName(storage->connection, POOL_NAME);
    if (pool && virStoragePoolIsActive(pool) == 1) {
        return pool;
    }
    g_clear_pointer(&pool, virStoragePoolFree);
    if (claim(storage, POOL_NAME, error)) {
        pool = set_up_pool(storage->connection, error);
        hypervisor_release(storage->hypervisor, POOL_NAME);
    }
    return pool;
}

/* A saved VM needs its kernel and initrd to be restored. */
static bool describe_tasks(virConnect *connection, GString *users)
{
    g_autofree virDomain **domains = NULL;
    int count = virConnectListAllDomains(connection, &domains, 0);
    bool all_known = count >= 0;
    for (int i = 0; i < count; i++) {
        if (domain_has_task_name(domains[i])) {
            g_autofree char *xml = virDomainGetXMLDesc(domains[i], VIR_DOMAIN_XML_INACTIVE);
            all_known = all_known && xml;
            g_string_append(users, xml ? xml : "");
        }
        virDomainFree(domains[i]);
    }
    return all_known;
}

/* Removes the file's other versions, but for those that an overlay or a task's VM uses. What fails
 * here is tried again with the next version. */
static void prune_versions(const Upload *upload)
{
    g_autofree virStorageVol **volumes = NULL;
    int count = virStoragePoolListAllVolumes(upload->pool, &volumes, 0);
    g_autoptr(GString) users = g_string_new(NULL);
    bool all_known = describe_tasks(upload->storage->connection, users);
    for (int i = 0; i < count; i++) {
        if (g_str_has_suffix(virStorageVolGetName(volumes[i]), OVERLAY_SUFFIX)) {
            g_autofree char *xml = virStorageVolGetXMLDesc(volumes[i], 0);
            all_known = all_known && xml;
            g_string_append(users, xml ? xml : "");
        }
    }
    for (int i = 0; i < count; i++) {
        const char *name = virStorageVolGetName(volumes[i]);
        g_autofree char *version = g_strndup(name, strlen(upload->name));
        if (all_known && g_str_has_prefix(name, upload->family) && !strstr(users->str, version)) {
            virStorageVolDelete(volumes[i], 0);
        }
        virStorageVolFree(volumes[i]);
    }
}

static int read_piece(G_GNUC_UNUSED virStream *stream, char *bytes, size_t size, void *context)
{
    const Upload *upload = context;
    if (g_atomic_int_get(upload->storage->interrupted)) {
        errno = ECANCELED;
        return -1;
    }
    return (int)read(upload->descriptor, bytes, size);
}

static bool send_file(Upload *upload, GError **error)
{
    g_autoptr(virStorageVol) volume = volume_create_empty(upload->pool, upload->name);
    g_autoptr(virStream) stream = volume ? virStreamNew(upload->storage->connection, 0) : NULL;
    if (!stream || virStorageVolUpload(volume, stream, 0, 0, 0) < 0 ||
        virStreamSendAll(stream, read_piece, upload) < 0 || virStreamFinish(stream) < 0) {
        return fail_libvirt(error, "upload the image");
    }
    struct stat after;
    return (fstat(upload->descriptor, &after) == 0 && after.st_size == upload->status.st_size &&
            memcmp(&after.st_mtim, &upload->status.st_mtim, sizeof after.st_mtim) == 0) ||
           fail(error, ERROR_FAILED, "%s changed while it was uploaded", upload->path);
}

static bool upload_anew(Upload *upload, const char *marker, GError **error)
{
    if (!volume_remove(upload->pool, marker, error) ||
        !volume_remove(upload->pool, upload->name, error)) {
        return false;
    }
    prune_versions(upload);
    if (!send_file(upload, error)) {
        volume_remove(upload->pool, upload->name, NULL);
        return false;
    }
    g_autoptr(virStorageVol) complete = volume_create_empty(upload->pool, marker);
    return complete || fail_libvirt(error, "finish the image's upload");
}

/* Sets `path` if the host has the whole file. Asking for a volume's size makes libvirt look at the
 * file, not at its list of the pool. */
static bool find_upload(const Upload *upload, const char *marker, char **path, GError **error)
{
    g_autoptr(virStorageVol) complete = virStorageVolLookupByName(upload->pool, marker);
    g_autoptr(virStorageVol) volume =
        complete ? virStorageVolLookupByName(upload->pool, upload->name) : NULL;
    virStorageVolInfo info;
    *path =
        volume && virStorageVolGetInfo(volume, &info) == 0 ? virStorageVolGetPath(volume) : NULL;
    return *path || libvirt_tolerate(VIR_ERR_NO_STORAGE_VOL, error, "look for the image");
}

static char *find_or_upload(Upload *upload, GError **error)
{
    g_autofree char *marker = g_strconcat(upload->name, COMPLETE_SUFFIX, NULL);
    char *path = NULL;
    if (!find_upload(upload, marker, &path, error) || path ||
        !claim(upload->storage, upload->family, error)) {
        return path;
    }
    /* Another host may share the directory. A refresh fails while a volume is being created. */
    virStoragePoolRefresh(upload->pool, 0);
    if (find_upload(upload, marker, &path, error) && !path && upload_anew(upload, marker, error) &&
        find_upload(upload, marker, &path, error) && !path) {
        fail(error, ERROR_FAILED, "the upload of %s has vanished", upload->path);
    }
    hypervisor_release(upload->storage->hypervisor, upload->family);
    return path;
}

static char *append_digest(const char *prefix, const char *text)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strdup_printf("%s-%.*s", prefix, DIGEST_LENGTH, digest);
}

static char *provide_file(const Storage *storage, virStoragePool *pool, const char *path,
                          GError **error)
{
    Upload upload = {storage, pool, path, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    char *remote = NULL;
    if (upload.descriptor < 0 || fstat(upload.descriptor, &upload.status) != 0) {
        fail(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    } else {
        const struct stat *status = &upload.status;
        g_autofree char *origin = g_strconcat(storage->installation, path, NULL);
        g_autofree char *version =
            g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)status->st_ino, (intmax_t)status->st_size,
                            (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
        upload.family = append_digest("image", origin);
        upload.name = append_digest(upload.family, version);
        remote = find_or_upload(&upload, error);
    }
    if (upload.descriptor >= 0) {
        close(upload.descriptor);
    }
    g_free(upload.family);
    g_free(upload.name);
    return remote;
}

bool storage_provide(const Storage *storage, const BootFiles *local, BootFiles *remote,
                     GError **error)
{
    g_autoptr(virStoragePool) pool = open_pool(storage, error);
    for (BootFile file = 0; pool && file < BOOT_FILE_COUNT; file++) {
        if (local->paths[file]) {
            remote->paths[file] = provide_file(storage, pool, local->paths[file], error);
            if (!remote->paths[file]) {
                return false;
            }
        }
    }
    return pool != NULL;
}

/* Hosts may share the pool's directory, and a VM that moves has an overlay on each. */
static char *overlay_name(const Storage *storage, const char *owner)
{
    return g_strconcat(owner, ".", hypervisor_name(storage->hypervisor), OVERLAY_SUFFIX, NULL);
}

char *storage_create_overlay(const Storage *storage, const char *owner, const char *base,
                             guint64 capacity_bytes, GError **error)
{
    g_autoptr(virStoragePool) pool = open_pool(storage, error);
    g_autofree char *name = overlay_name(storage, owner);
    if (!pool || !volume_remove(pool, name, error)) {
        return NULL;
    }
    g_autoptr(GString) xml = g_string_new(NULL);
    xml_append(
        xml,
        "<volume><name>%s</name><capacity>%" G_GUINT64_FORMAT "</capacity>"
        "<allocation>0</allocation><target><format type='qcow2'/><compat>1.1</compat></target>",
        name, capacity_bytes);
    if (base) {
        xml_append(xml, "<backingStore><path>%s</path><format type='qcow2'/></backingStore>", base);
    }
    g_string_append(xml, "</volume>");
    g_autoptr(virStorageVol) volume = virStorageVolCreateXML(pool, xml->str, 0);
    char *path = volume ? virStorageVolGetPath(volume) : NULL;
    if (!path) {
        fail_libvirt(error, "create the overlay");
    }
    return path;
}

bool storage_remove_overlay(const Storage *storage, const char *owner, GError **error)
{
    g_autoptr(virStoragePool) pool = virStoragePoolLookupByName(storage->connection, POOL_NAME);
    if (!pool) {
        return virGetLastErrorCode() == VIR_ERR_NO_SUPPORT ||
               libvirt_tolerate(VIR_ERR_NO_STORAGE_POOL, error, "find the storage pool");
    }
    g_autofree char *name = overlay_name(storage, owner);
    return activate_pool(pool, error) && volume_remove(pool, name, error);
}
