/* A save, resume or move of all an attempt's tasks, or of none: once one task fails at it, every
 * task is to undo its part. It reports CHANGED. Any thread may call it. */
#pragma once

#include "datacenter/libvirt/gang.h"
#include "datacenter/libvirt/hypervisor.h"

/* What one task is to bring about. */
typedef struct {
    AttemptChange kind; /* CHANGE_NONE if there is nothing */
    int number;
    bool undoes;
    Hypervisor *host; /* of a move: where the task is to be */
} ChangePart;

typedef struct {
    Gang *gang;
    GMutex lock; /* guards what follows */
    AttemptChange kind;
    int number;
    char *failure;        /* the first, or NULL */
    int done_count;       /* of the tasks, since the change or its undoing began */
    Hypervisor **origins; /* of a move, by rank */
    Hypervisor **targets;
} Change;

void change_init(Change *change, Gang *gang);
void change_clear(Change *change);

/* Takes over the arrays, which are NULL but for a move. Ignores a number that it has had. */
void change_begin(Change *change, const Course *course, Hypervisor **origins, Hypervisor **targets);

ChangePart change_part(Change *change, int rank);
bool change_part_equal(const ChangePart *a, const ChangePart *b);

/* Each task tells this once for each part. Both calls ignore a part that is out of date. */
void change_note_done(Change *change, const ChangePart *part);

/* Of a part that does not undo. */
void change_note_failed(Change *change, const ChangePart *part, const char *message);
