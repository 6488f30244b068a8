/* The tasks of one attempt, which start together and fail together. It turns what each task finds
 * into the attempt's events. Any thread may call it. */
#pragma once

#include "datacenter/libvirt/reporter.h"

typedef struct {
    int64_t job_id;
    int attempt;
    int tasks;
    Reporter *reporter;
    void (*wake)(void *context); /* has every task take a step; its owner sets it */
    void *wake_context;
    bool has_outputs;
    bool inherited;  /* an earlier process may have created something of it */
    int interrupted; /* atomic: nothing more is to be created or launched */

    GMutex lock; /* guards what follows */
    bool touched;
    bool reported_start;
    bool in_epilog;
    bool settled;
    int ready_count;
    int started_count;
    int succeeded_count;
    Time last_start;
    Time last_exit;
} Gang;

typedef struct {
    Outcome outcome;
    int exit_code;
    Time time;
    const char *message;
} TaskEnd;

void gang_init(Gang *gang, const Job *job, bool inherited, Reporter *reporter);
void gang_clear(Gang *gang);

/* Fills in the job and the attempt. */
void gang_report(const Gang *gang, Event event);
void gang_wake(const Gang *gang);

void gang_interrupt(Gang *gang);
bool gang_is_interrupted(const Gang *gang);

/* To be asked before anything of a task is created. False if that must not happen any more. */
bool gang_allows_creation(Gang *gang);

/* A task's host is down. Ends the attempt if it is certain that no host has anything of it. */
void gang_note_unreachable(Gang *gang, const char *host_name);

/* Each task tells each of these at most once. */
void gang_note_ready(Gang *gang);
void gang_note_started(Gang *gang, Time time);
void gang_note_end(Gang *gang, const TaskEnd *end);

bool gang_is_ready(Gang *gang);

/* Whether every task has succeeded, and the outputs have yet to be returned. */
bool gang_is_in_epilog(Gang *gang);
void gang_note_outputs_returned(Gang *gang);
