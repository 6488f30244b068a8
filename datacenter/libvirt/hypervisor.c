#include "datacenter/libvirt/hypervisor.h"

/* libvirtd serves five calls of one client at a time. */
#define CONCURRENT_CALLS 4
#define SHORTEST_DELAY (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_RETRY_DELAY (10 * G_TIME_SPAN_SECOND)
#define FIRST_PATIENCE (30 * G_TIME_SPAN_SECOND)
#define BACKOFF_DIVISOR 4

/* One try at connecting. Keepalive begins only once a connection is open, so opening one can hang
 * for ever, and it has a thread that can be left behind. */
typedef struct {
    char *uri;
    gint64 begun_us;
    Bell *bell;  /* rung when it is done */
    GMutex lock; /* guards `done`; the members after that are the thread's until it is set */
    GCond finished;
    bool done;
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
    Bell *watch_bell;
    Dial *dial;
    GTimeSpan patience;
    gint64 down_since_us;
    gint64 next_dial_us;
    int reported_down; /* atomic */
    int reported_up;   /* atomic; neither is set before the first report */
    bool warned_of_emulation;

    GMutex lock; /* guards what follows */
    virConnect *connection;
    Bell *up_bell;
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
    bell_unref(dial->bell);
    g_cond_clear(&dial->finished);
    g_mutex_clear(&dial->lock);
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
    g_mutex_lock(&dial->lock);
    dial->done = true;
    g_mutex_unlock(&dial->lock);
    g_cond_signal(&dial->finished);
    bell_ring(dial->bell);
    dial_release(dial);
    return NULL;
}

static Dial *dial_begin(const char *uri, Bell *bell)
{
    Dial *dial = g_atomic_rc_box_new0(Dial);
    dial->uri = g_strdup(uri);
    dial->begun_us = g_get_monotonic_time();
    dial->bell = bell_ref(bell);
    g_mutex_init(&dial->lock);
    g_cond_init(&dial->finished);
    GThread *thread =
        g_thread_try_new("libvirt-dial", dial_run, g_atomic_rc_box_acquire(dial), &dial->error);
    if (thread) {
        g_thread_unref(thread);
    } else {
        dial->done = true;
        dial_release(dial);
    }
    return dial;
}

/* Waits while the dial is young, so that the workers' limit on steps holds for dials too. */
static bool dial_is_done(Dial *dial)
{
    LOCK_UNTIL_RETURN(&dial->lock);
    while (!dial->done &&
           g_cond_wait_until(&dial->finished, &dial->lock, dial->begun_us + STEP_YOUTH)) {
    }
    return dial->done;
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

static void note_close(G_GNUC_UNUSED virConnect *connection, G_GNUC_UNUSED int reason, void *bell)
{
    bell_ring(bell);
}

/* Once it is unregistered, the callback is not running either. */
static void hang_up(virConnect *connection)
{
    virConnectUnregisterCloseCallback(connection, note_close);
    virConnectClose(connection);
}

static void come_up(Hypervisor *hypervisor, Dial *dial)
{
    bool uses_kvm = choose_kvm(hypervisor, dial->capabilities);
    virConnectRegisterCloseCallback(dial->connection, note_close, hypervisor->watch_bell, NULL);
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
    LOCK_UNTIL_RETURN(&hypervisor->lock);
    if (hypervisor->up_bell) {
        bell_ring(hypervisor->up_bell);
    }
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
    g_clear_pointer(&lost, hang_up);
    hypervisor->down_since_us = g_get_monotonic_time();
    Event event = {.kind = EVENT_HOST_DOWN, .host = hypervisor->index, .message = message};
    reporter_event(hypervisor->reporter, &event);
    g_atomic_int_set(&hypervisor->reported_down, true);
}

static GTimeSpan retry_delay(const Hypervisor *hypervisor)
{
    GTimeSpan delay = (g_get_monotonic_time() - hypervisor->down_since_us) / BACKOFF_DIVISOR;
    return CLAMP(delay, SHORTEST_DELAY, LONGEST_RETRY_DELAY);
}

static GTimeSpan follow_dial(Hypervisor *hypervisor)
{
    Dial *dial = hypervisor->dial;
    if (!dial_is_done(dial)) {
        GTimeSpan left = dial->begun_us + hypervisor->patience - g_get_monotonic_time();
        if (left > 0) {
            return left;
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
    if (!hypervisor->connection) {
        hypervisor->next_dial_us = g_get_monotonic_time() + retry_delay(hypervisor);
    }
    return 0; /* the connection may have closed before its callback was registered */
}

static GTimeSpan watch(void *context)
{
    Hypervisor *hypervisor = context;
    if (hypervisor->connection) {
        if (virConnectIsAlive(hypervisor->connection) == 1) {
            return WORK_SLEEP;
        }
        go_down(hypervisor, "the connection to libvirt was lost");
    }
    if (!hypervisor->dial) {
        GTimeSpan left = hypervisor->next_dial_us - g_get_monotonic_time();
        if (left > 0) {
            return left;
        }
        hypervisor->dial = dial_begin(hypervisor->uri, hypervisor->watch_bell);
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
        .watch_lane = {.free_slots = 1, .is_routine = true},
        .watch = {.lane = &hypervisor->watch_lane, .step = watch, .context = hypervisor},
        .watch_bell = bell_new(workers, &hypervisor->watch),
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
    g_clear_pointer(&hypervisor->connection, hang_up);
    g_clear_pointer(&hypervisor->up_bell, bell_unref);
    bell_unref(hypervisor->watch_bell);
    g_hash_table_unref(hypervisor->claims);
    g_mutex_clear(&hypervisor->lock);
    g_free(hypervisor->name);
    g_free(hypervisor->uri);
    g_free(hypervisor->access.peer_uri);
    g_free(hypervisor->access.migration_uri);
    g_free(hypervisor->access.job_bridge);
    g_free(hypervisor);
}

void hypervisor_ring_when_up(Hypervisor *hypervisor, Bell *bell)
{
    LOCK_UNTIL_RETURN(&hypervisor->lock);
    hypervisor->up_bell = bell_ref(bell);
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
    if (connection && virConnectIsAlive(connection) != 1) {
        bell_ring(hypervisor->watch_bell); /* not every libvirt driver calls back */
        return NULL;
    }
    return g_steal_pointer(&connection);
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
