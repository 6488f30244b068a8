/* Jobs that are submitted together, and the graph that `after` makes of them. Fill one in, link it
 * and time it; then each member, in order, gives its jobs their cohort and timing. */
#pragma once

#include "models/step.h"

#define WORKFLOW_JOB_LIMIT ARRAY_TASK_LIMIT
#define WORKFLOW_LINK_LIMIT 5000000
#define WORKFLOW_SIZE_LIMIT_MIB 256

/* One job or one array. */
typedef struct {
    JobSpec spec;
    json_t *json; /* the keys of the spec that were given; NULL unless it came from a document */
    Time submitted;
    int group;
    int position; /* in its group's list; NO_INDEX if it is the whole document */
    /* Set by workflow_link: */
    JobArray array;
    int wait;      /* NO_INDEX if it waits for nothing */
    int first_job; /* how many jobs come before its own, in order */
    /* Set by workflow_time: */
    StepTiming timing;
} Member;

/* The workflow itself, or one nested in it. Its members are those from `first` up to `end`. */
typedef struct {
    char *path;   /* its place in the document, for messages */
    char *prefix; /* of its members' names */
    char *name;   /* with its parent's prefix; may be NULL */
    char **after;
    int parent; /* NO_INDEX for the first, which holds all */
    int first;
    int end;
    int wait;
} WorkflowGroup;

/* What one member waits for, or all those of a group that name nothing of their own. */
typedef struct {
    GArray *links; /* int64_t, ascending: an id outside the workflow, negated, or a member */
    int users;
} Wait;

typedef struct {
    GArray *members;   /* Member */
    GArray *groups;    /* WorkflowGroup, each after its parent */
    GArray *waits;     /* Wait */
    GArray *order;     /* int: the members, by submission and each after those it waits for */
    GHashTable *names; /* see workflow_link.c */
    bool takes_ids;    /* `after` may name jobs outside it */
    int job_count;
    size_t size_bytes; /* see workflow_grow */
} Workflow;

/* With its first group, and no members. */
Workflow *workflow_new(void);
void workflow_free(Workflow *workflow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workflow, workflow_free)

static inline Member *workflow_member(const Workflow *workflow, int64_t index)
{
    return &g_array_index(workflow->members, Member, index);
}

static inline Member *workflow_in_order(const Workflow *workflow, guint place)
{
    return workflow_member(workflow, g_array_index(workflow->order, int, place));
}

static inline WorkflowGroup *workflow_group(const Workflow *workflow, int index)
{
    return &g_array_index(workflow->groups, WorkflowGroup, index);
}

/* NULL if it waits for nothing. */
static inline Wait *member_wait(const Workflow *workflow, const Member *member)
{
    return member->wait == NO_INDEX ? NULL : &g_array_index(workflow->waits, Wait, member->wait);
}

static inline int member_job_count(const Member *member)
{
    return MAX(member->array.count, 1);
}

/* The index (int) of each of its tasks; NULL unless it is an array. */
GArray *member_indices(const Member *member);

/* Adds a blank member at the end of `group`. The pointer lasts until the next is added. */
Member *workflow_add(Workflow *workflow, int group, int position, Time submitted);

/* Counts what its jobs take beyond their document, which defaults and arrays multiply. Fails past
 * the limit. */
bool workflow_grow(Workflow *workflow, size_t bytes, GError **error);

/* Reads one job, or {"jobs": [...]} whose items may be such lists again. The other keys of a list
 * are defaults for its jobs, except that `after`, `deadline` and `not_before` bind them all. The
 * members keep and change the objects of `json`. */
Workflow *workflow_from_json(json_t *json, Time submitted, GError **error);

/* Whether the document is more than one job that waits for nothing. */
bool workflow_is_needed(const json_t *json);

/* Mends what editors do to a job's script, and gives it a command if it has none. */
void job_json_tidy_script(json_t *job);

/* Makes an error about one of the member's fields name the member too. Returns false. */
bool workflow_blame(const Workflow *workflow, const Member *member, GError **error);

/* Resolves names and orders the members. One that was submitted before a member that it waits for
 * counts as submitted with that one. Refuses a cycle by its names. */
bool workflow_link(Workflow *workflow, GError **error);

/* `ids` holds the id of each job, in order. This replaces the names in the member's inputs by
 * them. */
void workflow_number_inputs(const Workflow *workflow, Member *member, const int64_t *ids);

/* What a fleet does to the length of a workflow. Zeros leave it out of account. */
typedef struct {
    double overhead_s; /* the most that a launch adds to a job */
    double cores;
    const Fleet *fleet; /* over whose links the steps' files move */
} Pace;

Pace fleet_pace(const Fleet *fleet);

/* How long the job holds up those that wait for it, at best. */
double step_span_s(const JobSpec *spec, const Pace *pace);

/* Members learn nothing of those that are submitted after them. */
void workflow_time(Workflow *workflow, const Pace *pace);

/* Of its longest chain. */
double workflow_length_s(const Workflow *workflow, const Pace *pace);

/* The timing of the member's job number `task`, from 0. */
StepTiming member_timing(const Member *member, int task, const Pace *pace);

/* What a step asks of those that it waits for. */
StepTiming step_pressure(const StepTiming *timing, const JobSpec *spec, const Pace *pace);

/* Takes the due time and tail of `pressure` if they press harder. True if so. */
bool step_timing_tighten(StepTiming *timing, const StepTiming *pressure);

/* When a step that may start at `ready` should have ended, so that each step on the way to `due`
 * gets slack in proportion to its length. TIME_NEVER if nothing is due. */
Time step_timing_deadline(const StepTiming *timing, double span_s, Time ready);
