#include "controller/scheduler/peaks.h"

#include "controller/scheduler/caps_private.h"

static Caps *charged_caps(const Timeline *timeline)
{
    return timeline->caps && timeline->caps->peaks ? timeline->caps : NULL;
}

void peaks_set(Timeline *timeline, int site, double paid_w, double cost_per_w)
{
    Caps *caps = timeline_need_caps(timeline);
    caps->peaks = caps->peaks ? caps->peaks : g_new0(Peak, timeline->fleet->site_count);
    caps->peaks[site] =
        (Peak){(int)CLAMP(paid_w, -CAP_UNLIMITED / 2.0, CAP_UNLIMITED), .cost_per_w = cost_per_w};
}

bool peaks_need_weighing(const Timeline *timeline)
{
    return charged_caps(timeline) && timeline->caps->peak_mode == PEAKS_UNWEIGHED;
}

static int floor_w(const Search *search, int site, const Profile *free)
{
    return MIN(profile_least(free, search->now).units,
               CAP_UNLIMITED - search->timeline->caps->peaks[site].paid_w);
}

double peaks_cost(const Search *search, const Demand *demand, const Placement *placement)
{
    int site = search->fleet->pools[placement->pool].site;
    const Caps *caps = charged_caps(search->timeline);
    const Profile *free = caps ? timeline_cap(search->timeline, (CapName){CAP_PEAK, site}) : NULL;
    if (!free) {
        return 0;
    }
    int left_w = G_MAXINT;
    for (int i = profile_find(free, placement->start);
         i < free->count && free->steps[i].time < placement->end; i++) {
        left_w = MIN(left_w, free->steps[i].free.units);
    }
    Request request = {demand, placement->pool, .frequency_ghz = placement->frequency_ghz};
    double rise_w =
        (double)caps_facility_w(search->fleet, &request) + floor_w(search, site, free) - left_w;
    return MAX(rise_w, 0) * caps->peaks[site].cost_per_w;
}

void peaks_keep(const Search *search)
{
    Caps *caps = charged_caps(search->timeline);
    for (int site = 0; caps && site < search->fleet->site_count; site++) {
        const Profile *free = timeline_cap(search->timeline, (CapName){CAP_PEAK, site});
        caps->peaks[site].floor_w = free ? floor_w(search, site, free) : 0;
        caps->peak_mode = PEAKS_KEPT;
    }
}

void peaks_lift(const Search *search)
{
    if (search->timeline->caps) {
        search->timeline->caps->peak_mode = PEAKS_UNWEIGHED;
    }
}

bool peaks_search_cheapest(const Search *search, const Demand *demand, Time due, Option *best)
{
    search->timeline->caps->peak_mode = PEAKS_IGNORED;
    bool found = search_cheapest(search, demand, due, best);
    double charge = found ? peaks_cost(search, demand, &best->placement) : 0;
    if (charge > 0) {
        /* The quick search would remember a slot that is only at its peak as full. */
        Search exact = *search;
        exact.crowding = NULL;
        Option under;
        best->cost += charge;
        peaks_keep(search);
        if (search_cheapest(&exact, demand, due, &under) && under.cost <= best->cost) {
            *best = under;
        }
    }
    peaks_lift(search);
    return found;
}
