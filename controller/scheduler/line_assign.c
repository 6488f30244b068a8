/* Sends jobs to the lines of pools. A pool is expected to be ready for a job once it has room for
 * it and has then worked its line off on all its cores, which is exact for a single core. */
#include "controller/scheduler/line.h"

#include <math.h>

/* Assigning jobs together takes time in the square of their number. */
#define BATCH_LIMIT 1024
#define REASSIGN_LIMIT 128

typedef struct {
    Planner *planner;
    const Part *placement;
    int pool_count;
    double *line_s;      /* by pool: the time to work its line off */
    Prospect *prospects; /* scratch, by pool */
} Assignment;

static double work_s(const Fleet *fleet, const Demand *demand, int index)
{
    const Pool *pool = &fleet->pools[index];
    double share = demand->cores / ((double)pool->host_count * pool->model->cores);
    return share * (double)demand_duration_s(demand, pool, server_top_ghz(pool->model));
}

static Assignment assignment_new(Planner *planner)
{
    int count = planner->fleet->pool_count;
    Assignment self = {planner, planner->scheduler->parts[PART_PLACEMENT], count,
                       g_new0(double, count), g_new(Prospect, count)};
    for (int pool = 0; pool < count; pool++) {
        for (const GList *link = planner->pools[pool].backlog.head; link; link = link->next) {
            self.line_s[pool] += work_s(planner->fleet, ((Booking *)link->data)->demand, pool);
        }
    }
    return self;
}

static void assignment_clear(Assignment *self)
{
    g_free(self->line_s);
    g_free(self->prospects);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assignment, assignment_clear)

/* Writes its prospects if all lines were empty. False if it has none. */
static bool survey(Planner *planner, const Demand *demand, Prospect *alone)
{
    Search search = planner_search(planner);
    bool has_any = false;
    for (search.pool = 0; search.pool < planner->fleet->pool_count; search.pool++) {
        Option option;
        const Placement *run = &option.placement;
        bool found = search_earliest(&search, demand, TIME_NEVER, &option);
        alone[search.pool] =
            found ? (Prospect){(double)(run->start - planner->now), (double)(run->end - run->start)}
                  : (Prospect){INFINITY, INFINITY};
        has_any |= found;
    }
    return has_any;
}

/* Valid until the next call. */
static Prospects behind_lines(const Assignment *self, const Prospect *alone, bool *is_balanced)
{
    for (int pool = 0; pool < self->pool_count; pool++) {
        self->prospects[pool] =
            (Prospect){alone[pool].ready_s + self->line_s[pool], alone[pool].run_s};
    }
    return (Prospects){self->prospects, self->pool_count, is_balanced};
}

typedef struct {
    Ticket *ticket;
    const Prospect *alone;
} Applicant;

static int most_urgent(const Assignment *self, const Applicant *applicants, int count)
{
    int best = 0;
    double highest = -INFINITY;
    for (int i = 0; self->placement->urgency && i < count; i++) {
        Prospects prospects = behind_lines(self, applicants[i].alone, NULL);
        double urgency = self->placement->urgency(&prospects);
        if (urgency > highest) {
            highest = urgency;
            best = i;
        }
    }
    return best;
}

static void assign_batch(const Assignment *self, int size)
{
    Planner *planner = self->planner;
    g_autofree Prospect *surveys = g_new0(Prospect, (size_t)size * self->pool_count);
    g_autofree Applicant *applicants = g_new(Applicant, size);
    int count = 0;
    for (int i = 0; i < size; i++) {
        Ticket *ticket = planner->line.head->data;
        const Demand *demand = ticket->booking.demand;
        Prospect *alone = surveys + (size_t)i * self->pool_count;
        ticket_enqueue(ticket, NULL);
        if (survey(planner, demand, alone)) {
            applicants[count++] = (Applicant){ticket, alone};
        } else {
            planner_defer(planner, ticket, &planner->blocked,
                          explain_no_place(demand, planner->fleet));
        }
    }
    while (count > 0) {
        int index = most_urgent(self, applicants, count);
        Applicant next = applicants[index];
        Prospects prospects = behind_lines(self, next.alone, &planner->is_balanced);
        int pool = self->placement->pick(&prospects);
        ticket_enqueue(next.ticket, &planner->pools[pool].backlog);
        self->line_s[pool] += work_s(planner->fleet, next.ticket->booking.demand, pool);
        memmove(applicants + index, applicants + index + 1, (--count - index) * sizeof next);
    }
}

/* Jobs that have not started are assigned again, together with the arrivals. */
static void recall_waiting(Planner *planner)
{
    guint waiting = planner->line.length;
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        waiting += planner->pools[pool].backlog.length;
    }
    if (waiting > REASSIGN_LIMIT) {
        return;
    }
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        for (Ticket *ticket; (ticket = g_queue_peek_head(&planner->pools[pool].backlog));) {
            ticket_enqueue(ticket, &planner->line);
        }
    }
    g_queue_sort(&planner->line, line_compare, planner);
}

void line_assign(Planner *planner)
{
    if (!planner->line.head) {
        return;
    }
    if (planner->scheduler->parts[PART_PLACEMENT]->urgency) {
        recall_waiting(planner);
    }
    g_auto(Assignment) self = assignment_new(planner);
    while (planner->line.head) {
        assign_batch(&self, (int)MIN(planner->line.length, BATCH_LIMIT));
    }
}

int line_preferred_pool(Planner *planner, const Demand *demand)
{
    g_auto(Assignment) self = assignment_new(planner);
    g_autofree Prospect *alone = g_new0(Prospect, self.pool_count);
    if (!survey(planner, demand, alone)) {
        return NO_INDEX;
    }
    bool is_balanced = planner->is_balanced;
    Prospects prospects = behind_lines(&self, alone, &is_balanced);
    return self.placement->pick(&prospects);
}
