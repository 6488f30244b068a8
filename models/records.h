/* What the core keeps about web VMs and their hosts. Each record has one JSON form, which is both
 * stored and shown. Its keys are the members' names, except that a host appears by name. A host
 * that has left the fleet is read back as NO_INDEX. Times are TIME_NEVER until they happen. */
#pragma once

#include <math.h>

#include "models/inventory.h"

/* Key: uuid. The JSON also has the keys of vm_fields and vm_rules_fields, and `site`. */
typedef struct {
    char *uuid;
    const Vm *vm; /* a reference */
    VmState state;
    int host;      /* where it is, or was last seen */
    int also_on;   /* a second host that runs it outside a move, or NO_INDEX; it is never touched */
    int migration; /* the id of its unfinished move, or 0 */
    char *obstacle;
    char *cpu_class;
    char **failed_hosts; /* where the balancer does not send it again, until its rules are set */
    double used_ghz;     /* in the latest sample; NAN before the first */
    Time changed;        /* when its state last did */
    Time moved;          /* when its last move ended, however it ended */
    json_t *usage;       /* what has been learnt of its demand */
} VmRecord;

typedef enum {
    MIGRATION_WAITING, /* for a free slot, or for its destination to wake */
    MIGRATION_RUNNING, /* from the stored intent until the hypervisors confirm the end */
    MIGRATION_SUCCEEDED,
    MIGRATION_FAILED,  /* the VM stayed, for `cause` */
    MIGRATION_ABORTED, /* the VM stayed, as a person asked */
} MigrationState;

typedef enum {
    ORIGIN_BALANCER,
    ORIGIN_PERSON,
    ORIGIN_DRAIN,
} MigrationOrigin;

/* As measured so far; NAN where unknown. */
typedef struct {
    double total_bytes;
    double sent_bytes;
    double remaining_bytes;
    double duration_s;
    double downtime_s;
} MigrationFigures;

#define MIGRATION_FIGURES_UNKNOWN ((MigrationFigures){NAN, NAN, NAN, NAN, NAN})

/* Key: id. The JSON has the figures' keys among its own, and `progress`, from 0 to 1. */
typedef struct {
    int id; /* from 1, given by the core */
    char *vm_uuid;
    char *vm; /* its name */
    int from;
    int to;
    MigrationState state;
    MigrationOrigin origin;
    int plan;     /* its id, or 0 */
    char *reason; /* why it was made, for people */
    char *cause;  /* why it waits, is held up or did not arrive, or why a purge failed; or NULL */
    Time requested;
    Time started;
    Time ended;
    bool abort_wanted;
    int fenced; /* `from` or `to` once a person says that it is dead, else NO_INDEX */
    /* For the driver, with the fleet's MigrationSettings; set from `started` on: */
    bool copies_disk;     /* the two hosts declare no common storage */
    double max_mib_per_s; /* the bandwidth cap */
    Time deadline;        /* the driver aborts it then, and so does the core */
    double estimated_s;
    MigrationFigures figures;
    char **kept_disks; /* the paths left behind on `from`; NULL if none, or once purged */
    bool purge_wanted;
} Migration;

typedef enum {
    PLAN_RECOMMENDED, /* in observe mode: only shown */
    PLAN_PENDING,     /* in approve mode: waits for a person until it expires */
    PLAN_RUNNING,
    PLAN_DONE, /* each of its moves was started or skipped */
    PLAN_REJECTED,
    PLAN_EXPIRED,
    PLAN_SUPERSEDED, /* by a newer round, a pause, a change of mode or a restart */
} PlanState;

typedef struct {
    char *vm_uuid;
    char *vm;
    int from;
    int to;
    char *reason;      /* rule, overload, consolidate, cheaper or make_room */
    char *explanation; /* the same, for people */
    double estimated_s;
    double estimated_downtime_s;
    int migration; /* its id once started, or 0 */
    char *skipped; /* why it was dropped from a running plan; or NULL */
} PlanMove;

/* Key: id. A round that finds no move makes no plan. The savings are net, over payback_s. */
typedef struct {
    int id; /* from 1, given by the core */
    PlanState state;
    Time created;
    Time expires;
    char *decided_by; /* who approved or rejected it; or NULL */
    double gain;      /* in money, with the virtual carbon tax */
    double energy_saved_kwh;
    double carbon_saved_kg;
    int hosts_emptied;
    PlanMove *moves;
    int move_count;
} Plan;

typedef enum {
    POWER_ON,
    POWER_GOING_TO_SLEEP,
    POWER_ASLEEP,
    POWER_WAKING,
    POWER_WAKE_FAILED, /* out of use until it is seen up, or is undrained */
} PowerState;

/* Key: host. A host that has no record is on and not drained. Its driver reports a sleeping host
 * as down, so where `power` is not "on", that is the state to show. */
typedef struct {
    int host;
    PowerState power;
    char *power_error; /* why the last change of power failed; or NULL */
    bool known;  /* what runs on it is: it has been listed since it came up, or is surely off */
    bool fenced; /* a person has said that it is dead, and it has not answered since */
    bool drained;
    char *waits_for;    /* while drained, what holds up the VMs that can leave; or NULL */
    json_t *staying;    /* while drained, the VMs that cannot leave: [{vm, vm_uuid, rule, why}] */
    char **cpu_classes; /* as in its last inventory */
} HostRecord;

/* There is one. */
typedef struct {
    BalancerMode mode;
    BalancerMode configured_mode; /* a change of it in the file overrules a mode set since */
    bool paused; /* no move starts and no host goes to sleep; jobs and moves under way go on */
    char *pause_reason;
    int failures_in_a_row;
    int last_migration;
    int last_plan;
    Time last_round;
    Numbers awake_s; /* the time of hosts with VMs, for each of the 24 hours up to last_round */
    Numbers overloaded_s;
} Control;

extern const char *const vm_state_names[];
extern const char *const migration_state_names[];
extern const char *const plan_state_names[];
extern const char *const power_state_names[];

VmRecord *vm_record_new(const char *uuid, const Vm *vm);
json_t *vm_record_to_json(const VmRecord *record, const Fleet *fleet);
VmRecord *vm_record_from_json(const json_t *json, const Fleet *fleet, GError **error);
void vm_record_free(VmRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VmRecord, vm_record_free)

Migration *migration_new(void);
json_t *migration_to_json(const Migration *migration, const Fleet *fleet);
Migration *migration_from_json(const json_t *json, const Fleet *fleet, GError **error);
void migration_free(Migration *migration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Migration, migration_free)

bool migration_is_over(const Migration *migration);

json_t *plan_to_json(const Plan *plan, const Fleet *fleet);
Plan *plan_from_json(const json_t *json, const Fleet *fleet, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

json_t *host_record_to_json(const HostRecord *record, const Fleet *fleet);
bool host_record_from_json(const json_t *json, const Fleet *fleet, HostRecord *record,
                           GError **error);
void host_record_clear(HostRecord *record);

json_t *control_to_json(const Control *control);
bool control_from_json(const json_t *json, Control *control, GError **error);
void control_clear(Control *control);
