#include "datacenter/formats/samples.h"

#include <math.h>

#include "datacenter/formats/file.h"
#include "models/compare.h"

#define COARSEST_RESOLUTION_S HOUR_S
#define FILLED_INTERVALS_LIMIT 5000000
#define NAMED_FLAWS_LIMIT 3

/* The flaws of one kind: how many, and where the first few are. */
typedef struct {
    GString *places;
    size_t count;
} Flaws;

static void flaws_clear(Flaws *flaws)
{
    if (flaws->places) {
        g_string_free(flaws->places, TRUE);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flaws, flaws_clear)

G_GNUC_PRINTF(2, 3) static void flaws_add(Flaws *flaws, const char *format, ...)
{
    if (flaws->count++ >= NAMED_FLAWS_LIMIT) {
        return;
    }
    flaws->places = flaws->places ? g_string_append(flaws->places, ", ") : g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(flaws->places, format, arguments);
    va_end(arguments);
}

static void flaws_warn(const Flaws *flaws, const char *path, const char *what, const char *remedy)
{
    if (path && flaws->count > NAMED_FLAWS_LIMIT) {
        g_warning("%s: %s %s and %zu more; %s", path, what, flaws->places->str,
                  flaws->count - NAMED_FLAWS_LIMIT, remedy);
    } else if (path && flaws->count > 0) {
        g_warning("%s: %s %s; %s", path, what, flaws->places->str, remedy);
    }
}

static Sample *sample_at(const GArray *samples, size_t index)
{
    return &g_array_index(samples, Sample, index);
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const Time *)left, *(const Time *)right);
}

static int compare_samples(const void *left, const void *right)
{
    const SeriesPoint *first = &((const Sample *)left)->point;
    const SeriesPoint *second = &((const Sample *)right)->point;
    int order = compare_times(&first->start, &second->start);
    return order ? order : compare_times(&first->end, &second->end);
}

static void drop_skipped(GArray *samples, const char *path)
{
    g_auto(Flaws) flaws = {0};
    guint kept = 0;
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = sample_at(samples, i);
        if (!sample->skipped) {
            *sample_at(samples, kept++) = *sample;
        } else if (!isnan(sample->point.value)) {
            flaws_add(&flaws, "%s (line %zu)", sample->skipped, sample->line);
        }
    }
    g_array_set_size(samples, kept);
    flaws_warn(&flaws, path, "a local time that does not exist,",
               "left out, as clocks went forward");
}

/* Leaves one sample for each time. Neither of two values is believed, since the choice would
 * depend on the order of the rows. */
static void merge_repeats(GArray *samples, const char *path)
{
    g_auto(Flaws) flaws = {0};
    guint kept = 0;
    for (guint next = 0; next < samples->len;) {
        Sample merged = *sample_at(samples, next++);
        const Sample *rival = NULL;
        for (; next < samples->len && compare_samples(&merged, sample_at(samples, next)) == 0;
             next++) {
            const Sample *other = sample_at(samples, next);
            if (isnan(merged.point.value)) {
                merged = *other;
            } else if (!isnan(other->point.value) && other->point.value != merged.point.value) {
                rival = other;
            }
        }
        if (rival) {
            g_autofree char *lines =
                g_strdup_printf(" (lines %zu and %zu)", merged.line, rival->line);
            flaws_add(&flaws, "%s%s", time_format(merged.point.start).text,
                      merged.line ? lines : "");
            merged.point.estimated = true;
            merged.point.value = NAN;
        }
        *sample_at(samples, kept++) = merged;
    }
    g_array_set_size(samples, kept);
    flaws_warn(&flaws, path, "two values for one time at", "estimated instead");
}

/* Where intervals overlap, the one that starts later wins, and then the shorter. */
static void trim_overlaps(GArray *samples, const char *path)
{
    g_auto(Flaws) flaws = {0};
    guint kept = MIN(samples->len, 1);
    for (guint i = 1; i < samples->len; i++) {
        SeriesPoint *previous = &sample_at(samples, kept - 1)->point;
        const Sample *sample = sample_at(samples, i);
        if (sample->point.start < previous->end) {
            g_autofree char *line = g_strdup_printf(" (line %zu)", sample->line);
            flaws_add(&flaws, "%s%s", time_format(sample->point.start).text,
                      sample->line ? line : "");
            if (sample->point.start == previous->start) {
                continue;
            }
            previous->end = sample->point.start;
        }
        *sample_at(samples, kept++) = *sample;
    }
    g_array_set_size(samples, kept);
    flaws_warn(&flaws, path, "intervals overlap at", "the later or shorter one is used");
}

static Time median(const Time *values, size_t count)
{
    g_autofree Time *sorted = g_memdup2(values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_times);
    return sorted[(count - 1) / 2];
}

/* Turns the steps between stamps into the lengths of their intervals. A step that is much longer
 * than the one before holds a gap, unless it is the usual one or begins a coarser run. */
static void steps_to_lengths(Time *steps, size_t count)
{
    Time usual = median(steps, count);
    Time length = steps[0] <= COARSEST_RESOLUTION_S ? steps[0] : MIN(usual, steps[0]);
    for (size_t i = 0; i < count; i++) {
        bool begins_run =
            i + 1 < count && steps[i] == steps[i + 1] && steps[i] <= COARSEST_RESOLUTION_S;
        if (2 * steps[i] < 3 * length || steps[i] == usual || begins_run) {
            length = steps[i];
        }
        steps[i] = length;
    }
}

/* Stamps that mark ends are the mirror image of those that mark starts, so they are walked back. */
static void infer_intervals(GArray *samples, bool backwards)
{
    size_t last = samples->len - 1;
    g_autofree Time *lengths = g_new(Time, last + 1);
    for (size_t i = 0; i < last; i++) {
        const Sample *earlier = sample_at(samples, backwards ? last - i - 1 : i);
        lengths[i] = earlier[1].point.start - earlier[0].point.start;
    }
    if (last > 0) {
        steps_to_lengths(lengths, last);
    }
    lengths[last] = last > 0 ? lengths[last - 1] : COARSEST_RESOLUTION_S;
    for (size_t i = 0; i <= last; i++) {
        SeriesPoint *point = &sample_at(samples, backwards ? last - i : i)->point;
        point->start -= backwards ? lengths[i] : 0;
        point->end = point->start + lengths[i];
    }
}

static void add_gap(Flaws *gaps, Time from, Time to)
{
    if (from < to) {
        flaws_add(gaps, "from %s to %s", time_format(from).text, time_format(to).text);
    }
}

/* Collects the points that have a value. */
static bool collect(const GArray *samples, const char *path, GArray *points, GError **error)
{
    g_auto(Flaws) gaps = {0};
    Time covered = sample_at(samples, 0)->point.start;
    Time shortest_s = DAY_S;
    Time filled = 0;
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = sample_at(samples, i);
        if (isnan(sample->point.value) && !sample->point.estimated) {
            continue;
        }
        filled += (sample->point.start - covered) / shortest_s;
        if (filled > FILLED_INTERVALS_LIMIT) {
            return fail_at(error, path, sample->line,
                           "the gaps up to %s pass the limit of %d intervals; is the date right?",
                           time_format(sample->point.start).text, FILLED_INTERVALS_LIMIT);
        }
        if (sample->point.end - sample_at(samples, 0)->point.start >
            (Time)SERIES_SPAN_LIMIT_YEARS * (YEAR_S + DAY_S)) {
            return fail_at(error, path, sample->line,
                           "the times up to %s pass the limit of %d years; is the date right?",
                           time_format(sample->point.end).text, SERIES_SPAN_LIMIT_YEARS);
        }
        add_gap(&gaps, covered, sample->point.start);
        covered = sample->point.end;
        shortest_s = MIN(shortest_s, sample->point.end - sample->point.start);
        if (!isnan(sample->point.value)) {
            g_array_append_val(points, sample->point);
        }
    }
    add_gap(&gaps, covered, sample_at(samples, samples->len - 1)->point.end);
    if (points->len > 0) {
        flaws_warn(&gaps, path, "a gap", "filled with estimates");
    }
    return true;
}

static bool has_a_value(const GArray *samples)
{
    for (guint i = 0; i < samples->len; i++) {
        if (!isnan(sample_at(samples, i)->point.value)) {
            return true;
        }
    }
    return false;
}

GArray *samples_to_points(GArray *samples, SampleTiming timing, const char *path, GError **error)
{
    if (!has_a_value(samples)) {
        fail_at(error, path, 0, "every value is empty or missing");
        return NULL;
    }
    drop_skipped(samples, path);
    g_array_sort(samples, compare_samples);
    merge_repeats(samples, path);
    if (timing == SAMPLES_SPANS) {
        trim_overlaps(samples, path);
    } else if (samples->len > 0) {
        infer_intervals(samples, timing == SAMPLES_ENDS);
    }
    g_autoptr(GArray) points = g_array_sized_new(FALSE, FALSE, sizeof(SeriesPoint), samples->len);
    if (samples->len > 0 && !collect(samples, path, points, error)) {
        return NULL;
    }
    if (points->len == 0) {
        fail_at(error, path, 0,
                "no time has exactly one value; the file must hold one series, with a date and a "
                "time of day on each row");
        return NULL;
    }
    return g_steal_pointer(&points);
}

Series *samples_to_series(GArray *samples, SampleTiming timing, const char *path, GError **error)
{
    g_autoptr(GArray) points = samples_to_points(samples, timing, path, error);
    return points ? series_new(&g_array_index(points, SeriesPoint, 0), points->len) : NULL;
}
