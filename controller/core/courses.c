/* Carries out the planner's changes of course: a new size or speed, saving, resuming and moving.
 * Each ends a stretch, and with it the job's account, so that an account has one constant load. */
#include "controller/core/core_private.h"

#include "controller/scheduler/steering.h"

static const CommandKind change_commands[] = {
    [CHANGE_NONE] = COMMAND_START,
    [CHANGE_SAVE] = COMMAND_SAVE,
    [CHANGE_RESUME] = COMMAND_RESUME,
    [CHANGE_MOVE] = COMMAND_MOVE,
};

static const char *const change_verbs[] = {
    [CHANGE_SAVE] = "saved", [CHANGE_RESUME] = "resumed", [CHANGE_MOVE] = "moved"};

/* The hosts that a moving job leaves, which are charged to it until it has arrived. */
struct Departure {
    Job job;
    Course course;
    GArray *hosts;
    Account *account;
};

void departure_free(Departure *departure)
{
    if (departure) {
        g_array_unref(departure->hosts);
        g_free(departure);
    }
}

static void open_departure(Core *core, OpenJob *open)
{
    const Job *job = open->job;
    Departure *departure = open->departure = g_new(Departure, 1);
    *departure = (Departure){*job, *job->course, job_hosts_being_left(job), NULL};
    departure->job.course = &departure->course;
    departure->course.since = TIME_NEVER; /* the job's own account bills its work */
    departure->job.attempt.shares = (Share *)departure->hosts->data;
    departure->job.attempt.share_count = (int)departure->hosts->len;
    departure->job.placement.pool = core->fleet->hosts[job->course->origin->host].pool;
    departure->account = ledger_open(core->ledger, &departure->job);
    attempts_claim_hosts(core, &departure->job.attempt, 1);
}

static void close_departure(Core *core, OpenJob *open)
{
    Departure *departure = g_steal_pointer(&open->departure);
    if (departure) {
        ledger_close(core->ledger, departure->account);
        attempts_claim_hosts(core, &departure->job.attempt, -1);
        departure_free(departure);
    }
}

void courses_launch(Core *core, OpenJob *open)
{
    Course *course = job_course(open->job);
    course->size = ticket_size(&open->ticket);
    course->vcpus = ticket_vcpus(&open->ticket, core->fleet);
    course->held_since = core->now;
    course->forgone_count = 0;
    open->job->placement = ticket_placement(&open->ticket);
}

/* Adds the work since the last change to what is done. True if it was computing. */
static bool end_stretch(Core *core, OpenJob *open, Time time)
{
    Job *job = open->job;
    Course *course = job->course;
    if (open->account) {
        ledger_close(core->ledger, g_steal_pointer(&open->account));
    }
    heap_remove(&core->time_limits, &open->time_limit);
    if (course->since == TIME_NEVER) {
        return false;
    }
    int origin = course->origin_count > 0 ? course->origin->host : NO_INDEX;
    int pool = origin == NO_INDEX ? job->placement.pool : core->fleet->hosts[origin].pool;
    Stretch stretch = {job->id,
                       core->fleet->pools[pool].site,
                       course->since,
                       MIN(time, attempt_command_end(&job->attempt)),
                       course->size.tasks * course->size.cores_per_task,
                       job->placement.frequency_ghz};
    g_array_append_vals(core->output.stretches, &stretch, stretch.end > stretch.start);
    job_count_work(core->fleet, job, time);
    return true;
}

/* It computes from `since`, which may be TIME_NEVER. */
static void begin_stretch(Core *core, OpenJob *open, Time since)
{
    open->job->course->held_since = core->now;
    open->account = ledger_open(core->ledger, open->job);
    open->job->course->since = since;
    attempts_arm_time_limit(core, open);
}

static void send_when_awake(Core *core, OpenJob *open)
{
    if (attempts_hosts_power(core, &open->job->attempt) == POWER_ON) {
        lifecycle_command(core, change_commands[open->job->course->change], open->job);
    } else {
        g_ptr_array_add(core->changes_held, open);
    }
}

static void swap_origin(Core *core, Job *job)
{
    Course *course = job->course;
    Attempt there = job->attempt;
    attempts_claim_hosts(core, &job->attempt, -1);
    job->attempt.shares = course->origin;
    job->attempt.share_count = course->origin_count;
    course->origin = there.shares;
    course->origin_count = there.share_count;
    job->placement.pool = core->fleet->hosts[job->attempt.shares->host].pool;
    attempts_claim_hosts(core, &job->attempt, 1);
}

static void begin_change(Core *core, OpenJob *open, AttemptChange change)
{
    Job *job = open->job;
    Course *course = job->course;
    const Booking *booking = &open->ticket.booking;
    course->change = change;
    course->change_number++;
    if (change == CHANGE_RESUME) {
        job->state = JOB_RUNNING;
        attempts_claim_hosts(core, &job->attempt, 1);
    } else if (change == CHANGE_MOVE) {
        course->origin = g_memdup2(booking->shares, booking->share_count * sizeof(Share));
        course->origin_count = booking->share_count;
        swap_origin(core, job);
        open_departure(core, open);
    }
    /* It computes on at the origin for as long as its new hosts take to wake. */
    bool computes = change == CHANGE_MOVE && attempts_hosts_power(core, &job->attempt) != POWER_ON;
    begin_stretch(core, open, computes ? core->now : TIME_NEVER);
    send_when_awake(core, open);
}

void courses_steer(void *context, Ticket *ticket, AttemptChange change, json_t *explanation)
{
    Core *core = context;
    OpenJob *open = ticket->owner;
    Job *job = open->job;
    Course *course = job_course(job);
    Placement placement = ticket_placement(ticket);
    Size size = ticket_size(ticket);
    bool has_new_pace =
        job->state == JOB_RUNNING && (placement.frequency_ghz != job->placement.frequency_ghz ||
                                      !size_equal(&size, &course->size));
    bool computes = (has_new_pace || change != CHANGE_NONE) && end_stretch(core, open, core->now);
    job->placement = placement;
    course->size = size;
    if (change != CHANGE_NONE) {
        begin_change(core, open, change);
    } else if (has_new_pace) {
        begin_stretch(core, open, computes ? core->now : TIME_NEVER);
    }
    if (has_new_pace && course->change == CHANGE_NONE && !open->is_held) {
        lifecycle_command(core, COMMAND_THROTTLE, job);
    }
    if (explanation) {
        json_decref(job->explanation);
        job->explanation = explanation;
    }
    lifecycle_record(core, open);
}

static void charge_move(Core *core, const Job *job)
{
    MigrationEstimate move;
    int from = core->fleet->hosts[job->course->origin->host].pool;
    if (course_estimate_move(core->fleet, job, from, job->placement.pool, &move)) {
        transfers_charge(core, job, move.wide_area_energy_j, move.egress_cost);
    }
}

static void forget_change(Core *core, OpenJob *open)
{
    Course *course = open->job->course;
    close_departure(core, open);
    g_ptr_array_remove(core->changes_held, open);
    g_clear_pointer(&course->origin, g_free);
    course->origin_count = 0;
    course->change = CHANGE_NONE;
}

static void note_result(Job *job, const Event *event)
{
    Course *course = job->course;
    course->suspensions += course->change == CHANGE_SAVE && !event->failed;
    course->moves += course->change == CHANGE_MOVE && !event->failed;
    g_free(job->reason);
    job->reason = event->failed
                      ? g_strdup_printf("It could not be %s: %s", change_verbs[course->change],
                                        event->message ? event->message : "no reason was given")
                      : NULL;
}

void courses_note_change(Core *core, OpenJob *open, const Event *event)
{
    Job *job = open->job;
    Course *course = job->course;
    if (!course || course->change == CHANGE_NONE || event->change != course->change_number) {
        return;
    }
    AttemptChange change = course->change;
    Time time = CLAMP(event->time, course->held_since, core->now);
    end_stretch(core, open, time);
    note_result(job, event);
    if (change == CHANGE_MOVE && event->failed) {
        swap_origin(core, job);
    } else if (change == CHANGE_MOVE) {
        charge_move(core, job);
    }
    forget_change(core, open);
    if (change == (event->failed ? CHANGE_RESUME : CHANGE_SAVE)) {
        job->state = JOB_SUSPENDED;
        attempts_claim_hosts(core, &job->attempt, -1);
    } else {
        begin_stretch(core, open, time);
    }
    planner_note_change(core->planner, &open->ticket, event->failed);
    job->placement = ticket_placement(&open->ticket);
    if (event->failed && job->state == JOB_RUNNING) {
        lifecycle_command(core, COMMAND_THROTTLE, job);
    }
    lifecycle_record(core, open);
}

void courses_follow_wake(Core *core)
{
    /* During a recovery the ledger lags, so it could not bill a stretch that ended. */
    for (guint i = 0; !core->recovery.adopted && i < core->changes_held->len;) {
        OpenJob *open = core->changes_held->pdata[i];
        PowerState power = attempts_hosts_power(core, &open->job->attempt);
        if (power == POWER_WAKE_FAILED) {
            courses_note_change(core, open,
                                &(Event){.change = open->job->course->change_number,
                                         .time = core->now,
                                         .failed = true,
                                         .message = "one of its hosts did not wake"});
            /* After a restart the move would have made the driver adopt it. */
            if (open->job->state == JOB_RUNNING && open->job->attempt.outcome == OUTCOME_NONE) {
                lifecycle_command(core, COMMAND_START, open->job);
            }
        } else if (power == POWER_ON) {
            g_ptr_array_remove_index(core->changes_held, i);
            end_stretch(core, open, core->now);
            begin_stretch(core, open, TIME_NEVER);
            lifecycle_record(core, open);
            send_when_awake(core, open);
        } else {
            i++;
        }
    }
}

void courses_settle(Core *core, OpenJob *open)
{
    Course *course = open->job->course;
    /* One that exits before it is saved or moved has been computing all along. */
    if (open->job->attempt.outcome == OUTCOME_EXITED &&
        (course->change == CHANGE_SAVE || course->change == CHANGE_MOVE)) {
        course->since = course->held_since;
    }
    g_ptr_array_remove(core->changes_held, open);
    /* Its hosts must be awake to delete what they have saved. */
    if (open->job->state == JOB_SUSPENDED) {
        attempts_claim_hosts(core, &open->job->attempt, 1);
    }
}

void courses_end_attempt(Core *core, OpenJob *open)
{
    if (open->job->placement.pool != NO_INDEX) {
        end_stretch(core, open, core->now);
    }
    open->job->course->past_count = 0;
    forget_change(core, open);
}

void courses_restore(Core *core, OpenJob *open)
{
    Job *job = open->job;
    bool should_run = job->attempt.outcome == OUTCOME_NONE;
    if (job->state == JOB_RUNNING || !should_run) {
        attempts_claim_hosts(core, &job->attempt, 1);
    }
    if (job->state == JOB_RUNNING) {
        open->account = ledger_open(core->ledger, job);
    }
    if (job->course->change == CHANGE_MOVE) {
        open_departure(core, open);
    }
    if (!should_run) {
        lifecycle_command(core, COMMAND_STOP, job);
    } else if (job->course->change == CHANGE_MOVE && job->course->since != TIME_NEVER) {
        /* It was never sent. Its stretch at the origin ends once the recovery is over. */
        g_ptr_array_add(core->changes_held, open);
    } else if (job->state == JOB_RUNNING) {
        send_when_awake(core, open);
    }
}

void courses_speed_up(Core *core, OpenJob *open)
{
    const Job *job = open->job;
    if (job->state == JOB_RUNNING && job->attempt.outcome == OUTCOME_NONE &&
        !(job->course && job->course->change != CHANGE_NONE)) {
        planner_speed_up(core->planner, &open->ticket);
    }
}
