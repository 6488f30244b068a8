#include "models/issued.h"

#include "models/compare.h"

struct Issued {
    GArray *points; /* by start */
    Time longest_s;
};

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const IssuedPoint *)a)->point.start, ((const IssuedPoint *)b)->point.start);
}

Issued *issued_new(GArray *points)
{
    Issued *issued = g_new0(Issued, 1);
    issued->points = points;
    g_array_sort(points, compare_starts);
    for (guint i = 0; i < points->len; i++) {
        const SeriesPoint *point = &g_array_index(points, IssuedPoint, i).point;
        issued->longest_s = MAX(issued->longest_s, point->end - point->start);
    }
    return issued;
}

void issued_free(Issued *issued)
{
    if (issued) {
        g_array_unref(issued->points);
        g_free(issued);
    }
}

const SeriesPoint *issued_find(const Issued *issued, Time time, Time known_at)
{
    const IssuedPoint *points = (const IssuedPoint *)issued->points->data;
    size_t begun = 0;
    for (size_t high = issued->points->len; begun < high;) {
        size_t middle = begun + (high - begun) / 2;
        if (points[middle].point.start <= time) {
            begun = middle + 1;
        } else {
            high = middle;
        }
    }
    const IssuedPoint *latest = NULL;
    for (; begun > 0 && points[begun - 1].point.start + issued->longest_s > time; begun--) {
        const IssuedPoint *candidate = &points[begun - 1];
        if (candidate->point.end > time && candidate->issued_at <= known_at &&
            (!latest || candidate->issued_at > latest->issued_at)) {
            latest = candidate;
        }
    }
    return latest ? &latest->point : NULL;
}
