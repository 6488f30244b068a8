/* What the core's files on web VMs and on hosts' power share. */
#pragma once

#include "controller/core/core.h"
#include "controller/core/ledger.h"
#include "lbalancer/balancer.h"
#include "lbalancer/guard.h"
#include "models/heap.h"

#define RECORD_HOURS 24

/* A web VM, with all that the core keeps about it. */
typedef struct {
    VmRecord *record;
    UsageHistory usage;
    Time observed_until;
    Time usage_stored;
    Time retry_at; /* a drain tries it again no sooner */
    VmAccount *account;
    const Migration *move; /* its unfinished one, or NULL */
    guint listing;         /* the last inventory that had it */
    int index;             /* in the view */
    bool in_output;
} Guest;

typedef struct {
    HostRecord record;
    GPtrArray *guests; /* those whose host or also_on it is */
    Time listed_at;
    bool commands_sleep; /* see fleet_commands_sleep */
    bool is_up;
    bool is_known; /* its domains are, so it can be planned with */
    bool is_fresh; /* and they were listed since it last slept */
    bool has_incoming;
    int claims; /* attempts, moves under way and purges, which keep it on */
    int vm_cores;
    int vm_memory_mib;
    double vm_power_w;
    Time down_at; /* when it was last reported to have gone down; 0 for never */
    Time idle_since;
    Time needed_until;
    /* A sleep that was reported as failed may yet happen. TIME_NEVER until it next answers. */
    Time may_go_off_until;
    Time next_wake; /* while it may be off for that reason */
    HeapNode review;
    bool in_output;
} HostState;

/* A migration's wish to lose its kept disks. */
typedef struct {
    Migration *migration;
    Time asked;     /* only an inventory from then on confirms the VM */
    bool is_forced; /* not stored, so that a restart errs on the side of the disks */
    bool is_sent;
} Purge;

/* The fleet as the balancer and the guard see it. */
typedef struct {
    Snapshot *snapshot;
    Guard *guard;
    bool is_stale;
} View;

typedef struct {
    const Balancer *balancer;
    bool stores_usage;
    Control control;
    GPtrArray *guests;      /* Guest, in order of discovery */
    GHashTable *by_uuid;    /* Guest */
    GPtrArray *changed;     /* Guest, as in output.vms */
    GPtrArray *recalled;    /* VmRecord, for COMMAND_RECALL */
    GHashTable *migrations; /* by id: those unfinished, in the output or with kept disks */
    GHashTable *migrations_in_output;
    GPtrArray *unfinished; /* Migration, by id */
    GArray *purges;        /* Purge */
    GArray *starts;        /* Time: of the moves of the last day */
    Plan *plan;            /* the open one, or NULL */
    HostState *hosts;
    Heap reviews;
    View view;
    guint listings;
    Time record_hour; /* the latest that the control's record of overload has */
    Time next_round;
    Time next_try; /* of whatever waits to move */
    bool round_is_out;
    bool offers_are_stale;
} Vms;

/* vms.c */
void vms_init(Core *core, const Balancer *balancer, bool stores_usage);
void vms_clear(Core *core);
Time vms_decide(Core *core);
void vms_clear_output(Core *core);
void vms_issue(Core *core, Command command);
void vms_store_host(Core *core, int index);

/* Something that the hard rules depend on has changed. */
void vms_note_change(Core *core);

/* guests.c: what inventories say. */
Guest *guest_add(Core *core, VmRecord *record);
void guest_free(void *guest);
void guest_store(Core *core, Guest *guest);
void guest_place(Core *core, Guest *guest, int host, int also_on, VmState state);
bool guest_takes_room(const Guest *guest);
void guests_take_inventory(Core *core, int index, const Inventory *inventory);
void guests_leave_fenced(Core *core, int index);
void guests_forget_missing(Core *core);
void guests_roll_record(Core *core);

/* What keeps a VM from moving, with a name like a rule's. `rule` is NULL if nothing does. */
typedef struct {
    const char *rule;
    const char *why;
} Blocker;

Blocker guest_blocker(const Guest *guest);
Blocker rule_blocker(Rule rule);

/* view.c */
/* Fills `guests` with the Guest of each VM in the snapshot; one on two hosts comes twice. */
Snapshot *view_take_snapshot(Core *core, GPtrArray *guests);
Guard *view_guard(Core *core);
void view_clear(View *view);
void view_offer_host(Core *core, int index);
void view_refresh_offers(Core *core);

/* moves.c: a migration's way from waiting to its end. */
Migration *move_open(Core *core, Guest *guest, int to, MigrationOrigin origin, const char *reason);
void move_adopt(Core *core, Migration *migration);
void move_store(Core *core, Migration *migration);
void move_start(Core *core, Migration *migration);
void move_try(Core *core, Migration *migration);
void move_want_abort(Core *core, Migration *migration);
void moves_follow_fence(Core *core, int host);
void moves_handle(Core *core, const Event *event);
void moves_start_waiting(Core *core);
Time moves_enforce_deadlines(Core *core);
int moves_left_today(Core *core, int vm_count);
bool moves_are_running(const Core *core);

/* purges.c */
bool purge_want(Core *core, Migration *migration, bool is_forced, GError **error);
void purge_adopt(Core *core, Migration *migration);
void purges_handle(Core *core, const Event *event);
Time purges_advance(Core *core);

/* plans.c */
void plan_skip_rest(Core *core, const char *why);
Time plans_review(Core *core);
void plans_take_round(Core *core, Round *round);
void plans_advance(Core *core);
void plan_set_state(Core *core, PlanState state);
void plans_hasten_round(Core *core);
void plans_pause(Core *core, const char *reason);

/* drain.c */
void drains_advance(Core *core);

/* power.c */
void power_handle(Core *core, const Event *event);
void power_note_known(Core *core, int index);
void power_restore(Core *core, int index);
void power_retry_wake(Core *core, int index);
Time power_advance(Core *core);
void power_review(Core *core, int index);
void power_claim(Core *core, int index, int change);

/* Has the host woken if it sleeps, and kept on until then. */
void power_need(Core *core, int index, Time until);

/* Whether it is on and ready for a VM. If not, it is woken. */
bool power_prepare(Core *core, int index);

/* Up with its domains known, or able to wake. */
bool power_is_usable(const HostState *host);

typedef struct {
    int first;
    int end;
} HostRange;

static inline HostRange site_hosts(const Fleet *fleet, int index)
{
    const Pool *first = &fleet->pools[fleet->sites[index].first_pool];
    const Pool *last = first + fleet->sites[index].pool_count - 1;
    return (HostRange){first->first_host, last->first_host + last->host_count};
}

static inline void replace_text(char **text, const char *value)
{
    char *copy = g_strdup(value);
    g_free(*text);
    *text = copy;
}

static inline bool same_texts(char **one, char **other)
{
    return one && other ? g_strv_equal((const char *const *)one, (const char *const *)other)
                        : one == other;
}
