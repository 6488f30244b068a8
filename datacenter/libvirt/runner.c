#include "datacenter/libvirt/runner.h"

#include "datacenter/libvirt/task.h"

struct Runner {
    RunnerHome home;
    Time created;
    GMutex lock;      /* guards `runs` and their `remaining` */
    GHashTable *runs; /* the set of Run */
};

typedef struct Run Run;

typedef struct {
    Work work;
    Task *task;
    Run *run;
} Member;

struct Run {
    Gang gang;
    Change change;
    TaskOrder order;
    Runner *runner;
    Member *members; /* by rank */
    int remaining;
};

static guint run_hash(const void *run)
{
    return g_int64_hash(&((const Run *)run)->gang.job_id);
}

static gboolean run_equal(const void *first, const void *second)
{
    const Gang *one = &((const Run *)first)->gang;
    const Gang *other = &((const Run *)second)->gang;
    return one->job_id == other->job_id && one->attempt == other->attempt;
}

static void run_free(void *data)
{
    Run *run = data;
    for (int i = 0; i < run->gang.tasks; i++) {
        task_free(run->members[i].task);
    }
    g_free(run->members);
    task_order_clear(&run->order);
    change_clear(&run->change);
    gang_clear(&run->gang);
    g_free(run);
}

static void finish_run(Run *run)
{
    Runner *runner = run->runner;
    Event event = {
        .kind = EVENT_ATTEMPT_GONE,
        .job_id = run->gang.job_id,
        .attempt = run->gang.attempt,
        .time = wall_time(),
    };
    g_hash_table_remove(runner->runs, run);
    reporter_event(runner->home.reporter, &event);
}

static GTimeSpan step_member(void *context)
{
    Member *member = context;
    GTimeSpan delay = task_step(member->task);
    member->work.lane = hypervisor_lane(task_host(member->task));
    return delay;
}

static void finish_member(void *member)
{
    Run *run = ((Member *)member)->run;
    LOCK_UNTIL_RETURN(&run->runner->lock);
    if (--run->remaining == 0) {
        finish_run(run);
    }
}

static void wake_members(void *context)
{
    Run *run = context;
    for (int i = 0; i < run->gang.tasks; i++) {
        workers_wake(run->runner->home.workers, &run->members[i].work);
    }
}

/* The core launches only on hosts that this driver has reported up, which a clock that was set back
 * cannot fake. */
static bool is_inherited(const Runner *runner, const Attempt *attempt)
{
    for (int i = 0; i < attempt->share_count; i++) {
        if (!hypervisor_was_ever_up(runner->home.hypervisors->pdata[attempt->shares[i].host])) {
            return true;
        }
    }
    return attempt->launched <= runner->created || attempt->started != TIME_NEVER ||
           attempt->outcome != OUTCOME_NONE;
}

static Hypervisor **hosts_by_rank(const Run *run, const Share *share)
{
    Hypervisor **hosts = g_new(Hypervisor *, run->gang.tasks);
    for (int rank = 0; rank < run->gang.tasks; share++) {
        for (int end = rank + share->tasks; rank < end; rank++) {
            hosts[rank] = run->runner->home.hypervisors->pdata[share->host];
        }
    }
    return hosts;
}

static bool is_moving(const Job *job)
{
    return job->course && job->course->origin_count > 0;
}

static void add_members(Run *run, const Job *job)
{
    g_autofree Hypervisor **targets = hosts_by_rank(run, job->attempt.shares);
    g_autofree Hypervisor **origins =
        hosts_by_rank(run, is_moving(job) ? job->course->origin : job->attempt.shares);
    run->members = g_new(Member, run->gang.tasks);
    run->remaining = run->gang.tasks;
    for (int rank = 0; rank < run->gang.tasks; rank++) {
        Member *member = &run->members[rank];
        *member = (Member){
            .work = {.lane = hypervisor_lane(origins[rank]),
                     .step = step_member,
                     .finished = finish_member,
                     .context = member},
            .task = task_new(&run->order, &run->change, rank, origins[rank], targets[rank]),
            .run = run,
        };
    }
}

static Run *add_run(Runner *runner, const Job *job, bool inherited)
{
    const RunnerHome *home = &runner->home;
    Run *run = g_new0(Run, 1);
    run->runner = runner;
    gang_init(&run->gang, job, inherited, home->reporter);
    run->gang.wake = wake_members;
    run->gang.wake_context = run;
    change_init(&run->change, &run->gang);
    run->order = task_order_make(home->fleet, home->images, home->installation, job);
    run->order.workers = home->workers;
    add_members(run, job);
    g_hash_table_add(runner->runs, run);
    return run;
}

static Run *find_run(const Runner *runner, const Job *job)
{
    const Run key = {.gang = {.job_id = job->id, .attempt = job->attempt.number}};
    return g_hash_table_lookup(runner->runs, &key);
}

void runner_pursue(Runner *runner, const Job *job)
{
    LOCK_UNTIL_RETURN(&runner->lock);
    Run *run = find_run(runner, job);
    if (!run) {
        run = add_run(runner, job, is_inherited(runner, &job->attempt));
    }
    const Course *course = job->course;
    if (course && course->change != CHANGE_NONE) {
        bool moves = course->change == CHANGE_MOVE;
        change_begin(&run->change, course, moves ? hosts_by_rank(run, course->origin) : NULL,
                     moves ? hosts_by_rank(run, job->attempt.shares) : NULL);
    }
    g_atomic_int_set(&run->order.allowed_cores, job_task_cores(job));
    wake_members(run);
}

void runner_throttle(Runner *runner, const Job *job)
{
    LOCK_UNTIL_RETURN(&runner->lock);
    Run *run = find_run(runner, job);
    if (run) {
        g_atomic_int_set(&run->order.allowed_cores, job_task_cores(job));
        wake_members(run);
    }
}

void runner_stop(Runner *runner, const Job *job)
{
    LOCK_UNTIL_RETURN(&runner->lock);
    Run *run = find_run(runner, job);
    if (!run) {
        run = add_run(runner, job, true);
    }
    for (int i = 0; job->course && i < job->course->forgone_count; i++) {
        Hypervisor *host = runner->home.hypervisors->pdata[job->course->forgone[i].host];
        g_atomic_pointer_set(&run->order.forgone, g_slist_prepend(run->order.forgone, host));
    }
    g_atomic_int_set(&run->order.stopping, true);
    gang_interrupt(&run->gang);
    wake_members(run);
}

Runner *runner_new(const RunnerHome *home)
{
    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){
        .home = *home,
        .created = wall_time(),
        .runs = g_hash_table_new_full(run_hash, run_equal, run_free, NULL),
    };
    g_mutex_init(&runner->lock);
    return runner;
}

static void interrupt_run(void *run, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *unused)
{
    gang_interrupt(&((Run *)run)->gang);
}

void runner_interrupt(Runner *runner)
{
    LOCK_UNTIL_RETURN(&runner->lock);
    g_hash_table_foreach(runner->runs, interrupt_run, NULL);
}

void runner_free(Runner *runner)
{
    if (runner) {
        g_hash_table_unref(runner->runs);
        g_mutex_clear(&runner->lock);
        g_free(runner);
    }
}
