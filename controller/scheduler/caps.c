#include "controller/scheduler/caps_private.h"

#include <math.h>
#include <string.h>

#include "models/admission.h"

typedef struct {
    int64_t job_id;
    int reservation;
    int pool;
} Member;

static const Step no_room = {-TIME_NEVER, {0, 0}};
static const Profile closed = {(Step *)&no_room, 1, 1};

static Cap *find_cap(const Caps *caps, CapName name)
{
    const GArray *list = caps->caps[name.kind];
    Cap *cap = (guint)name.index < list->len ? &g_array_index(list, Cap, name.index) : NULL;
    return cap && cap->total.steps ? cap : NULL;
}

/* NULL also once its reservation is gone. */
static const Member *find_member(const Caps *caps, const Demand *demand)
{
    const Member *member = g_hash_table_size(caps->members) > 0
                               ? g_hash_table_lookup(caps->members, &demand->id)
                               : NULL;
    return member && find_cap(caps, (CapName){CAP_RESERVATION, member->reservation}) ? member
                                                                                     : NULL;
}

/* NO_INDEX if no cap of this kind applies. */
static int index_of(const Caps *caps, CapKind kind, const Request *request, int reservation)
{
    switch (kind) {
    case CAP_QUOTA:
        return request->demand->project;
    case CAP_RESERVATION:
        return reservation;
    case CAP_UNRESERVED:
        return reservation == NO_INDEX ? request->pool : NO_INDEX;
    case CAP_FOREIGN:
        return request->pool;
    case CAP_BATCH:
        return reservation == NO_INDEX && !request->demand->interactive ? request->pool : NO_INDEX;
    default:
        return caps->fleet->pools[request->pool].site;
    }
}

static int whole(double amount)
{
    return (int)MIN(ceil(amount), CAP_UNLIMITED);
}

int caps_facility_w(const Fleet *fleet, const Request *request)
{
    const Pool *pool = &fleet->pools[request->pool];
    return whole(request->demand->cores * pool_core_power_w(pool, request->frequency_ghz) *
                 cooling_bound(fleet->sites[pool->site].cooling).pue);
}

static Amount amount_of(const Fleet *fleet, CapKind kind, const Request *request)
{
    const Demand *demand = request->demand;
    switch (kind) {
    case CAP_QUOTA:
        return (Amount){demand->cores, demand->cores > 0};
    case CAP_HEAT:
        return (Amount){whole(demand->cores * admission_core_heat_w(&fleet->pools[request->pool],
                                                                    request->frequency_ghz)),
                        0};
    case CAP_PEAK:
        return (Amount){caps_facility_w(fleet, request), 0};
    default:
        return (Amount){whole(demand_footprint(demand, fleet, request->pool)), 0};
    }
}

static void take(const Caps *caps, CapName name, const Booking *booking, int sign)
{
    Cap *cap = find_cap(caps, name);
    if (cap) {
        Request request = booking_request(booking);
        profile_take(&cap->free, booking->placement.start, booking->placement.end,
                     times(amount_of(caps->fleet, name.kind, &request), sign));
    }
}

static CapName name_for(const Caps *caps, CapKind kind, const Booking *booking)
{
    Request request = booking_request(booking);
    return (CapName){kind, index_of(caps, kind, &request, booking->reservation_number - 1)};
}

void caps_take(Caps *caps, Booking *booking, int sign)
{
    if (sign > 0) {
        const Member *member = find_member(caps, booking->demand);
        booking->reservation_number =
            member && member->pool == booking->placement.pool ? member->reservation + 1 : 0;
    }
    for (CapKind kind = 0; kind < CAP_KIND_COUNT; kind++) {
        take(caps, name_for(caps, kind, booking), booking, sign);
    }
}

bool caps_are_short(const Caps *caps, const Booking *booking)
{
    for (CapKind kind = 0; kind < CAP_PEAK; kind++) {
        const Cap *cap = find_cap(caps, name_for(caps, kind, booking));
        Amount left = cap ? profile_at(&cap->free, booking->placement.start) : (Amount){0, 0};
        if (left.units < 0 || left.memory < 0) {
            return true;
        }
    }
    return false;
}

int caps_needs(const Caps *caps, const Request *request, CapNeed needs[CAP_KIND_COUNT])
{
    const Member *member = find_member(caps, request->demand);
    if (member && member->pool != request->pool) {
        needs[0] = (CapNeed){&closed, {1, 0}, CAP_RESERVATION};
        return 1;
    }
    int count = 0;
    CapKind end = caps->peak_mode == PEAKS_KEPT ? CAP_KIND_COUNT : CAP_PEAK;
    for (CapKind kind = 0; kind < end; kind++) {
        int index = index_of(caps, kind, request, member ? member->reservation : NO_INDEX);
        const Cap *cap = find_cap(caps, (CapName){kind, index});
        if (cap && !(kind == CAP_FOREIGN && caps->ignores_foreign)) {
            needs[count] = (CapNeed){&cap->free, amount_of(caps->fleet, kind, request), kind};
            needs[count++].need.units += kind == CAP_PEAK ? caps->peaks[index].floor_w : 0;
        }
    }
    return count;
}

CapKind timeline_obstacle(const Timeline *timeline, const Request *request, Time start)
{
    CapNeed needs[CAP_KIND_COUNT];
    int count = timeline->caps ? caps_needs(timeline->caps, request, needs) : 0;
    for (int i = 0; i < count; i++) {
        if (!profile_room(needs[i].profile, start, start + request->duration_s, needs[i].need, 1)) {
            return needs[i].kind;
        }
    }
    return CAP_KIND_COUNT;
}

void caps_forget(Caps *caps, Time now)
{
    for (CapKind kind = 0; kind < CAP_KIND_COUNT; kind++) {
        for (int index = 0; index < (int)caps->caps[kind]->len; index++) {
            Cap *cap = find_cap(caps, (CapName){kind, index});
            if (cap) {
                profile_forget(&cap->free, now);
            }
        }
    }
}

static void cap_clear(void *element)
{
    Cap *cap = element;
    profile_clear(&cap->total);
    profile_clear(&cap->free);
}

static Caps *caps_new(const Fleet *fleet)
{
    Caps *caps = g_new0(Caps, 1);
    caps->fleet = fleet;
    caps->members = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (CapKind kind = 0; kind < CAP_KIND_COUNT; kind++) {
        caps->caps[kind] = g_array_new(FALSE, TRUE, sizeof(Cap));
        g_array_set_clear_func(caps->caps[kind], cap_clear);
    }
    return caps;
}

void caps_free(Caps *caps)
{
    if (caps) {
        for (CapKind kind = 0; kind < CAP_KIND_COUNT; kind++) {
            g_array_unref(caps->caps[kind]);
        }
        g_hash_table_unref(caps->members);
        g_free(caps->peaks);
        g_free(caps);
    }
}

Caps *timeline_need_caps(Timeline *timeline)
{
    timeline->caps = timeline->caps ? timeline->caps : caps_new(timeline->fleet);
    return timeline->caps;
}

static Profile profile_copy(const Profile *profile)
{
    return (Profile){g_memdup2(profile->steps, profile->count * sizeof(Step)), profile->count,
                     profile->count};
}

Caps *timeline_copy_caps(const Timeline *timeline)
{
    const Caps *caps = timeline->caps;
    if (!caps) {
        return NULL;
    }
    Caps *copy = caps_new(caps->fleet);
    for (CapKind kind = 0; kind < CAP_KIND_COUNT; kind++) {
        for (guint i = 0; i < caps->caps[kind]->len; i++) {
            const Profile *total = &g_array_index(caps->caps[kind], Cap, i).total;
            Cap cap = {profile_copy(total), profile_copy(total)};
            g_array_append_val(copy->caps[kind], cap);
        }
    }
    GHashTableIter members;
    g_hash_table_iter_init(&members, caps->members);
    for (void *member; g_hash_table_iter_next(&members, &member, NULL);) {
        g_hash_table_add(copy->members, g_memdup2(member, sizeof(Member)));
    }
    copy->peaks = g_memdup2(caps->peaks, caps->fleet->site_count * sizeof(Peak));
    return copy;
}

void timeline_adopt_caps(Timeline *timeline, Caps *caps)
{
    timeline->caps = caps;
}

static bool holds_the_same(Profile *one, Profile *other, Time now)
{
    if (!one->steps || !other->steps) {
        return one->steps == other->steps;
    }
    profile_forget(one, now);
    profile_forget(other, now);
    return one->count == other->count &&
           memcmp(one->steps, other->steps, one->count * sizeof(Step)) == 0;
}

bool timeline_set_cap(Timeline *timeline, CapName name, Profile *total, Time now)
{
    if (!total->steps && !timeline_cap(timeline, name)) {
        return false;
    }
    Caps *caps = timeline_need_caps(timeline);
    GArray *list = caps->caps[name.kind];
    g_array_set_size(list, MAX(list->len, (guint)name.index + 1));
    Cap *cap = &g_array_index(list, Cap, name.index);
    if (holds_the_same(&cap->total, total, now)) {
        profile_clear(total);
        return false;
    }
    cap_clear(cap);
    *cap = (Cap){*total, profile_copy(total)};
    for (int pool = 0; pool < timeline->fleet->pool_count; pool++) {
        for (GList *link = timeline->pools[pool].bookings.head; link; link = link->next) {
            if (name_for(caps, name.kind, link->data).index == name.index) {
                take(caps, name, link->data, 1);
            }
        }
    }
    return true;
}

const Profile *timeline_cap(const Timeline *timeline, CapName name)
{
    const Cap *cap = timeline->caps ? find_cap(timeline->caps, name) : NULL;
    return cap ? &cap->free : NULL;
}

void timeline_ignore_foreign(Timeline *timeline, bool ignores)
{
    timeline_need_caps(timeline)->ignores_foreign = ignores;
}

void timeline_set_member(Timeline *timeline, int64_t job_id, int reservation, int pool)
{
    if (reservation != NO_INDEX) {
        g_hash_table_add(timeline_need_caps(timeline)->members,
                         g_memdup2(&(Member){job_id, reservation, pool}, sizeof(Member)));
    } else if (timeline->caps) {
        g_hash_table_remove(timeline->caps->members, &job_id);
    }
}
