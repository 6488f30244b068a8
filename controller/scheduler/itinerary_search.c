/* At a given price for work, the most profitable slots to run in follow from one pass over them,
 * with the time lost to each pause counted. The price is narrowed until two such choices bracket
 * the work that is left, and each is then cut or stretched at its edges to fit it. */
#include "controller/scheduler/itinerary_private.h"

#include <math.h>

#define CELL_LIMIT (PLANNING_SLOTS + 1)
#define PRICE_ROUNDS 24
#define FIT_STEPS (2 * CELL_LIMIT)
#define WORK_TOLERANCE_S 1e-7

/* Work at this many times the dearest rate is worth any pause. */
#define OVERWHELMING_RATIO 1e6

/* A slot of the outlook. The first may be short, and the last lasts until the trip is due. */
typedef struct {
    Time start;
    double pause_rate; /* INFINITY if it cannot pause here */
    const Gear *gear;  /* the best at the present price; NULL if there is no room */
    double rate;
    double work_before;
    double cost_before;
    double pause_cost_before;
} Cell;

typedef struct {
    const Trip *trip;
    const GArray *gears;
    int first_slot;
    int count;
    double *rates; /* by cell, then gear; INFINITY without room */
    Cell cells[CELL_LIMIT + 1];
} Grid;

/* A time from one pause to the next. */
typedef struct {
    Time start;
    Time end;
} Run;

typedef struct {
    int count;
    Run runs[CELL_LIMIT];
} Choice;

/* What a price leads to. */
typedef struct {
    double price;
    double work_s;
    double cost;
} Response;

static const Cell *cell_at(const Grid *grid, Time time)
{
    Time slot = (time - grid->trip->search->outlook->start) / SLOT_S;
    return &grid->cells[CLAMP(slot - grid->first_slot, 0, grid->count - 1)];
}

static void mark_room(Grid *grid, guint index)
{
    const Trip *trip = grid->trip;
    const Gear *gear = &g_array_index(grid->gears, Gear, index);
    Request request = {trip->demands[gear->size], trip->pool, gear->frequency_ghz, 1};
    bool asks_hosts = trip->shares && timeline_is_pinned(trip->search->timeline, trip->pool);
    Starts open = {0, -1};
    for (int i = 0; i < grid->count; i++) {
        Cell *cell = &grid->cells[i];
        Leg leg = {cell->start, cell[1].start, gear->size, gear->frequency_ghz, false};
        if (open.last < leg.start) {
            open = (Starts){leg.start, grid->cells[grid->count].start};
            open = timeline_next_starts(trip->search->timeline, &request, NULL, &open)
                       ? open
                       : (Starts){TIME_NEVER, TIME_NEVER};
        }
        bool has_room = open.first <= leg.start && open.last >= leg.end - 1 &&
                        (!asks_hosts || trip_has_room(trip, &leg));
        int slot = grid->first_slot + i;
        grid->rates[(size_t)i * grid->gears->len + index] =
            has_room ? gear_rate(trip, gear, slot) : INFINITY;
        if (isinf(cell->pause_rate) && trip->job->spec.preemptible &&
            (has_room || !trip->holds_cores)) {
            cell->pause_rate = pause_rate(trip, gear, slot);
        }
    }
}

/* False if there is no time at all. */
static bool lay_grid(Grid *grid)
{
    const Trip *trip = grid->trip;
    const Outlook *outlook = trip->search->outlook;
    double slowest = INFINITY;
    for (guint i = 0; i < grid->gears->len; i++) {
        slowest = MIN(slowest, g_array_index(grid->gears, Gear, i).pace);
    }
    Time forecast_end = outlook->start + PLANNING_SLOTS * SLOT_S;
    Time end = MIN(trip->due, forecast_end + DAY_S + (Time)(trip->work_s / slowest));
    if (trip->first >= MIN(end, forecast_end) || grid->gears->len == 0) {
        return false;
    }
    grid->first_slot = (int)((trip->first - outlook->start) / SLOT_S);
    grid->count = 0;
    for (Time start = trip->first; start < end && start <= forecast_end;
         start = time_floor(start, SLOT_S) + SLOT_S) {
        grid->cells[grid->count++] = (Cell){.start = start, .pause_rate = INFINITY};
    }
    grid->cells[grid->count].start = end;
    grid->rates = g_new(double, (size_t)grid->count * grid->gears->len);
    for (guint i = 0; i < grid->gears->len; i++) {
        mark_room(grid, i);
    }
    return true;
}

static double cell_pace(const Cell *cell)
{
    return cell->gear ? cell->gear->pace : 0;
}

static double cell_pause_rate(const Cell *cell)
{
    return isinf(cell->pause_rate) ? 0 : cell->pause_rate;
}

static void choose_gears(Grid *grid, double price)
{
    const Gear *gears = (const Gear *)grid->gears->data;
    const double *rate = grid->rates;
    for (Cell *cell = grid->cells; cell < grid->cells + grid->count; cell++) {
        double least = INFINITY;
        cell->gear = NULL;
        cell->rate = 0;
        for (const Gear *gear = gears; gear < gears + grid->gears->len; gear++, rate++) {
            if (*rate - price * gear->pace < least) {
                least = *rate - price * gear->pace;
                cell->gear = gear;
                cell->rate = *rate;
            }
        }
        double length_s = (double)(cell[1].start - cell->start);
        cell[1].work_before = cell->work_before + length_s * cell_pace(cell);
        cell[1].cost_before = cell->cost_before + length_s * cell->rate;
        cell[1].pause_cost_before = cell->pause_cost_before + length_s * cell_pause_rate(cell);
    }
}

typedef enum {
    BEFORE,
    RUNNING,
    PAUSED,
    DONE,
    STATE_COUNT,
} State;

static const State first_states[] = {
    [TRIP_WAITING] = BEFORE, [TRIP_RUNNING] = RUNNING, [TRIP_SAVED] = PAUSED};

/* Carries the least loss in each state over one cell, and notes the state that it came from. */
static void relax(const Trip *trip, const Cell *cell, double price, double *loss, guint8 *from)
{
    double length_s = (double)(cell[1].start - cell->start);
    double lost_per_s = MAX(price * cell_pace(cell), fabs(cell->rate));
    bool may_start = cell->start <= trip->search->now + HORIZON_S;
    double started = may_start ? loss[BEFORE] + lost_per_s * (double)trip->lead_s : INFINITY;
    double resumed = loss[PAUSED] + lost_per_s * (double)(trip->save_s + trip->resume_s);
    double entered = MIN(loss[RUNNING], MIN(started, resumed));
    from[BEFORE] = BEFORE;
    from[RUNNING] = entered == loss[RUNNING] ? RUNNING : entered == started ? BEFORE : PAUSED;
    from[PAUSED] = loss[RUNNING] < loss[PAUSED] ? RUNNING : PAUSED;
    from[DONE] = loss[RUNNING] < loss[DONE] ? RUNNING : DONE;
    loss[DONE] = loss[from[DONE]];
    loss[PAUSED] = loss[from[PAUSED]] + length_s * cell->pause_rate;
    loss[RUNNING] =
        cell->gear ? entered + length_s * (cell->rate - price * cell->gear->pace) : INFINITY;
}

static bool is_under_way(const Trip *trip, int run)
{
    return run == 0 && trip->stage == TRIP_RUNNING;
}

/* The part of a run in which work is done; it may be negative. */
static Run working_part(const Trip *trip, const Choice *choice, int index)
{
    const Run *run = &choice->runs[index];
    return (Run){run->start + (index == 0 ? trip->lead_s : trip->resume_s),
                 run->end - (index + 1 < choice->count ? trip->save_s : 0)};
}

/* Joins runs that touch and drops those that do no work. One that is under way must stay. */
static void tidy(const Trip *trip, Choice *choice)
{
    for (int i = 0; i < choice->count; i++) {
        Run *run = &choice->runs[i];
        Run working = working_part(trip, choice, i);
        if (is_under_way(trip, i)) {
            run->end += MAX(working.start - working.end, 0);
        }
        bool touches = i + 1 < choice->count && run->end >= run[1].start;
        if (touches) {
            run[1] = (Run){run->start, MAX(run->end, run[1].end)};
        }
        if (touches || (working.end <= working.start && !is_under_way(trip, i))) {
            memmove(run, run + 1, (--choice->count - i) * sizeof *run);
            i = -1;
        }
    }
}

static void choose_runs(Grid *grid, double price, Choice *choice)
{
    const Trip *trip = grid->trip;
    guint8 from[CELL_LIMIT][STATE_COUNT] = {0};
    double loss[STATE_COUNT] = {INFINITY, INFINITY, INFINITY, INFINITY};
    loss[first_states[trip->stage]] = 0;
    choose_gears(grid, price);
    for (int i = 0; i < grid->count; i++) {
        relax(trip, &grid->cells[i], price, loss, from[i]);
    }
    State state = BEFORE;
    for (State other = RUNNING; other < STATE_COUNT; other++) {
        state = loss[other] < loss[state] ? other : state;
    }
    bool runs[CELL_LIMIT] = {0};
    for (int i = grid->count - 1; i >= 0; state = from[i--][state]) {
        runs[i] = state == RUNNING;
    }
    choice->runs[0] = (Run){trip->first, trip->first};
    choice->count = is_under_way(trip, 0);
    for (int i = 0; i < grid->count; i++) {
        if (runs[i] &&
            (choice->count == 0 || choice->runs[choice->count - 1].end < grid->cells[i].start)) {
            choice->runs[choice->count++].start = grid->cells[i].start;
        }
        if (runs[i]) {
            choice->runs[choice->count - 1].end = grid->cells[i + 1].start;
        }
    }
    tidy(trip, choice);
}

static double work_until(const Grid *grid, Time time)
{
    const Cell *cell = cell_at(grid, time);
    return cell->work_before + cell_pace(cell) * (double)(time - cell->start);
}

static double work_of(const Grid *grid, const Choice *choice)
{
    double work_s = 0;
    for (int i = 0; i < choice->count; i++) {
        Run working = working_part(grid->trip, choice, i);
        work_s += work_until(grid, working.end) - work_until(grid, working.start);
    }
    return work_s;
}

/* Of running in place of pausing, up to `time`. */
static double extra_cost_until(const Grid *grid, Time time)
{
    const Cell *cell = cell_at(grid, time);
    return cell->cost_before - cell->pause_cost_before +
           (cell->rate - cell_pause_rate(cell)) * (double)(time - cell->start);
}

static Response respond(Grid *grid, double price, Choice *choice)
{
    choose_runs(grid, price, choice);
    Response response = {price, work_of(grid, choice), 0};
    if (choice->count == 0) {
        return response;
    }
    for (const Run *run = choice->runs; run < choice->runs + choice->count; run++) {
        response.cost += extra_cost_until(grid, run->end) - extra_cost_until(grid, run->start);
    }
    Time start = grid->trip->stage == TRIP_WAITING ? choice->runs[0].start : grid->trip->first;
    response.cost += cell_at(grid, choice->runs[choice->count - 1].end - 1)[1].pause_cost_before -
                     cell_at(grid, start)->pause_cost_before;
    return response;
}

/* A move of a run's start or end within one cell. */
typedef struct {
    Time *time;
    int direction;
    Time room_s;
    double pace;
    double gain; /* for each second of work */
} Nudge;

static void consider(const Grid *grid, Choice *choice, int index, bool is_end, bool adds,
                     Nudge *best)
{
    const Trip *trip = grid->trip;
    Time *time = is_end ? &choice->runs[index].end : &choice->runs[index].start;
    int direction = is_end == adds ? 1 : -1;
    const Cell *cell = cell_at(grid, *time - (direction < 0));
    Run working = working_part(trip, choice, index);
    Time room_s = direction > 0 ? cell[1].start - *time : *time - cell->start;
    room_s = adds ? room_s : MIN(room_s, working.end - working.start);
    if (room_s <= 0 || !cell->gear || (!is_end && is_under_way(trip, index))) {
        return;
    }
    bool borders_pause =
        is_end ? index + 1 < choice->count : index > 0 || trip->stage == TRIP_SAVED;
    double cost = (cell->rate - (borders_pause ? cell_pause_rate(cell) : 0)) / cell->gear->pace;
    double gain = adds ? -cost : cost;
    if (!best->time || gain > best->gain) {
        *best = (Nudge){time, direction, room_s, cell->gear->pace, gain};
    }
}

/* Gives up the dearest seconds at the edges, or takes the cheapest, until the work is just done. */
static bool fit(const Grid *grid, Choice *choice)
{
    for (int step = 0;; step++) {
        double excess_s = work_of(grid, choice) - grid->trip->work_s + WORK_TOLERANCE_S;
        Nudge best = {0};
        for (int i = 0; i < choice->count; i++) {
            consider(grid, choice, i, true, excess_s < 0, &best);
            consider(grid, choice, i, false, excess_s < 0, &best);
        }
        if (!best.time || step == FIT_STEPS || (excess_s >= 0 && excess_s < best.pace)) {
            return excess_s >= 0;
        }
        double wanted_s = fabs(floor(excess_s / best.pace));
        *best.time += best.direction * (Time)MIN(wanted_s, (double)best.room_s);
        tidy(grid->trip, choice);
    }
}

/* Continues the last leg if that is alike. */
static void add_leg(GArray *legs, Leg leg)
{
    Leg *last = legs->len > 0 ? &g_array_index(legs, Leg, legs->len - 1) : NULL;
    if (last && last->is_pause == leg.is_pause && last->size == leg.size &&
        last->frequency_ghz == leg.frequency_ghz) {
        last->end = leg.end;
    } else {
        g_array_append_val(legs, leg);
    }
}

static bool add_run(const Grid *grid, const Choice *choice, int index, GArray *legs)
{
    const Run *run = &choice->runs[index];
    Run working = working_part(grid->trip, choice, index);
    const Cell *first = cell_at(grid, working.start);
    const Cell *last = MAX(first, cell_at(grid, working.end - 1));
    Time paused = index > 0 ? run[-1].end : grid->trip->first;
    for (const Cell *cell = first; cell <= last; cell++) {
        if (!cell->gear) {
            return false;
        }
        Leg leg = {cell == first ? run->start : cell->start,
                   cell == last ? run->end : cell[1].start, cell->gear->size,
                   cell->gear->frequency_ghz, false};
        if (cell == first && paused < run->start &&
            (index > 0 || grid->trip->stage == TRIP_SAVED)) {
            add_leg(legs, (Leg){paused, run->start, leg.size, leg.frequency_ghz, true});
        }
        add_leg(legs, leg);
    }
    return true;
}

static GArray *legs_at(Grid *grid, double price)
{
    Choice choice;
    choose_runs(grid, price, &choice);
    if (!fit(grid, &choice)) {
        return NULL;
    }
    g_autoptr(GArray) legs = g_array_new(FALSE, FALSE, sizeof(Leg));
    for (int i = 0; i < choice.count; i++) {
        if (!add_run(grid, &choice, i, legs)) {
            return NULL;
        }
    }
    /* Booting and saving may reach into a cell that has less room than the work's own. */
    for (guint i = 0; i < legs->len; i++) {
        const Leg *leg = &g_array_index(legs, Leg, i);
        if ((!leg->is_pause || grid->trip->holds_cores) && !trip_has_room(grid->trip, leg)) {
            return NULL;
        }
    }
    return g_steal_pointer(&legs);
}

static double overwhelming_price(const Grid *grid)
{
    double most = 0;
    for (size_t i = 0; i < (size_t)grid->count * grid->gears->len; i++) {
        double cost = grid->rates[i] / g_array_index(grid->gears, Gear, i % grid->gears->len).pace;
        most = isinf(cost) ? most : MAX(most, fabs(cost));
    }
    return OVERWHELMING_RATIO * most;
}

static GArray *search_grid(Grid *grid)
{
    const Trip *trip = grid->trip;
    Choice choice;
    Response enough = respond(grid, overwhelming_price(grid), &choice);
    Response short_of = {-enough.price, 0, 0};
    if (enough.work_s + WORK_TOLERANCE_S < trip->work_s) {
        return NULL;
    }
    /* The price at which the two are equally good either leads to one between them, or to one of
     * them again. */
    for (int round = 0; round < PRICE_ROUNDS; round++) {
        double price = (enough.cost - short_of.cost) / (enough.work_s - short_of.work_s);
        Response next = respond(grid, price, &choice);
        if (next.work_s <= short_of.work_s || next.work_s >= enough.work_s) {
            break;
        }
        *(next.work_s < trip->work_s ? &short_of : &enough) = next;
    }
    g_autoptr(GArray) cut = legs_at(grid, enough.price);
    g_autoptr(GArray) stretched = legs_at(grid, short_of.price);
    bool is_cut =
        cut && (!stretched || itinerary_cost(trip, cut) <= itinerary_cost(trip, stretched));
    return is_cut ? g_steal_pointer(&cut) : g_steal_pointer(&stretched);
}

GArray *itinerary_find(const Trip *trip)
{
    g_autoptr(GArray) gears = trip_gears(trip);
    Grid grid = {.trip = trip, .gears = gears};
    GArray *legs = lay_grid(&grid) ? search_grid(&grid) : NULL;
    g_free(grid.rates);
    return legs;
}
