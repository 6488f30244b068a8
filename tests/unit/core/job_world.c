#include "tests/unit/core/job_world.h"

#include "datacenter/simulated/simulated.h"
#include "models/compare.h"
#include "models/explanation.h"

static json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_error_t error;
    json_t *json = json_loads(quoted, 0, &error);
    if (!json) {
        g_error("%s: %s", error.text, quoted);
    }
    return json;
}

static void load_daily(Signal *signal)
{
    json_t *daily = json_object_get(signal->source, "daily");
    double values[24];
    for (size_t i = 0; i < json_array_size(daily); i++) {
        values[i] = json_number_value(json_array_get(daily, i));
    }
    signal->series = series_new_daily(values, json_array_size(daily));
}

static void queue_event(void *world, const Event *event)
{
    job_world_send(world, *event);
}

static double actual_runtime_s(void *world, const Job *job)
{
    return g_array_index(((JobWorld *)world)->actual_s, double, job->id - 1);
}

static void power_on(JobWorld *world)
{
    world->core = core_new(world->fleet, world->settled_until, true, NULL);
    world->driver = simulated_driver_new(world->fleet, &(DriverSink){queue_event, .context = world},
                                         actual_runtime_s);
    world->wakeup = world->now;
}

static void power_off(JobWorld *world)
{
    g_clear_pointer(&world->replan, replan_free);
    g_array_set_size(world->events, 0);
    world->driver->free(world->driver);
    core_free(world->core);
}

JobWorld *job_world_new(const char *fleet)
{
    json_auto_t *json = parse(fleet);
    g_autoptr(GError) error = NULL;
    JobWorld *world = g_new(JobWorld, 1);
    *world = (JobWorld){
        .fleet = fleet_from_json(json, FLEET_SIMULATED, &error),
        .now = WORLD_START,
        .settled_until = WORLD_START,
        .events = g_array_new(FALSE, FALSE, sizeof(Event)),
        .actual_s = g_array_new(FALSE, FALSE, sizeof(double)),
        .stored = g_ptr_array_new_with_free_func((GDestroyNotify)job_free),
        .promises = g_array_new(FALSE, TRUE, sizeof(Time)),
        .stretches = g_array_new(FALSE, FALSE, sizeof(Stretch)),
        .entries = g_array_new(FALSE, FALSE, sizeof(LedgerEntry)),
    };
    g_assert_no_error(error);
    for (int site = 0; site < world->fleet->site_count; site++) {
        load_daily(&world->fleet->sites[site].carbon);
        load_daily(&world->fleet->sites[site].price);
    }
    power_on(world);
    return world;
}

void job_world_free(JobWorld *world)
{
    power_off(world);
    g_array_unref(world->events);
    g_array_unref(world->actual_s);
    g_ptr_array_unref(world->stored);
    g_array_unref(world->promises);
    g_array_unref(world->entries);
    g_array_unref(world->stretches);
    fleet_free(world->fleet);
    g_free(world);
}

static Job *copy_job(const JobWorld *world, const Job *job)
{
    Job *copy = g_memdup2(job, sizeof *job);
    copy->spec = job_spec_copy(&job->spec);
    copy->planned_shares = g_memdup2(job->planned_shares, job->planned_share_count * sizeof(Share));
    copy->attempt.shares = g_memdup2(job->attempt.shares, job->attempt.share_count * sizeof(Share));
    copy->reason = g_strdup(job->reason);
    json_auto_t *course = job->course ? course_to_json(world->fleet, job->course) : NULL;
    copy->course = course ? course_from_json(world->fleet, course, NULL) : NULL;
    copy->explanation = explanation_unpack(json_deep_copy(job->explanation));
    return copy;
}

TimeText job_world_time(Time offset_s)
{
    return time_format(WORLD_START + offset_s);
}

int job_world_submit(JobWorld *world, double actual_s, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_auto_t *json = parse(text);
    json_object_set_new(json, "command", json_pack("[s]", "true"));
    g_autoptr(GError) error = NULL;
    JobSpec spec;
    job_spec_from_json(json, &spec, &error);
    g_assert_no_error(error);
    actual_s = actual_s < 0 ? spec.runtime_s : actual_s;
    Job *job = job_new(world->stored->len + 1, &spec, world->now);
    g_array_append_val(world->actual_s, actual_s);
    g_ptr_array_add(world->stored, copy_job(world, job));
    g_array_set_size(world->promises, world->stored->len);
    job_world_send(world, (Event){EVENT_JOB_SUBMITTED, .job = job});
    return (int)world->stored->len;
}

void job_world_send(JobWorld *world, Event event)
{
    g_array_append_val(world->events, event);
}

const Job *job_world_job(const JobWorld *world, int id)
{
    return world->stored->pdata[id - 1];
}

static void store(JobWorld *world, const Job *job)
{
    Job **stored = (Job **)&world->stored->pdata[job->id - 1];
    Job *copy = copy_job(world, job);
    g_assert_false(job_state_is_final((*stored)->state));
    if (!copy->explanation) {
        copy->explanation = json_incref((*stored)->explanation);
    }
    job_free(*stored);
    *stored = copy;
    Time *promise = &g_array_index(world->promises, Time, job->id - 1);
    if (!*promise && job->placement.pool != NO_INDEX) {
        *promise = job->spec.deadline == TIME_NEVER ? job->placement.end
                                                    : MAX(job->placement.end, job->spec.deadline);
    }
}

typedef struct {
    int cores;
    double weighted_cores;
    double memory_gib;
} HostLoad;

static void check_site(const JobWorld *world, int index, const HostLoad *loads, int recent_starts)
{
    const Fleet *fleet = world->fleet;
    const Site *site = &fleet->sites[index];
    double it_w = 0;
    for (int host = 0; host < fleet->host_count; host++) {
        const Pool *pool = &fleet->pools[fleet->hosts[host].pool];
        if (pool->site == index) {
            const HostLoad *load = &loads[host];
            double idle_w = server_idle_w(pool->model);
            double busy_w =
                server_power_w(pool->model, (double)load->cores / pool->model->cores) - idle_w;
            g_assert_cmpint(load->cores, <=, pool->model->cores);
            g_assert_cmpfloat(load->memory_gib, <=, pool->model->memory_gib);
            it_w += idle_w + busy_w * load->weighted_cores / MAX(load->cores, 1);
        }
    }
    g_assert_cmpfloat(cooling_at(site->cooling, world->now, it_w).facility_w, <=,
                      site->power_cap_w + 1e-6);
    g_assert_true(site->max_starts_per_minute == 0 || recent_starts <= site->max_starts_per_minute);
}

static void check_rules(const JobWorld *world)
{
    const Fleet *fleet = world->fleet;
    g_autofree HostLoad *loads = g_new0(HostLoad, fleet->host_count);
    g_autofree int *recent_starts = g_new0(int, fleet->site_count);
    for (guint i = 0; i < world->stored->len; i++) {
        const Job *job = world->stored->pdata[i];
        if (job->attempt.number == 0 || job->placement.pool == NO_INDEX) {
            continue;
        }
        const Pool *pool = &fleet->pools[job->placement.pool];
        recent_starts[pool->site] += job->attempt.launched > world->now - MINUTE_S;
        int tasks = 0;
        for (int k = 0; job->state == JOB_RUNNING && k < job->attempt.share_count; k++) {
            const Share *share = &job->attempt.shares[k];
            int cores = share->tasks * job_task_cores(job);
            loads[share->host].cores += cores;
            loads[share->host].weighted_cores +=
                cores * server_dvfs_ratio(pool->model, job->placement.frequency_ghz);
            loads[share->host].memory_gib += share->tasks * job->spec.memory_gib;
            tasks += share->tasks;
            g_assert_cmpint(fleet->hosts[share->host].pool, ==, job->placement.pool);
        }
        g_assert_true(job->state != JOB_RUNNING || tasks == job_tasks(job));
        g_assert_cmpint(job->attempt.launched, >=, job_spec_release(&job->spec, job->submitted));
        g_assert_true(!job->spec.sites || g_strv_contains((const char *const *)job->spec.sites,
                                                          fleet->sites[pool->site].name));
    }
    for (int site = 0; site < fleet->site_count; site++) {
        check_site(world, site, loads, recent_starts[site]);
    }
}

/* Returns whether a job takes cores for it. */
static bool carry_out(JobWorld *world, const Command *command)
{
    world->starts += command->kind == COMMAND_START;
    world->stops += command->kind == COMMAND_STOP;
    if (command->kind == COMMAND_REPLAN) {
        g_assert_null(world->replan);
        world->replan = command->replan;
        world->replan_done = world->now + world->replan_s;
        replan_run(world->replan);
    } else if (command->job && !world->hosts_are_silent) {
        drivers_carry_out((Driver *[DRIVER_KIND_COUNT]){[DRIVER_SIMULATED] = world->driver},
                          world->fleet, command);
    } else if (command->kind == COMMAND_SLEEP || command->kind == COMMAND_WAKE) {
        world->driver->set_power(world->driver, command->host, command->kind == COMMAND_WAKE);
    }
    return command->job && command->kind != COMMAND_STOP;
}

static void take_output(JobWorld *world)
{
    const CoreOutput *output = core_output(world->core);
    for (guint i = 0; i < output->jobs->len; i++) {
        store(world, output->jobs->pdata[i]);
    }
    g_array_append_vals(world->entries, output->entries->data, output->entries->len);
    g_array_append_vals(world->stretches, output->stretches->data, output->stretches->len);
    world->settled_until = output->settled_until;
    bool has_started = false;
    for (guint i = 0; i < output->commands->len; i++) {
        has_started |= carry_out(world, &g_array_index(output->commands, Command, i));
    }
    core_clear_output(world->core);
    if (has_started) {
        check_rules(world);
    }
}

static void take_turn(JobWorld *world)
{
    core_set_time(world->core, world->now);
    world->driver->advance(world->driver, world->now);
    if (world->replan && world->replan_done <= world->now) {
        job_world_send(world, (Event){EVENT_PLAN_READY, .replan = g_steal_pointer(&world->replan)});
    }
    for (guint i = 0; i < world->events->len; i++) {
        core_handle(world->core, &g_array_index(world->events, Event, i));
    }
    g_array_set_size(world->events, 0);
    Time core_due = core_decide(world->core);
    take_output(world);
    Time driver_due = world->driver->advance(world->driver, world->now);
    world->wakeup = MIN(MIN(core_due, driver_due), world->replan ? world->replan_done : TIME_NEVER);
}

void job_world_run_until(JobWorld *world, Time offset_s)
{
    Time end = WORLD_START + offset_s;
    do {
        world->now = world->events->len > 0 ? world->now : CLAMP(world->wakeup, world->now, end);
        take_turn(world);
    } while (world->events->len > 0 || world->wakeup <= end || world->now < end);
}

void job_world_finish(JobWorld *world)
{
    for (guint id = 1; id <= world->stored->len; id++) {
        while (!job_state_is_final(job_world_job(world, (int)id)->state)) {
            g_assert_true(world->events->len > 0 || world->wakeup < WORLD_START + YEAR_S);
            job_world_run_until(world,
                                (world->events->len ? world->now : world->wakeup) - WORLD_START);
        }
    }
    core_settle(world->core);
    take_output(world);
}

static Time held_since(const Job *job)
{
    if (!job_state_has_attempt(job->state)) {
        return TIME_NEVER;
    }
    return job->course ? job->course->held_since : job->attempt.launched;
}

static int compare_launches(const void *a, const void *b)
{
    return COMPARE(held_since(*(Job *const *)a), held_since(*(Job *const *)b));
}

void job_world_restart(JobWorld *world, Time outage_s)
{
    power_off(world);
    world->now += outage_s;
    power_on(world);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < world->stored->len; i++) {
        if (!job_state_is_final(((Job *)world->stored->pdata[i])->state)) {
            g_ptr_array_add(open, copy_job(world, world->stored->pdata[i]));
        }
    }
    g_ptr_array_sort(open, compare_launches);
    for (guint i = 0; i < open->len; i++) {
        core_restore(world->core, open->pdata[i]);
    }
}

Figures job_world_figures(const JobWorld *world, int id)
{
    Figures sum = {0};
    for (guint i = 0; i < world->entries->len; i++) {
        const LedgerEntry *entry = &g_array_index(world->entries, LedgerEntry, i);
        g_assert_cmpint(entry->end, <=, time_floor(entry->start, HOUR_S) + HOUR_S);
        if (id == 0 || entry->job_id == id) {
            figures_add(&sum, &entry->figures);
        }
    }
    return sum;
}
