#include "datacenter/libvirt/relocation.h"

#include <inttypes.h>
#include <math.h>

#include "datacenter/libvirt/storage.h"
#include "datacenter/libvirt/trip.h"
#include "models/units.h"

/* The deadline leaves room to send everything this often at the bandwidth cap. */
#define DEADLINE_MARGIN 3
#define DISK "/domain/devices/disk"
#define INTERFACE "/domain/devices/interface"

struct Relocation {
    RelocationOrder order;
    char *claim;
    BootFiles files; /* at the destination */
    char *overlay;   /* likewise, once it is made */
    Reporter reporter;
    Trip *trip; /* NULL until the destination has been readied */
    int over;   /* atomic; until then, the two below are the trip's */
    bool arrived;
    char *failure;
};

static char *move_key(const RelocationOrder *order)
{
    return g_strdup_printf("%s/%d/%s", order->identity->uuid, order->change_number,
                           hypervisor_name(order->to));
}

static Storage storage_on(const RelocationOrder *order, Hypervisor *host, virConnect *connection)
{
    return (Storage){host, connection, order->order->installation, order->interrupted};
}

static void hear_move(void *context, const Event *event)
{
    Relocation *relocation = context;
    if (event->kind == EVENT_MIGRATION_ENDED) {
        relocation->arrived = event->arrived;
        if (!relocation->failure) {
            relocation->failure = g_strdup(event->message);
        }
    }
}

static void note_over(void *relocation)
{
    g_atomic_int_set(&((Relocation *)relocation)->over, true);
}

Relocation *relocation_new(const RelocationOrder *order)
{
    g_autofree char *claim = g_strdup_printf("move of job %" PRId64, order->order->job_id);
    if (!hypervisor_claim(order->from, claim)) {
        return NULL;
    }
    Relocation *relocation = g_new(Relocation, 1);
    *relocation = (Relocation){.order = *order, .claim = g_steal_pointer(&claim)};
    reporter_init(&relocation->reporter, &(DriverSink){.event = hear_move, .context = relocation});
    return relocation;
}

void relocation_free(Relocation *relocation)
{
    g_clear_pointer(&relocation->trip, trip_free);
    hypervisor_release(relocation->order.from, relocation->claim);
    reporter_clear(&relocation->reporter);
    boot_files_clear(&relocation->files);
    g_free(relocation->overlay);
    g_free(relocation->claim);
    g_free(relocation->failure);
    g_free(relocation);
}

bool relocation_was_begun(const RelocationOrder *order, bool *begun)
{
    g_autofree char *key = move_key(order);
    const char *uuid = order->identity->uuid;
    /* The source first, since the note travels from it. */
    g_auto(Sighting) source = sighting_take(hypervisor_connection(order->from), uuid, key);
    g_auto(Sighting) destination = sighting_take(hypervisor_connection(order->to), uuid, key);
    *begun = source.note || destination.note;
    return *begun ||
           (destination.presence != PRESENCE_UNKNOWN &&
            (destination.presence != PRESENCE_ABSENT || source.presence != PRESENCE_UNKNOWN));
}

/* An image's volume has the same name on every host, and another in each version. */
static bool has_same_base(const Relocation *relocation, xmlDoc *description)
{
    const char *base = relocation->files.paths[BOOT_DISK];
    g_autofree char *name = base ? g_path_get_basename(base) : NULL;
    g_autofree char *own_base = xml_text(description, DISK "/backingStore/source/@file");
    return name && g_str_has_suffix(own_base, name);
}

static bool create_overlay(Relocation *relocation, virDomain *domain, xmlDoc *description,
                           RefitNeeds *needs, GError **error)
{
    virDomainBlockInfo size;
    if (virDomainGetBlockInfo(domain, "vda", &size, 0) < 0) {
        return fail_libvirt(error, "measure its disk");
    }
    const RelocationOrder *order = &relocation->order;
    Storage storage = storage_on(order, order->to, needs->destination);
    const char *base =
        has_same_base(relocation, description) ? relocation->files.paths[BOOT_DISK] : NULL;
    needs->flags |= base ? VIR_MIGRATE_NON_SHARED_INC : VIR_MIGRATE_NON_SHARED_DISK;
    relocation->overlay =
        storage_create_overlay(&storage, order->identity->name, base, size.capacity, error);
    return relocation->overlay != NULL;
}

static bool provide(void *context, virDomain *domain, RefitNeeds *needs, GError **error)
{
    Relocation *relocation = context;
    g_autoptr(xmlDoc) description = xml_take(virDomainGetXMLDesc(domain, 0));
    if (!description) {
        return fail_libvirt(error, "read the VM's description");
    }
    bool has_network = xml_test(description, INTERFACE);
    if (has_network && !hypervisor_access(relocation->order.to)->job_bridge) {
        return fail(error, ERROR_CONFLICT, "the destination's site has no job_bridge");
    }
    return (!has_network || job_network_provide_filter(needs->destination, error)) &&
           (!xml_test(description, DISK) ||
            create_overlay(relocation, domain, description, needs, error));
}

static void adapt(void *context, xmlDoc *description)
{
    const Relocation *relocation = context;
    xml_set_text(description, "/domain/os/kernel", relocation->files.paths[BOOT_KERNEL]);
    xml_set_text(description, "/domain/os/initrd", relocation->files.paths[BOOT_INITRD]);
    xml_set_text(description, INTERFACE "/source/@bridge",
                 hypervisor_access(relocation->order.to)->job_bridge);
    g_autoptr(GArray) disks = description_disks(description);
    if (disks->len > 0) {
        g_array_index(disks, Disk, 0).copy_to = g_strdup(relocation->overlay);
        description_redirect_disks(description, disks);
    }
}

static Time deadline_of(const TaskOrder *order)
{
    const char *disk = order->image ? order->image->files.paths[BOOT_DISK] : NULL;
    guint64 disk_bytes = 0;
    if (disk) {
        qcow2_read_capacity(disk, &disk_bytes, NULL);
    }
    const MigrationSettings *settings = &order->migration;
    double size_mib = order->memory_mib + (double)disk_bytes / BYTES_PER_GIB * MIB_PER_GIB;
    return wall_time() + settings->timeout_s +
           (Time)fmax(settings->timeout_s_per_gib * size_mib / MIB_PER_GIB,
                      DEADLINE_MARGIN * size_mib / settings->max_mib_per_s);
}

static void begin_trip(Relocation *relocation, bool breaks_off)
{
    const RelocationOrder *order = &relocation->order;
    const HostAccess *destination = hypervisor_access(order->to);
    MoveOrder move_order = {
        .title = g_strconcat("the move of ", order->identity->name, NULL),
        .key = move_key(order),
        .uuid = g_strdup(order->identity->uuid),
        .peer_uri = g_strdup(destination->peer_uri),
        .migration_uri = g_strdup(destination->migration_uri),
        .max_mib_per_s = order->order->migration.max_mib_per_s,
        .deadline = deadline_of(order->order),
        .settings = order->order->migration,
        .refit = {provide, adapt, relocation},
    };
    Move *move = move_new(move_order, order->from, order->to, &relocation->reporter);
    if (breaks_off) {
        move_break_off(move);
    }
    relocation->trip = trip_new(move, note_over, relocation);
    trip_wake(relocation->trip, order->order->workers);
}

/* False while it is worth waiting. A failure is noted. */
static bool upload_image(Relocation *relocation)
{
    const RelocationOrder *order = &relocation->order;
    const BootImage *image = order->order->image;
    g_autoptr(virConnect) connection = hypervisor_connection(order->to);
    if (!connection && !hypervisor_is_reported_down(order->to)) {
        return false;
    }
    Storage storage = storage_on(order, order->to, connection);
    g_autoptr(GError) error = NULL;
    boot_files_clear(&relocation->files);
    if (!connection || !image) {
        relocation->failure = g_strdup(image ? "the destination does not answer"
                                             : "the job's image is no longer configured");
    } else if (!storage_provide(&storage, &image->files, &relocation->files, &error)) {
        if (g_error_matches(error, SUNWARD_ERROR, ERROR_UNAVAILABLE)) {
            return false;
        }
        relocation->failure = g_strdup(error->message);
    }
    return true;
}

static void remove_unused_overlay(const Relocation *relocation)
{
    const RelocationOrder *order = &relocation->order;
    Hypervisor *host = relocation->arrived ? order->from : order->to;
    g_autoptr(virConnect) connection = hypervisor_connection(host);
    Storage storage = storage_on(order, host, connection);
    if (!(connection && storage_remove_overlay(&storage, order->identity->name, NULL)) &&
        relocation->overlay) {
        g_warning("host %s: an unused overlay of %s is left in its storage pool",
                  hypervisor_name(host), order->identity->name);
    }
}

bool relocation_step(Relocation *relocation, bool breaks_off)
{
    if (!relocation->trip) {
        /* Even a move that is not to be made may have been begun by an earlier process. */
        if (breaks_off || upload_image(relocation)) {
            begin_trip(relocation, breaks_off || relocation->failure);
        }
        return false;
    }
    if (g_atomic_int_get(&relocation->over)) {
        remove_unused_overlay(relocation);
        return true;
    }
    if (breaks_off) {
        move_break_off(relocation->trip->move);
    }
    return false;
}

const char *relocation_failure(const Relocation *relocation)
{
    return relocation->arrived ? NULL : relocation->failure;
}

bool relocation_forsake(Relocation *relocation)
{
    if (relocation->trip) {
        move_forsake(relocation->trip->move);
    }
    return !relocation->trip || g_atomic_int_get(&relocation->over);
}
