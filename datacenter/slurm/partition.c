#include "datacenter/slurm/partition.h"

#include "datacenter/slurm/run.h"
#include "models/locking.h"

#define PASS_INTERVAL_US G_TIME_SPAN_SECOND
#define CLOSING_LIMIT_US (2 * G_TIME_SPAN_SECOND)
#define ABILITIES_LIFE_S (10 * MINUTE_S)

typedef struct {
    Order *order;
    bool should_stop;
} Wish;

struct Partition {
    Fleet *fleet;
    const Pool *pool;
    DriverSink relay;

    GMutex report_mutex;
    const DriverSink *sink; /* NULL once closed */

    GMutex mutex;
    GCond changed;
    GArray *wishes; /* Wish */
    bool is_closed;
    bool has_ended;

    /* The thread's own: */
    Scene scene;
    GHashTable *by_name; /* Run */
    GQueue runs;         /* the same, oldest first */
    Time surveyed_at;
    Time abilities_expire;
    char *told_status;
};

static void relay_event(void *context, const Event *event)
{
    Partition *partition = context;
    LOCK_UNTIL_RETURN(&partition->report_mutex);
    if (partition->sink) {
        partition->sink->event(partition->sink->context, event);
    }
}

static void relay_output(void *context, const OutputChunk *chunk)
{
    Partition *partition = context;
    LOCK_UNTIL_RETURN(&partition->report_mutex);
    if (partition->sink) {
        partition->sink->output(partition->sink->context, chunk);
    }
}

static int booked_cores(void *context, const char *name)
{
    const Run *run = g_hash_table_lookup(((Partition *)context)->by_name, name);
    return run ? run->order->tasks * run->order->cores_per_task : 0;
}

static bool check_fitness(const Partition *partition, GError **error)
{
    const Scene *scene = &partition->scene;
    if (scene->survey->has_controller && tools_share_account(scene->tools) &&
        !scene->settings->trust_submitters) {
        return fail(error, ERROR_FORBIDDEN,
                    "jobs could run on the controller's machine under the controller's account, "
                    "and read its tokens; run it elsewhere or as root, or set trust_submitters");
    }
    return folder_check_parent(scene->settings->directory, error) &&
           (scene->survey->is_up ||
            fail(error, ERROR_UNAVAILABLE, "the partition %s is not up", scene->survey->partition));
}

static bool can_slow(const Scene *scene)
{
    return scene->abilities.sets_frequency && !scene->lacks_cpufreq;
}

static char *describe(const Partition *partition)
{
    const Scene *scene = &partition->scene;
    const char *frequency = scene->abilities.sets_frequency
                                ? "jobs are not slowed, since a node has no userspace governor"
                                : "jobs are not slowed, for want of CpuFreqGovernors=UserSpace or "
                                  "a TaskPlugin";
    return g_strdup_printf(
        "partition %s has %d of %d nodes in service with at least %d CPUs; %s; %s",
        scene->survey->partition, scene->survey->usable_nodes, scene->survey->nodes,
        partition->pool->model->cores, can_slow(scene) ? "jobs may be slowed" : frequency,
        scene->abilities.accounts_energy ? "Slurm accounts for energy"
                                         : "energy is modelled, since Slurm accounts for none");
}

/* As many hosts are up as the partition has nodes in service. */
static void report_hosts(Partition *partition)
{
    const Scene *scene = &partition->scene;
    g_autofree char *status = scene->obstacle ? g_strdup(scene->obstacle) : describe(partition);
    if (g_strcmp0(status, partition->told_status) == 0) {
        return;
    }
    g_autoptr(Inventory) no_vms = inventory_new(scene->now);
    for (int i = 0; i < partition->pool->host_count; i++) {
        int host = partition->pool->first_host + i;
        bool is_up = !scene->obstacle && i < scene->survey->usable_nodes;
        relay_event(partition, &(Event){is_up ? EVENT_HOST_UP : EVENT_HOST_DOWN, .host = host,
                                        .message = status});
        if (is_up) {
            relay_event(partition, &(Event){EVENT_INVENTORY, .host = host, .inventory = no_vms});
        }
        relay_event(partition,
                    &(Event){EVENT_HOST_FREQUENCY, .host = host, .failed = !can_slow(scene)});
    }
    g_free(partition->told_status);
    partition->told_status = g_steal_pointer(&status);
}

static bool read_partition(Partition *partition, GError **error)
{
    Scene *scene = &partition->scene;
    if (scene->now >= partition->abilities_expire) {
        if (!survey_abilities(scene->tools, &scene->abilities, error)) {
            return false;
        }
        partition->abilities_expire = scene->now + ABILITIES_LIFE_S;
    }
    scene->survey = survey_take(&(Surveyor){scene->tools, partition->pool, booked_cores, partition},
                                scene->now, error);
    return scene->survey != NULL;
}

static void set_obstacle(Partition *partition, const GError *error)
{
    g_free(partition->scene.obstacle);
    partition->scene.obstacle = error ? g_strdup(error->message) : NULL;
    report_hosts(partition);
}

/* The queue comes first, so that no host is up before the core knows who else uses it. */
static void survey_partition(Partition *partition)
{
    Scene *scene = &partition->scene;
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&scene->survey, survey_free);
    if (read_partition(partition, &error)) {
        scene->survey_count++;
        relay_event(partition,
                    &(Event){EVENT_CLUSTER_QUEUE, .host = partition->pool->first_host,
                             .cores = scene->survey->usable_cores, .loads = scene->survey->loads});
        check_fitness(partition, &error);
    }
    scene->wants_survey = scene->is_saturated = false;
    partition->surveyed_at = scene->now;
    set_obstacle(partition, error);
}

static void take_wish(Partition *partition, const Wish *wish)
{
    Run *run = g_hash_table_lookup(partition->by_name, wish->order->name);
    if (run) {
        run->should_stop |= wish->should_stop;
        order_free(wish->order);
        return;
    }
    run = run_new(wish->order, wish->should_stop, &partition->scene);
    g_hash_table_insert(partition->by_name, run->order->name, run);
    g_queue_push_tail(&partition->runs, run);
}

/* False once the cluster is closed. */
static bool await_pass(Partition *partition, gint64 due_us)
{
    LOCK_UNTIL_RETURN(&partition->mutex);
    while (!partition->is_closed && partition->wishes->len == 0 &&
           g_cond_wait_until(&partition->changed, &partition->mutex, due_us)) {
    }
    for (guint i = 0; i < partition->wishes->len; i++) {
        take_wish(partition, &g_array_index(partition->wishes, Wish, i));
    }
    g_array_set_size(partition->wishes, 0);
    return !partition->is_closed;
}

static bool may_act(Partition *partition)
{
    LOCK_UNTIL_RETURN(&partition->report_mutex);
    const DriverSink *sink = partition->sink;
    return sink && (!sink->may_act || sink->may_act(sink->mandate));
}

static void advance_runs(Partition *partition)
{
    for (GList *link = partition->runs.head, *next; link && may_act(partition); link = next) {
        Run *run = link->data;
        next = link->next;
        partition->scene.now = g_get_real_time() / G_USEC_PER_SEC;
        if (!run_advance(run, &partition->scene)) {
            g_queue_delete_link(&partition->runs, link);
            g_hash_table_remove(partition->by_name, run->order->name);
        }
    }
}

static void pass(Partition *partition)
{
    Scene *scene = &partition->scene;
    scene->now = g_get_real_time() / G_USEC_PER_SEC;
    Time interval_s = scene->wants_survey && scene->survey ? 1 : scene->settings->poll_s;
    if (scene->now >= partition->surveyed_at + interval_s || scene->now < partition->surveyed_at) {
        survey_partition(partition);
    }
    advance_runs(partition);
}

static void partition_clear(void *data)
{
    Partition *partition = data;
    g_queue_clear(&partition->runs);
    g_hash_table_unref(partition->by_name);
    g_array_unref(partition->wishes);
    survey_free(partition->scene.survey);
    g_free(partition->scene.obstacle);
    tools_free(partition->scene.tools);
    g_free(partition->told_status);
    g_cond_clear(&partition->changed);
    g_mutex_clear(&partition->mutex);
    g_mutex_clear(&partition->report_mutex);
    fleet_free(partition->fleet);
}

static void *work(void *data)
{
    Partition *partition = data;
    g_autoptr(GError) error = NULL;
    bool has_account = tools_enter_account(partition->scene.tools, &error);
    if (!has_account) {
        set_obstacle(partition, error);
    }
    for (gint64 due_us = 0; await_pass(partition, due_us);) {
        if (has_account) {
            pass(partition);
        }
        due_us = g_get_monotonic_time() + PASS_INTERVAL_US;
    }
    g_mutex_lock(&partition->mutex);
    partition->has_ended = true;
    g_cond_broadcast(&partition->changed);
    g_mutex_unlock(&partition->mutex);
    g_atomic_rc_box_release_full(partition, partition_clear);
    return NULL;
}

Partition *partition_new(const Fleet *fleet, const Pool *pool, const DriverSink *sink,
                         GError **error)
{
    Tools *tools = tools_new(pool->slurm, error);
    if (!tools) {
        return NULL;
    }
    Partition *partition = g_atomic_rc_box_new(Partition);
    *partition = (Partition){
        .fleet = fleet_share(fleet->base ? fleet->base : fleet),
        .pool = pool,
        .relay = {relay_event, relay_output, .context = partition},
        .sink = sink,
        .wishes = g_array_new(FALSE, FALSE, sizeof(Wish)),
        .scene = {pool->slurm, tools, .sink = &partition->relay},
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)run_free),
    };
    g_mutex_init(&partition->report_mutex);
    g_mutex_init(&partition->mutex);
    g_cond_init(&partition->changed);
    g_thread_unref(g_thread_new("slurm", work, g_atomic_rc_box_acquire(partition)));
    return partition;
}

void partition_follow(Partition *partition, Order *order, bool should_stop)
{
    LOCK_UNTIL_RETURN(&partition->mutex);
    g_array_append_vals(partition->wishes, &(Wish){order, should_stop}, 1);
    g_cond_broadcast(&partition->changed);
}

void partition_close(Partition *partition)
{
    g_mutex_lock(&partition->report_mutex);
    partition->sink = NULL;
    g_mutex_unlock(&partition->report_mutex);
    gint64 limit_us = g_get_monotonic_time() + CLOSING_LIMIT_US;
    g_mutex_lock(&partition->mutex);
    partition->is_closed = true;
    tools_interrupt(partition->scene.tools);
    g_cond_broadcast(&partition->changed);
    while (!partition->has_ended &&
           g_cond_wait_until(&partition->changed, &partition->mutex, limit_us)) {
    }
    g_mutex_unlock(&partition->mutex);
    g_atomic_rc_box_release_full(partition, partition_clear);
}
