#include "datacenter/libvirt/departure.h"

#include "datacenter/libvirt/disk_copy.h"
#include "datacenter/libvirt/preflight.h"

typedef struct {
    char *peer_uri;
    Refit refit;
    unsigned int flags;
    virTypedParameter *values;
    int count;
    int capacity;
} Request;

static void request_free(void *data)
{
    Request *request = data;
    virTypedParamsFree(request->values, request->count);
    g_free(request->peer_uri);
    g_free(request);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Request, request_free)

MoveOrder move_order_make(const Fleet *fleet, const char *installation, const Migration *migration)
{
    return (MoveOrder){
        .id = migration->id,
        .title = g_strdup_printf("migration %d", migration->id),
        .key = g_strdup_printf("%s/%d", installation, migration->id),
        .uuid = g_strdup(migration->vm_uuid),
        .peer_uri = g_strdup(fleet->hosts[migration->to].peer_uri),
        .migration_uri = g_strdup(fleet->hosts[migration->to].migration_uri),
        .copies_disks = migration->copies_disk,
        .max_mib_per_s = migration->max_mib_per_s,
        .deadline = migration->deadline,
        .settings = fleet->migration,
    };
}

void move_order_clear(MoveOrder *order)
{
    g_free(order->title);
    g_free(order->key);
    g_free(order->uuid);
    g_free(order->peer_uri);
    g_free(order->migration_uri);
}

static void add_text(Request *request, const char *name, const char *text)
{
    virTypedParamsAddString(&request->values, &request->count, &request->capacity, name, text);
}

static bool add_description(Request *request, virDomain *domain, const GArray *disks,
                            bool persistent, GError **error)
{
    g_autoptr(xmlDoc) description =
        xml_take(virDomainGetXMLDesc(domain, VIR_DOMAIN_XML_SECURE | VIR_DOMAIN_XML_MIGRATABLE |
                                                 (persistent ? VIR_DOMAIN_XML_INACTIVE : 0)));
    if (!description) {
        return fail_libvirt(error, "read the VM's description");
    }
    description_redirect_disks(description, disks);
    if (request->refit.adapt) {
        request->refit.adapt(request->refit.context, description);
    }
    g_autofree char *xml = xml_join(description, "/domain");
    add_text(request, persistent ? VIR_MIGRATE_PARAM_PERSIST_XML : VIR_MIGRATE_PARAM_DEST_XML, xml);
    return true;
}

static bool add_changes(Request *request, virDomain *domain, virConnect *destination,
                        const MoveNote *note, GError **error)
{
    const Refit *refit = &request->refit;
    if (note->disks->len == 0 && !refit->provide) {
        return true;
    }
    RefitNeeds needs = {destination, note->disks->len > 0 ? VIR_MIGRATE_NON_SHARED_DISK : 0};
    if (refit->provide && !refit->provide(refit->context, domain, &needs, error)) {
        return false;
    }
    request->flags |= needs.flags;
    return add_description(request, domain, note->disks, false, error) &&
           (!note->persistent || add_description(request, domain, note->disks, true, error));
}

static Request *request_new(const MoveOrder *order, const MoveNote *note)
{
    Request *request = g_new0(Request, 1);
    request->peer_uri = g_strdup(order->peer_uri);
    request->refit = order->refit;
    request->flags =
        VIR_MIGRATE_LIVE | VIR_MIGRATE_PEER2PEER | VIR_MIGRATE_ABORT_ON_ERROR |
        (note->persistent ? VIR_MIGRATE_PERSIST_DEST | VIR_MIGRATE_UNDEFINE_SOURCE : 0) |
        (order->settings.tls ? VIR_MIGRATE_TLS : 0) |
        (order->settings.throttle ? VIR_MIGRATE_AUTO_CONVERGE : 0);
    if (order->migration_uri) {
        add_text(request, VIR_MIGRATE_PARAM_URI, order->migration_uri);
    }
    if (isfinite(order->max_mib_per_s)) {
        /* libvirt gives the whole cap to each disk, and takes 0 for none. */
        double mib_per_s = fmax(order->max_mib_per_s / MAX(note->disks->len, 1), 1);
        virTypedParamsAddULLong(&request->values, &request->count, &request->capacity,
                                VIR_MIGRATE_PARAM_BANDWIDTH, (unsigned long long)mib_per_s);
    }
    return request;
}

static bool migrate(virDomain *domain, void *argument, GError **error)
{
    const Request *request = argument;
    return virDomainMigrateToURI3(domain, request->peer_uri, request->values, request->count,
                                  request->flags) == 0 ||
           fail_libvirt(error, "migrate it");
}

static bool check_idle(const Sighting *source, GError **error)
{
    if (source->busy || source->presence == PRESENCE_OUTGOING) {
        return fail(error, ERROR_UNAVAILABLE, "another libvirt job is in progress on it");
    }
    return source->presence == PRESENCE_RUNNING ||
           fail(error, ERROR_UNAVAILABLE, "it is not running");
}

static MoveNote *check_and_plan(const MoveOrder *order, virDomain *domain, virConnect *destination,
                                GError **error)
{
    g_autoptr(xmlDoc) description = xml_take(virDomainGetXMLDesc(domain, 0));
    int persistent = description ? virDomainIsPersistent(domain) : -1;
    int autostart;
    if (persistent < 0 || virDomainGetAutostart(domain, &autostart) < 0) {
        fail_libvirt(error, "read the VM's description");
        return NULL;
    }
    g_autoptr(MoveNote) note = g_new(MoveNote, 1);
    *note = (MoveNote){persistent, autostart,
                       order->copies_disks ? description_disks(description) : disks_new()};
    double disk_bytes = 0;
    bool can_move =
        preflight_source(domain, description, order->copies_disks, &disk_bytes, error) &&
        preflight_destination(domain, description, destination, error) &&
        disks_choose_paths(destination, note->disks, order->uuid, order->id, error);
    return can_move ? g_steal_pointer(&note) : NULL;
}

bool departure_prepare(const MoveOrder *order, const Sighting *source, virConnect *destination,
                       ErrandCall *call, GError **error)
{
    virDomain *domain = source->domain;
    g_autoptr(MoveNote) note =
        check_idle(source, error) ? check_and_plan(order, domain, destination, error) : NULL;
    if (!note || !move_note_write(domain, order->key, note, error)) {
        return false;
    }
    if ((note->autostart && virDomainSetAutostart(domain, false) < 0) ||
        virDomainMigrateSetMaxDowntime(domain, order->settings.max_downtime_ms, 0) < 0) {
        return fail_libvirt(error, "prepare the VM");
    }
    g_autoptr(Request) request = request_new(order, note);
    if (!disks_create_copies(domain, destination, note->disks, order->uuid, error) ||
        !add_changes(request, domain, destination, note, error)) {
        return false;
    }
    *call = (ErrandCall){migrate, g_steal_pointer(&request), request_free};
    return true;
}
