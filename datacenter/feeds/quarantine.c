#include "datacenter/feeds/quarantine.h"

/* Curtailment can last for the daylight of a spring day. */
#define MARGINAL_OUTAGE_S (10 * HOUR_S)
#define AVERAGE_OUTAGE_S (6 * HOUR_S)

static bool is_suspect(const GArray *points, guint first, guint end)
{
    const SourcedPoint *last = points_at(points, end - 1);
    Time length_s = last->point.end - points_at(points, first)->point.start;
    bool is_open = end == points->len && !last->point.estimated;
    return is_open ||
           length_s >= (last->provenance.accounting == ACCOUNTING_MARGINAL ? MARGINAL_OUTAGE_S
                                                                           : AVERAGE_OUTAGE_S);
}

char *quarantine_zeros(GArray *points)
{
    char *note = NULL;
    for (guint first = 0; first < points->len; first++) {
        guint end = first;
        while (end < points->len && points_at(points, end)->point.value == 0) {
            end++;
        }
        if (end == first || !is_suspect(points, first, end)) {
            first = end;
            continue;
        }
        g_free(note);
        note = g_strdup_printf("the zeros from %s to %s are held back, as an outage looks the same",
                               time_format(points_at(points, first)->point.start).text,
                               time_format(points_at(points, end - 1)->point.end).text);
        g_array_remove_range(points, first, end - first);
    }
    return note;
}
