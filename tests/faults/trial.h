/* One seed's run: the real core between a store that outlasts its crashes and hosts that know the
 * truth. See docs/fault-simulation.md. */
#pragma once

#include <inttypes.h>

#include "controller/core/core.h"
#include "models/course.h"
#include "models/random.h"
#include "models/step.h"

#define HOST_LIMIT 8
#define JOB_LIMIT 24
#define VM_LIMIT 4
#define PARENT_LIMIT 2
#define TOP_GHZ 3.0
#define NOTICE_S 900 /* of a reservation that lends */
#define OPERATING_COST_PER_CORE_HOUR 0.001
/* Each change of pace rounds to a second, and a restart takes a few to settle. */
#define ROUNDING_S 12
/* A job's speed grows with its cores to this power. */
#define SCALING_EXPONENT 0.8

/* A set of hosts, by bit. */
typedef unsigned Hosts;

/* What a user submits, and what only its hosts will find out. */
typedef struct {
    int64_t id;
    Time due;
    json_t *json;
    JobSpec spec;
    bool scales; /* its speed follows its cores */
    int64_t parents[PARENT_LIMIT];
    int parent_count;
    int64_t array; /* the id of its array's first task, or 0 */
    JobArray array_shape;
    double actual_s;
    int exit_code;
} Submission;

/* A job as the database has it. */
typedef struct {
    Time submitted;
    bool is_claimed;
    bool cancel_requested;
    bool cancel_claimed;
    JobState state;
    Placement placement;
    Attempt attempt;
    Course *course;
    char *reason;
} JobRow;

typedef struct {
    JobRow jobs[JOB_LIMIT + 1]; /* by id */
    int job_count;
    json_t *records;              /* by kind, then by key */
    HostRecord hosts[HOST_LIMIT]; /* only power, drained and fenced, for the operator */
    Hosts vm_hosts[VM_LIMIT];     /* where each is stored as running */
    Bandwidths bandwidths;
    Time settled_until;
} Store;

typedef enum {
    PHASE_ABSENT,
    PHASE_BOOTING,
    PHASE_COMPUTING,
    PHASE_SAVED,
    PHASE_EPILOG,
    PHASE_OVER,
} Phase;

/* What the driver has been told of an attempt, and has told of it. A crash wipes it. */
typedef struct {
    bool follows;
    bool is_inherited;
    bool stops;
    Hosts forgone; /* those that its stop does not wait for */
    Hosts origin;
    Hosts cleared;
    Time stop_at;
    int tasks[HOST_LIMIT];
    int cores;
    double frequency_ghz;
    AttemptChange change;
    int change_number;
    bool told_start;
    bool told_epilog;
    bool told_exit;
    int told_change;
} Order;

/* An attempt as it really is. Times that are reported are by the controller's clock. */
typedef struct {
    const Submission *job;
    int number;
    Phase phase;
    Time phase_ends;
    int tasks[HOST_LIMIT];
    int arriving[HOST_LIMIT];
    int task_count;
    int cores;
    double frequency_ghz;
    double work_s;
    double doubt_s; /* the most work that the controller cannot have followed */
    AttemptChange change;
    int change_number;
    bool change_fails;
    bool has_begun;
    bool has_tasks_running;
    bool is_complete; /* its command ran to its end */
    bool is_on_disk;
    bool is_abandoned;
    Outcome outcome;
    Time started;
    Time changed;
    Time command_ended;
    Time exited;
    Order order;
} Run;

typedef struct {
    bool is_dead;
    bool is_cut_off;
    bool is_off;
    Time mends_at;
    Time boots_at;
    /* The driver's, which a crash wipes: */
    bool is_told;
    bool told_up;
    bool owes_list;
    bool is_waking;
    Time used_until;
} Machine;

typedef struct {
    int id;
    int from;
    int to;
    int fenced;
    bool aborts;
    Time deadline;
} MoveOrder;

typedef struct {
    const Vm *vm;
    Uuid uuid;
    double used_ghz;
    bool is_stopped;
    int host;
    int to; /* NO_INDEX unless it is moving */
    int last_migration;
    Time arrives_at;
    Time moved_at;
    MoveOrder order; /* the driver's; its id is 0 for none */
} WebVm;

/* How often each thing goes wrong, until the calm. */
typedef struct {
    double crash;   /* of turns that have commands */
    double mail;    /* of messages: late, repeated or lost */
    double failure; /* of boots, changes, moves and wakes */
    double ambush;  /* of commands: one of their hosts fails just then */
} Odds;

/* What the ledger has said, and should have. */
typedef struct {
    Time since;
    Time counted_until;
    Time replayed_s; /* unsettled at a crash; -1 if there was none */
    double booked_j[HOST_LIMIT];
    double least_j[HOST_LIMIT];
    double most_j[HOST_LIMIT];
    Time idle_until[HOST_LIMIT];
    Time job_until[JOB_LIMIT + 1][HOST_LIMIT];
    Time vm_until[VM_LIMIT];
    double revenue[JOB_LIMIT + 1];
    double core_hours[JOB_LIMIT + 1]; /* on `day` */
    double earlier_core_hours[JOB_LIMIT +
                              1]; /* before this turn, whose settling comes after its launches */
    Time day;
} Books;

typedef enum {
    TALLY_TURNS,
    TALLY_JOBS,
    TALLY_SUCCESSES,
    TALLY_RETRIES,
    TALLY_SAVES,
    TALLY_JOB_MOVES,
    TALLY_THROTTLES,
    TALLY_VM_MOVES,
    TALLY_SLEEPS,
    TALLY_CRASHES,
    TALLY_HOST_FAULTS,
    TALLY_FENCES,
    TALLY_CLOCK_STEPS,
    TALLY_COUNT,
} Tally;

typedef struct {
    Random random;
    bool traces;
    int64_t *tallies;
    Fleet *fleet;
    bool has_agents;
    bool is_supple; /* most jobs are long, have slack and may be saved and moved */
    bool explains;
    Odds odds;
    Submission jobs[JOB_LIMIT + 1]; /* by id */
    int job_count;
    GArray *script;

    Time start;
    Time now;
    Time calm_at;
    Time skew_s;    /* of the controller's clock */
    Time core_time; /* the latest that the present core has been told */
    Time latest_clock;

    Core *core;     /* NULL while the controller is down */
    Time next_turn; /* by its clock */
    Time restarts_at;
    Time restarted;   /* by the core's time */
    Time driver_made; /* by its clock */
    int crashes_left;
    bool crash_is_due;
    bool series_changed;
    GArray *requests;     /* VmRequest, which borrow their texts */
    json_t *reservations; /* requests for core_reserve */
    GArray *mail;
    GArray *launches;
    Store store;
    Books books;

    Machine machines[HOST_LIMIT];
    GPtrArray *runs;
    WebVm vms[VM_LIMIT];
    int vm_count;
    Time next_listing;
} Trial;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `host`
#define FOR_EACH_HOST(host, trial) for (int host = 0; (host) < (trial)->fleet->host_count; (host)++)

/* trial.c */
/* Ends the process with status 1 at the first broken rule. */
void trial_run(uint64_t seed, bool traces, int64_t *tallies);
G_GNUC_NORETURN void trial_fail(const Trial *trial, const char *format, ...) G_GNUC_PRINTF(2, 3);
void trial_print(const Trial *trial, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define REQUIRE(trial, condition, ...) ((condition) ? (void)0 : trial_fail(trial, __VA_ARGS__))
#define TRACE(trial, ...) ((trial)->traces ? trial_print(trial, __VA_ARGS__) : (void)0)

static inline Time trial_clock(const Trial *trial)
{
    return trial->now + trial->skew_s;
}

static inline int draw(Trial *trial, int least, int most)
{
    return least + random_below(&trial->random, most - least + 1);
}

static inline bool chance(Trial *trial, double odds)
{
    return random_ratio(&trial->random) < odds;
}

static inline bool goes_wrong(Trial *trial, double odds)
{
    return trial->now < trial->calm_at && chance(trial, odds);
}

static inline const char *host_name(const Trial *trial, int host)
{
    return trial->fleet->hosts[host].name;
}

/* draw_fleet.c, draw_jobs.c */
/* JSON with ' for ". */
json_t *draw_json(const char *format, ...) G_GNUC_PRINTF(1, 2);
void draw_fleet(Trial *trial);
/* One that is dead has data only for the past two days. */
Series *draw_signal(Trial *trial, bool is_dead);
json_t *draw_reservation(Trial *trial, const char *name, int site, const char *model);
void draw_jobs(Trial *trial);

/* script.c: users, the operator and bad luck. */
void script_draw(Trial *trial);
/* Returns when to call again. */
Time script_advance(Trial *trial);
void script_ambush(Trial *trial, const Command *command);
/* May cancel a job that this turn has changed, before the turn is stored. */
void script_race(Trial *trial, const CoreOutput *output);

/* store.c */
void store_init(Trial *trial);
void store_clear(Store *store);
void store_submit(Trial *trial);
void store_cancel(Trial *trial, int64_t id);
Job *store_read_job(const Trial *trial, int64_t id);
void store_commit(Trial *trial, const CoreOutput *output, const json_t *standings);
void store_restore(Trial *trial);
const json_t *store_record(const Store *store, const char *kind, const char *key);

static inline int row_task_cores(const Trial *trial, int64_t id)
{
    const Course *course = trial->store.jobs[id].course;
    return course ? course->size.cores_per_task : trial->jobs[id].spec.cores_per_task;
}

/* leader.c */
/* The true time of its next turn. */
Time leader_due(const Trial *trial);
void leader_turn(Trial *trial);
void leader_crash(Trial *trial);

/* mail.c: from the driver and the planners to the core. */
void mail_init(Trial *trial);
void mail_send(Trial *trial, Event event);
Time mail_due(const Trial *trial);
void mail_deliver(Trial *trial);
bool mail_has_news_of(const Trial *trial, int64_t job_id);
void mail_drop(Trial *trial);

/* machines.c */
Hosts machines_answering(const Trial *trial);
void machines_kill(Trial *trial, int host);
void machines_set_power(Trial *trial, int host, bool on);
/* Each `advance` does what is due, reports it, and returns when to call again. */
Time machines_advance(Trial *trial);
void machines_forget(Trial *trial);

/* web_vms.c */
int web_vm_index(const Trial *trial, const char *uuid);
void web_vms_order(Trial *trial, const Migration *migration, bool aborts);
void web_vms_list(Trial *trial, int host, Inventory *inventory);
bool web_vm_is_on(const WebVm *vm, int host);
Time web_vms_advance(Trial *trial);

/* runs.c: what happens to attempts on their hosts. */
Hosts hosts_of(const int *tasks);
void tasks_of(const Share *shares, int count, int *tasks);
/* NULL if no driver has heard of it. */
Run *run_find(const Trial *trial, int64_t job_id, int number);
Hosts run_hosts(const Run *run);
/* The tasks that take cores and memory of the host. */
int run_tasks_on(const Run *run, int host);
double run_top_pace(const Run *run);
void run_end(Trial *trial, Run *run, Outcome outcome);
void run_leave(Run *run, Hosts hosts);
void runs_lose_host(Trial *trial, int host);
void runs_work(Trial *trial, Time seconds);
Time run_advance(Trial *trial, Run *run);

/* driver.c: what a driver does about attempts. */
void driver_carry_out(Trial *trial, const Command *command);
Time driver_advance(Trial *trial);

/* check_hosts.c, check_jobs.c, check_ledger.c, check_core.c */
void check_hosts(const Trial *trial);
void check_move(const Trial *trial, const WebVm *vm, int to);
void check_vms_are_known(const Trial *trial);
/* Call it before the job's row changes. */
void check_job_change(Trial *trial, const Job *job);
void check_launches(Trial *trial);
void check_command(const Trial *trial, const Command *command);
void check_ledger_until(Trial *trial, Time time);
void check_entries(Trial *trial, const CoreOutput *output);
void check_bill(const Trial *trial, int64_t id);
bool core_holds_job(const Trial *trial, int64_t id);
void check_core(const Trial *trial);
void check_core_is_empty(const Trial *trial);

typedef struct {
    int64_t job_id;
    int site;
    Time time;
    bool was_queued;
    bool is_checked;
} Launch;
