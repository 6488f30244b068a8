#include "datacenter/libvirt/hypervisor.h"

/* libvirtd serves five calls of one client at a time. */
#define CONCURRENT_CALLS 4
#define WATCH_INTERVAL G_TIME_SPAN_SECOND
#define SHORTEST_DELAY (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_RETRY_DELAY (10 * G_TIME_SPAN_SECOND)
#define FIRST_PATIENCE (30 * G_TIME_SPAN_SECOND)
#define BACKOFF_DIVISOR 4

/* One try at connecting. Keepalive begins only once a connection is open, so opening one can hang
 * for ever, and it has a thread that can be left behind. */
typedef struct {
    char *uri;
    gint64 begun_us;
    int done; /* atomic; the members below are the thread's until it is set */
    virConnect *connection;
    char *capabilities;
    GError *error;
} Dial;

struct Hypervisor {
    int index;
    char *name;
    char *uri;
    HostAccess access;
    Accelerator accelerator;
    Reporter *reporter;
    Lane lane;

    Lane watch_lane;
    Work watch;
    Dial *dial;
    GTimeSpan patience;
    gint64 down_since_us;
    int reported_down; /* atomic */
    int reported_up;   /* atomic; neither is set before the first report */
    bool warned_of_emulation;

    GMutex lock; /* guards what follows */
    virConnect *connection;
    bool was_ever_up;
    bool uses_kvm;
    GHashTable *claims;
};

static void dial_clear(void *data)
{
    Dial *dial = data;
    g_clear_pointer(&dial->connection, virConnectClose);
    g_clear_error(&dial->error);
    g_free(dial->capabilities);
    g_free(dial->uri);
}

static void dial_release(Dial *dial)
{
    g_atomic_rc_box_release_full(dial, dial_clear);
}

static void *dial_run(void *data)
{
    Dial *dial = data;
    dial->connection = libvirt_connect(dial->uri);
    if (dial->connection) {
        dial->capabilities = virConnectGetCapabilities(dial->connection);
    }
    if (!dial->capabilities) {
        fail_libvirt(&dial->error, "connect to libvirt");
    }
    g_atomic_int_set(&dial->done, true);
    dial_release(dial);
    return NULL;
}

static Dial *dial_begin(const char *uri)
{
    Dial *dial = g_atomic_rc_box_new0(Dial);
    dial->uri = g_strdup(uri);
    dial->begun_us = g_get_monotonic_time();
    g_thread_unref(g_thread_new("libvirt-dial", dial_run, g_atomic_rc_box_acquire(dial)));
    return dial;
}

const char *capabilities_kvm_obstacle(const char *capabilities)
{
    if (!xml_matches(capabilities, "//guest/arch[@name='x86_64']/domain[@type='kvm']")) {
        return "it does not offer KVM";
    }
    if (xml_matches(capabilities, "//host/cpu/feature[@name='hypervisor']")) {
        return "it is itself a VM, where KVM can hang";
    }
    if (!xml_matches(capabilities, "//host/cpu/model")) {
        return "its CPU is unknown, so it may itself be a VM, where KVM can hang";
    }
    return NULL;
}

static bool choose_kvm(Hypervisor *hypervisor, const char *capabilities)
{
    if (hypervisor->accelerator != ACCELERATOR_AUTO) {
        return hypervisor->accelerator == ACCELERATOR_KVM;
    }
    const char *obstacle = capabilities_kvm_obstacle(capabilities);
    if (obstacle && !hypervisor->warned_of_emulation) {
        hypervisor->warned_of_emulation = true;
        g_warning("host %s runs VMs by slow emulation: %s; set its accelerator to choose",
                  hypervisor->name, obstacle);
    }
    return !obstacle;
}

static void come_up(Hypervisor *hypervisor, Dial *dial)
{
    bool uses_kvm = choose_kvm(hypervisor, dial->capabilities);
    g_mutex_lock(&hypervisor->lock);
    hypervisor->connection = g_steal_pointer(&dial->connection);
    hypervisor->uses_kvm = uses_kvm;
    hypervisor->was_ever_up = true;
    g_mutex_unlock(&hypervisor->lock);
    g_atomic_int_set(&hypervisor->reported_down, false);
    hypervisor->patience = FIRST_PATIENCE;
    reporter_event(hypervisor->reporter,
                   &(Event){.kind = EVENT_HOST_UP, .host = hypervisor->index});
    g_atomic_int_set(&hypervisor->reported_up, true);
}

static void go_down(Hypervisor *hypervisor, const char *message)
{
    if (hypervisor_is_reported_down(hypervisor)) {
        return;
    }
    g_atomic_int_set(&hypervisor->reported_up, false);
    g_mutex_lock(&hypervisor->lock);
    virConnect *lost = g_steal_pointer(&hypervisor->connection);
    g_mutex_unlock(&hypervisor->lock);
    g_clear_pointer(&lost, virConnectClose);
    hypervisor->down_since_us = g_get_monotonic_time();
    Event event = {.kind = EVENT_HOST_DOWN, .host = hypervisor->index, .message = message};
    reporter_event(hypervisor->reporter, &event);
    g_atomic_int_set(&hypervisor->reported_down, true);
}

static GTimeSpan backoff(gint64 since_us, GTimeSpan longest)
{
    GTimeSpan delay = (g_get_monotonic_time() - since_us) / BACKOFF_DIVISOR;
    return CLAMP(delay, SHORTEST_DELAY, longest);
}

static GTimeSpan follow_dial(Hypervisor *hypervisor)
{
    Dial *dial = hypervisor->dial;
    if (!g_atomic_int_get(&dial->done)) {
        if (g_get_monotonic_time() - dial->begun_us < hypervisor->patience) {
            return backoff(dial->begun_us, WATCH_INTERVAL);
        }
        /* Doubling keeps the threads that are left behind few. */
        hypervisor->patience *= 2;
        go_down(hypervisor, "libvirt does not answer");
    } else if (dial->error) {
        go_down(hypervisor, dial->error->message);
    } else {
        come_up(hypervisor, dial);
    }
    g_clear_pointer(&hypervisor->dial, dial_release);
    return hypervisor->connection ? WATCH_INTERVAL
                                  : backoff(hypervisor->down_since_us, LONGEST_RETRY_DELAY);
}

static GTimeSpan watch(void *context)
{
    Hypervisor *hypervisor = context;
    if (hypervisor->connection) {
        if (virConnectIsAlive(hypervisor->connection) == 1) {
            return WATCH_INTERVAL;
        }
        go_down(hypervisor, "the connection to libvirt was lost");
    }
    if (!hypervisor->dial) {
        hypervisor->dial = dial_begin(hypervisor->uri);
    }
    return follow_dial(hypervisor);
}

Hypervisor *hypervisor_new(const Fleet *fleet, int host, Workers *workers, Reporter *reporter)
{
    Hypervisor *hypervisor = g_new(Hypervisor, 1);
    *hypervisor = (Hypervisor){
        .index = host,
        .name = g_strdup(fleet->hosts[host].name),
        .uri = g_strdup(fleet->hosts[host].uri),
        .access = {g_strdup(fleet->hosts[host].peer_uri),
                   g_strdup(fleet->hosts[host].migration_uri),
                   g_strdup(fleet->sites[fleet_pool_of(fleet, host)->site].job_bridge)},
        .accelerator = fleet->hosts[host].accelerator,
        .reporter = reporter,
        .lane.free_slots = CONCURRENT_CALLS,
        .watch_lane.free_slots = 1,
        .watch = {.lane = &hypervisor->watch_lane, .step = watch, .context = hypervisor},
        .patience = FIRST_PATIENCE,
        .claims = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_mutex_init(&hypervisor->lock);
    workers_wake(workers, &hypervisor->watch);
    return hypervisor;
}

void hypervisor_free(Hypervisor *hypervisor)
{
    if (!hypervisor) {
        return;
    }
    g_clear_pointer(&hypervisor->dial, dial_release);
    g_clear_pointer(&hypervisor->connection, virConnectClose);
    g_hash_table_unref(hypervisor->claims);
    g_mutex_clear(&hypervisor->lock);
    g_free(hypervisor->name);
    g_free(hypervisor->uri);
    g_free(hypervisor->access.peer_uri);
    g_free(hypervisor->access.migration_uri);
    g_free(hypervisor->access.job_bridge);
    g_free(hypervisor);
}

const char *hypervisor_name(const Hypervisor *hypervisor)
{
    return hypervisor->name;
}

const char *hypervisor_uri(const Hypervisor *hypervisor)
{
    return hypervisor->uri;
}

const HostAccess *hypervisor_access(const Hypervisor *hypervisor)
{
    return &hypervisor->access;
}

Lane *hypervisor_lane(Hypervisor *hypervisor)
{
    return &hypervisor->lane;
}

virConnect *hypervisor_connection(Hypervisor *hypervisor)
{
    g_mutex_lock(&hypervisor->lock);
    g_autoptr(virConnect) connection = hypervisor->connection;
    if (connection) {
        virConnectRef(connection);
    }
    g_mutex_unlock(&hypervisor->lock);
    return connection && virConnectIsAlive(connection) == 1 ? g_steal_pointer(&connection) : NULL;
}

bool hypervisor_is_reported_down(const Hypervisor *hypervisor)
{
    return g_atomic_int_get(&hypervisor->reported_down);
}

bool hypervisor_is_reported_up(const Hypervisor *hypervisor)
{
    return g_atomic_int_get(&hypervisor->reported_up);
}

bool hypervisor_was_ever_up(Hypervisor *hypervisor)
{
    LOCK_UNTIL_RETURN(&hypervisor->lock);
    return hypervisor->was_ever_up;
}

bool hypervisor_uses_kvm(Hypervisor *hypervisor)
{
    LOCK_UNTIL_RETURN(&hypervisor->lock);
    return hypervisor->uses_kvm;
}

bool hypervisor_claim(Hypervisor *hypervisor, const char *name)
{
    LOCK_UNTIL_RETURN(&hypervisor->lock);
    return g_hash_table_add(hypervisor->claims, g_strdup(name));
}

void hypervisor_release(Hypervisor *hypervisor, const char *name)
{
    LOCK_UNTIL_RETURN(&hypervisor->lock);
    g_hash_table_remove(hypervisor->claims, name);
}
