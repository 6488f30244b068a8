/* How attempts are run and VMs are moved on hosts. One driver serves all the hosts of its kind. */
#pragma once

#include "models/command.h"
#include "models/course.h"
#include "models/event.h"

/* What is kept of each stream of each task. A task that writes more runs on, and its log ends
 * with a line that says so. */
#define OUTPUT_LIMIT_BYTES (16 * 1024 * 1024)
#define OUTPUT_LIMIT_NOTE "\n[sunward: output past 16 MiB was discarded]\n"

typedef enum {
    STREAM_STDOUT,
    STREAM_STDERR,
} OutputStream;

/* Bytes that a task wrote. After an adoption they come again from offset 0, cut differently. */
typedef struct {
    int64_t job_id;
    int attempt;
    int rank;
    OutputStream stream;
    int64_t offset;
    const void *bytes;
    size_t size;
} OutputChunk;

/* Where a driver reports. It may call from any thread, also from inside start and stop, and the
 * arguments last only for the call. An attempt's output comes before its EXITED or GONE event. */
typedef struct {
    void (*event)(void *context, const Event *event);
    void (*output)(void *context, const OutputChunk *chunk);
    void *context;
    FilePort *files; /* NULL in the simulator, where no bytes move */
    /* False while another controller may have taken over. A driver of real hosts then holds back
     * all that it has not begun. NULL where there is no other. */
    bool (*may_act)(const void *mandate);
    const void *mandate;
} DriverSink;

typedef struct Driver Driver;

/* No call blocks, and none keeps its arguments. */
struct Driver {
    /* Makes job->attempt run, adopting whatever exists of it and never running its command twice.
     * Reports STARTED, then EXITED. What ran stays on the hosts until `stop`, so that a controller
     * that dies before it stores the outcome can read it again. */
    void (*start)(Driver *driver, const Job *job);

    /* Removes all of job->attempt, even one that this process did not start, and reports GONE once
     * that is certain. That includes saved state, and what is on the course's origin. GONE does not
     * wait for a silent host that the course has forgone; that one is left to `disown`. */
    void (*stop)(Driver *driver, const Job *job);

    /* Tries to remove a job's domain that an inventory lists and no attempt accounts for. Unless
     * its attempt `has_ended`, one of the same name may run elsewhere. It reports nothing. NULL for
     * a driver that lists no such domains. */
    void (*disown)(Driver *driver, int host, const char *domain, bool has_ended);

    /* The next three carry out job->course->change, which is stored first, and report CHANGED with
     * its number; or EXITED, if the command ends first or the attempt is lost. One is asked at a
     * time, and only after STARTED, but `stop` may come at any time. After a restart each comes in
     * place of `start`, and adopts whatever part of it has been done. Each is all or nothing. */

    /* Saves every task on its host, and frees its CPUs and memory. If it fails, all run on. A saved
     * attempt gets no `start` after a restart: next comes `resume` or `stop`. */
    void (*save)(Driver *driver, const Job *job);

    /* Restores every task on the host that it was saved on, with job_task_cores, and follows it
     * again. If it fails, all are still saved. */
    void (*resume)(Driver *driver, const Job *job);

    /* Moves the tasks live, rank by rank, from the course's origin to attempt.shares, where they
     * get job_task_cores; some may be there already. If it fails, all run on at the origin. Both
     * sets of hosts are this driver's, and awake. */
    void (*move)(Driver *driver, const Job *job);

    /* Holds each task to job_task_cores by a CPU quota, at the placement's frequency. It reports
     * nothing. `start` does the same, also when it adopts. */
    void (*throttle)(Driver *driver, const Job *job);

    /* Moves the VM live, or adopts the move if it is under way, or settles one that has ended by
     * asking both hosts; it never guesses, and keeps asking while a host that matters is silent.
     * Aborts at migration->deadline or on a stall, and starts nothing after the deadline. Reports
     * PROGRESS, then ENDED. Both hosts are this driver's, and the destination is awake. */
    void (*migrate)(Driver *driver, const Migration *migration);

    /* The same, but it stops the move if it still can, and never starts it. After a restart it may
     * come without a `migrate` before it. If migration->fenced names a host, that one is dead: the
     * driver settles the move from the other host alone, and deletes no disk. */
    void (*abort)(Driver *driver, const Migration *migration);

    /* Deletes migration->kept_disks from its source, unless a domain there uses them. One that is
     * gone already counts as deleted. Reports PURGE_ENDED. */
    void (*purge)(Driver *driver, const Migration *migration);

    /* Reports ASLEEP or AWAKE, also if it is so already, or POWER_FAILED within the power control's
     * timeout_s. It powers off only a host on which it has just seen no active domain. HOST_DOWN
     * and HOST_UP may be reported as ever; the core knows which hosts it has put to sleep. */
    void (*set_power)(Driver *driver, int host, bool on);

    /* The VmRecords that the core restored, once, as the first command of a served fleet
     * with simulated hosts. It is how simulated hosts
     * remember their VMs. NULL for a driver that can ask its hosts. */
    void (*recall)(Driver *driver, const GPtrArray *vms);

    /* Reports what is due by `now`, and returns when to call again. NULL for a driver that keeps
     * its own time. */
    Time (*advance)(Driver *driver, Time now);

    /* Leaves what runs on the hosts running. */
    void (*free)(Driver *driver);
};

/* Passes any command but REPLAN and BALANCE to its driver. `drivers` is by DriverKind. */
void drivers_carry_out(Driver *const *drivers, const Fleet *fleet, const Command *command);
