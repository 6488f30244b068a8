/* The state machine that the daemon and the simulator share: events in, commands out. It is pure,
 * and one thread owns it.
 *
 * A turn is: core_set_time, any number of core_handle, core_decide, then act on core_output and
 * core_clear_output. Store the output, in one transaction, before carrying out its commands. */
#pragma once

#include "controller/core/round.h"
#include "controller/scheduler/replan.h"
#include "models/bandwidth.h"
#include "models/command.h"
#include "models/course.h"
#include "models/event.h"
#include "models/figures.h"
#include "models/step.h"
#include "models/vm_request.h"

typedef struct Core Core;

typedef struct {
    GPtrArray *jobs;        /* const Job *: those that changed, each once */
    GPtrArray *vms;         /* const VmRecord *, likewise; usage alone changes one once a round */
    GPtrArray *migrations;  /* const Migration *, likewise */
    GPtrArray *plans;       /* const Plan *, likewise */
    GPtrArray *hosts;       /* const HostRecord *, likewise */
    const Control *control; /* NULL unless it changed; the first output has it */
    GArray *entries;        /* LedgerEntry */
    GArray *stretches;      /* Stretch: those that have ended */
    GArray *commands;       /* Command, in order */
    Time settled_until;     /* with these entries, the ledger is complete up to here */
    bool status_changed;    /* core_status has something new */
    const Bandwidths *bandwidths; /* NULL unless a transfer has changed them */
} CoreOutput;

/* `now` is where the ledger begins: after a restart, the last stored settled_until. Simulated
 * hosts start up, and others down until their driver reports them and their domains. With
 * `explains`, jobs get explanations and VMs their usage. Fails if the policy names no known
 * scheduler or balancer. */
Core *core_new(const Fleet *fleet, Time now, bool explains, GError **error);
void core_free(Core *core);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Core, core_free)

/* Takes over a stored job that is not final. Call it before the first turn, with those that have
 * an attempt first, by their launch or their course's held_since. A placement whose pool is no
 * longer in the fleet has pool NO_INDEX, and a share on a host that has left has host NO_INDEX. */
void core_restore(Core *core, Job *job);

/* The cohort of an open step, or NULL. A job of that cohort must be given this one. */
Cohort *core_find_cohort(const Core *core, int64_t id);

/* Tells a restarted core of a job submitted in the last week, oldest first, so that it expects
 * the arrivals that it would have expected without the restart. */
void core_recall_arrival(Core *core, const JobSpec *spec, Time submitted);

/* Each takes a stored record in its JSON form. Call them before core_restore, in this order: the
 * control, if one is stored; all hosts; all VMs; by id, the migrations that are waiting or running,
 * have kept_disks, or started in the last 24 hours; the plans that are recommended, pending or
 * running. They fail only on JSON that the codecs did not write. */
bool core_restore_control(Core *core, const json_t *json, GError **error);
bool core_restore_host(Core *core, const json_t *json, GError **error);
bool core_restore_vm(Core *core, const json_t *json, GError **error);
bool core_restore_migration(Core *core, const json_t *json, GError **error);
bool core_restore_plan(Core *core, const json_t *json, GError **error);

/* Takes over the stored links. Call it before core_restore. */
void core_restore_bandwidths(Core *core, Bandwidths *bandwidths);

/* Answers a person within a turn, before core_decide, with a record's JSON. Store the answer with
 * that turn's output. A refusal changes nothing: ERROR_NOT_FOUND for an unknown VM or host, or a
 * migration or plan that the core no longer holds because it is over; ERROR_FIELD or ERROR_INPUT
 * for bad rules or an unknown `to`; and otherwise ERROR_CONFLICT, whose message ends with
 * "(rule: NAME)" if a rule blocks a move. */
json_t *core_request(Core *core, const VmRequest *request, GError **error);

/* Time never runs backwards: a `now` before the last, or before a restored job's times, is ignored.
 */
void core_set_time(Core *core, Time now);

/* False if the event leaves nothing new to decide, so that it needs no turn of its own. */
bool core_handle(Core *core, const Event *event);

/* Places, launches and stops what is due. Returns when the next turn is needed, if no event comes
 * first. */
Time core_decide(Core *core);

/* Brings the ledger up to now for every host. The core does so itself at each full hour. */
void core_settle(Core *core);

/* Valid, with all that it points to, until core_clear_output. */
const CoreOutput *core_output(const Core *core);
void core_clear_output(Core *core);

/* The explanation that this job would get if it were submitted now. Changes nothing. */
json_t *core_quote(Core *core, const JobSpec *spec);

/* The scheduler's name, the virtual carbon tax in force, and how the carbon budget stands. */
json_t *core_status(const Core *core);

/* The open job that came first; NULL if there is none. */
const Job *core_oldest_job(const Core *core);
