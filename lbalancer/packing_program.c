/* The revised simplex method with a dense inverse. A knapsack finds the patterns as they are
 * needed, and its value also gives Farley's bound, which holds whatever the rounding errors. */
#include "lbalancer/packing_program.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#define TOLERANCE 1e-9
#define PIVOT_TOLERANCE 1e-7
#define BOUND_MARGIN 1e-7
/* Added to the counts at random, so that no two rows tie and the method cannot cycle. */
#define PERTURBATION 1e-6
#define PROMISING_VALUE 0.99
#define OPERATIONS_PER_STEP 8

typedef struct {
    Stock *stock;
    int counts[PATTERN_KIND_LIMIT];
    int rows; /* one for each kind that has items */
    int row_of[PATTERN_KIND_LIMIT];
    int kind_of[PATTERN_KIND_LIMIT];
    double prices[PATTERN_KIND_LIMIT]; /* the duals, by kind */
    double amounts[PATTERN_KIND_LIMIT];
    Pattern basis[PATTERN_KIND_LIMIT];
    double *inverse; /* column by column */
    GArray *patterns;
} Program;

/* The most valuable filling of every capacity, and the items that make it up. */
typedef struct {
    double *values;
    bool *taken;   /* item by capacity */
    GArray *kinds; /* int, of each item */
} Knapsack;

gboolean pattern_take(const Pattern *pattern, int *counts)
{
    bool there = true;
    for (int i = 0; i < pattern->count; i++) {
        there &= --counts[pattern->kinds[i]] >= 0;
    }
    if (!there) {
        pattern_return(pattern, counts);
    }
    return there;
}

void pattern_return(const Pattern *pattern, int *counts)
{
    for (int i = 0; i < pattern->count; i++) {
        counts[pattern->kinds[i]]++;
    }
}

static bool is_possible(Program *program, const Pattern *pattern)
{
    if (!pattern_take(pattern, program->counts)) {
        return false;
    }
    pattern_return(pattern, program->counts);
    return true;
}

static double value_of(const Program *program, const Pattern *pattern)
{
    double value = 0;
    for (int i = 0; i < pattern->count; i++) {
        value += program->prices[pattern->kinds[i]];
    }
    return value;
}

/* Every item starts in a bin of its own. */
static void start(Program *program)
{
    Stock *stock = program->stock;
    for (int kind = 0; kind < stock->kind_count; kind++) {
        if (program->counts[kind] > 0) {
            int row = program->rows++;
            program->row_of[kind] = row;
            program->kind_of[row] = kind;
            program->prices[kind] = 1;
            program->basis[row] = (Pattern){1, {(short)kind}};
            program->amounts[row] =
                program->counts[kind] + PERTURBATION * random_ratio(&stock->random);
        }
    }
    program->inverse = g_new0(double, (program->rows * program->rows + 1));
    for (int row = 0; row < program->rows; row++) {
        program->inverse[row * program->rows + row] = 1;
    }
}

static void subtract(double *restrict values, const double *restrict others, double factor,
                     int count)
{
    int i = 0;
    /* In pairs, which the compiler turns into vector instructions. */
    for (; i + 1 < count; i += 2) {
        values[i] -= factor * others[i];
        values[i + 1] -= factor * others[i + 1];
    }
    if (i < count) {
        values[i] -= factor * others[i];
    }
}

static int find_leaving(const Program *program, const double *direction)
{
    int leaving = -1;
    double least = INFINITY;
    for (int row = 0; row < program->rows; row++) {
        if (direction[row] > PIVOT_TOLERANCE && program->amounts[row] < least * direction[row]) {
            leaving = row;
            least = program->amounts[row] / direction[row];
        }
    }
    return leaving;
}

/* False if rounding errors have left no row to pivot on. */
static bool pivot(Program *program, const Pattern *entering)
{
    int rows = program->rows;
    double direction[PATTERN_KIND_LIMIT] = {0};
    for (int i = 0; i < entering->count; i++) {
        subtract(direction, program->inverse + program->row_of[entering->kinds[i]] * rows, -1,
                 rows);
    }
    int leaving = find_leaving(program, direction);
    if (leaving < 0) {
        return false;
    }
    double gain = value_of(program, entering) - 1;
    for (int row = 0; row < rows; row++) {
        double *column = program->inverse + row * rows;
        double factor = column[leaving] / direction[leaving];
        if (fabs(factor) > TOLERANCE * TOLERANCE) {
            subtract(column, direction, factor, rows);
            program->prices[program->kind_of[row]] -= gain * factor;
            program->stock->steps += rows / (2 * OPERATIONS_PER_STEP);
        }
        column[leaving] = factor;
    }
    double amount = MAX(program->amounts[leaving], 0) / direction[leaving];
    subtract(program->amounts, direction, amount, rows);
    program->amounts[leaving] = amount;
    program->basis[leaving] = *entering;
    program->stock->steps += rows;
    return true;
}

static const Pattern *find_entering(const Program *program)
{
    const Pattern *best = NULL;
    double most = 1 + TOLERANCE;
    for (guint i = 0; i < program->patterns->len; i++) {
        const Pattern *pattern = &g_array_index(program->patterns, Pattern, i);
        double value = value_of(program, pattern);
        if (value > most) {
            best = pattern;
            most = value;
        }
    }
    program->stock->steps += program->patterns->len;
    return best;
}

static void fill_knapsack(const Program *program, Knapsack *knapsack)
{
    Stock *stock = program->stock;
    for (int row = 0; row < program->rows; row++) {
        int kind = program->kind_of[row];
        int copies = MIN(program->counts[kind], stock->capacity / stock->sizes[kind]);
        for (; program->prices[kind] > TOLERANCE && copies > 0; copies--) {
            g_array_append_val(knapsack->kinds, kind);
        }
    }
    size_t width = stock->capacity + 1;
    double *values = knapsack->values = g_new0(double, width);
    knapsack->taken = g_new0(bool, (width * knapsack->kinds->len));
    for (guint item = 0; item < knapsack->kinds->len; item++) {
        int kind = g_array_index(knapsack->kinds, int, item);
        int size = stock->sizes[kind];
        double price = program->prices[kind];
        bool *taken = knapsack->taken + item * width;
        for (int room = stock->capacity; room >= size; room--) {
            double with = values[room - size] + price;
            taken[room] = with > values[room];
            values[room] = MAX(with, values[room]);
        }
        stock->steps += 1 + (stock->capacity - size) / OPERATIONS_PER_STEP;
    }
}

/* Adds the best pattern that holds the kind, or with -1 the best of all, if it improves. */
static bool add_pattern(Program *program, const Knapsack *knapsack, int kind)
{
    const Stock *stock = program->stock;
    Pattern pattern = {(short)(kind >= 0), {(short)kind}};
    int room = stock->capacity - (kind >= 0 ? stock->sizes[kind] : 0);
    if (knapsack->values[room] + (kind >= 0 ? program->prices[kind] : 0) <= 1 + TOLERANCE) {
        return false;
    }
    for (size_t item = knapsack->kinds->len; item-- > 0 && pattern.count < PATTERN_LENGTH_LIMIT;) {
        if (knapsack->taken[item * (stock->capacity + 1) + room]) {
            pattern.kinds[pattern.count] = (short)g_array_index(knapsack->kinds, int, item);
            room -= stock->sizes[pattern.kinds[pattern.count++]];
        }
    }
    bool improves = value_of(program, &pattern) > 1 + TOLERANCE && is_possible(program, &pattern);
    if (improves) {
        g_array_append_val(program->patterns, pattern);
    }
    return improves;
}

/* Raises `bound` by what the present prices prove, and says whether it found better patterns. */
static bool generate_patterns(Program *program, int *bound)
{
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(int));
    Knapsack knapsack = {.kinds = kinds};
    fill_knapsack(program, &knapsack);
    double total = 0;
    bool found = add_pattern(program, &knapsack, -1);
    for (int row = 0; row < program->rows; row++) {
        int kind = program->kind_of[row];
        if (program->prices[kind] > TOLERANCE) {
            total += program->prices[kind] * program->counts[kind];
            found |= add_pattern(program, &knapsack, kind);
        }
    }
    double bins = total / MAX(knapsack.values[program->stock->capacity], TOLERANCE);
    *bound = MAX(*bound, (int)ceil(bins - BOUND_MARGIN));
    g_free(knapsack.values);
    g_free(knapsack.taken);
    return found;
}

static void keep_patterns(Program *program, double least_value)
{
    guint kept = 0;
    for (guint i = 0; i < program->patterns->len; i++) {
        const Pattern *pattern = &g_array_index(program->patterns, Pattern, i);
        if (is_possible(program, pattern) && value_of(program, pattern) >= least_value) {
            g_array_index(program->patterns, Pattern, kept++) = *pattern;
        }
    }
    g_array_set_size(program->patterns, kept);
}

int program_solve(Stock *stock, const int *counts, int cutoff, GArray *patterns, GArray *uses)
{
    g_autofree Program *program = g_new0(Program, 1);
    program->stock = stock;
    program->patterns = patterns;
    memcpy(program->counts, counts, stock->kind_count * sizeof *counts);
    start(program);
    keep_patterns(program, 0);
    int bound = 0;
    for (bool going = true; going && bound <= cutoff && stock->steps < stock->step_limit;) {
        const Pattern *entering = find_entering(program);
        if (entering) {
            going = pivot(program, entering);
        } else {
            keep_patterns(program, PROMISING_VALUE);
            going = generate_patterns(program, &bound);
        }
    }
    g_array_set_size(uses, 0);
    for (int row = 0; row < program->rows; row++) {
        PatternUse use = {program->basis[row], program->amounts[row]};
        g_array_append_val(uses, use);
    }
    g_free(program->inverse);
    return bound;
}
