#include "datacenter/libvirt/whereabouts.h"

#define MS_PER_S 1e3

typedef struct {
    int type; /* a virDomainJobType */
    virTypedParameter *values;
    int count;
} JobStats;

static void job_stats_clear(JobStats *stats)
{
    virTypedParamsFree(stats->values, stats->count);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobStats, job_stats_clear)

static bool job_stats_read(virDomain *domain, unsigned int flags, JobStats *stats)
{
    return virDomainGetJobStats(domain, &stats->type, &stats->values, &stats->count, flags) == 0;
}

static double job_number(const JobStats *stats, const char *name)
{
    unsigned long long value;
    bool found = virTypedParamsGetULLong(stats->values, stats->count, name, &value) == 1;
    return found ? (double)value : NAN;
}

static int job_operation(const JobStats *stats)
{
    int operation = VIR_DOMAIN_JOB_OPERATION_UNKNOWN;
    virTypedParamsGetInt(stats->values, stats->count, VIR_DOMAIN_JOB_OPERATION, &operation);
    return operation;
}

/* libvirt refuses job statistics with this code on the receiving end, and only there. */
static bool was_refused_as_incoming(void)
{
    return virGetLastErrorCode() == VIR_ERR_OPERATION_UNSUPPORTED;
}

bool domain_is_incoming(virDomain *domain)
{
    g_auto(JobStats) stats = {0};
    return !job_stats_read(domain, 0, &stats) && was_refused_as_incoming();
}

void domain_read_arrival(virDomain *domain, MigrationFigures *figures)
{
    g_auto(JobStats) stats = {0};
    figures->remaining_bytes = 0;
    if (job_stats_read(domain, VIR_DOMAIN_JOB_STATS_COMPLETED | VIR_DOMAIN_JOB_STATS_KEEP_COMPLETED,
                       &stats) &&
        job_operation(&stats) == VIR_DOMAIN_JOB_OPERATION_MIGRATION_IN) {
        /* The destination does not count disks. */
        figures->sent_bytes =
            fmax(figures->sent_bytes, job_number(&stats, VIR_DOMAIN_JOB_DATA_PROCESSED));
        figures->total_bytes =
            fmax(figures->total_bytes, job_number(&stats, VIR_DOMAIN_JOB_DATA_TOTAL));
        figures->duration_s = job_number(&stats, VIR_DOMAIN_JOB_TIME_ELAPSED) / MS_PER_S;
        figures->downtime_s = job_number(&stats, VIR_DOMAIN_JOB_DOWNTIME) / MS_PER_S;
    }
}

static Presence presence_of(int state, int reason)
{
    switch (state) {
    case VIR_DOMAIN_SHUTOFF:
        return reason == VIR_DOMAIN_SHUTOFF_MIGRATED ? PRESENCE_DEPARTED : PRESENCE_STOPPED;
    case VIR_DOMAIN_PAUSED:
        return reason == VIR_DOMAIN_PAUSED_MIGRATION ? PRESENCE_FROZEN : PRESENCE_PAUSED;
    case VIR_DOMAIN_CRASHED:
    case VIR_DOMAIN_PMSUSPENDED:
        return PRESENCE_PAUSED;
    default:
        return PRESENCE_RUNNING;
    }
}

static Presence read_state(Sighting *sighting)
{
    int state;
    int reason;
    if (virDomainGetState(sighting->domain, &state, &reason, 0) < 0) {
        return PRESENCE_UNKNOWN;
    }
    sighting->never_paused =
        state == VIR_DOMAIN_RUNNING &&
        (reason == VIR_DOMAIN_RUNNING_BOOTED || reason == VIR_DOMAIN_RUNNING_MIGRATED ||
         reason == VIR_DOMAIN_RUNNING_RESTORED);
    return presence_of(state, reason);
}

/* The job is read first: once there is none, the state no longer changes by itself. */
static Presence read_presence(Sighting *sighting)
{
    g_auto(JobStats) stats = {0};
    if (!job_stats_read(sighting->domain, 0, &stats)) {
        if (was_refused_as_incoming()) {
            return PRESENCE_INCOMING;
        }
        Presence presence = read_state(sighting);
        bool inactive = presence == PRESENCE_STOPPED || presence == PRESENCE_DEPARTED;
        return inactive ? presence : PRESENCE_UNKNOWN;
    }
    if (job_operation(&stats) != VIR_DOMAIN_JOB_OPERATION_MIGRATION_OUT) {
        sighting->busy = stats.type != VIR_DOMAIN_JOB_NONE;
        return read_state(sighting);
    }
    sighting->figures = (MigrationFigures){
        .total_bytes = job_number(&stats, VIR_DOMAIN_JOB_DATA_TOTAL),
        .sent_bytes = job_number(&stats, VIR_DOMAIN_JOB_DATA_PROCESSED),
        .remaining_bytes = job_number(&stats, VIR_DOMAIN_JOB_DATA_REMAINING),
        .duration_s = job_number(&stats, VIR_DOMAIN_JOB_TIME_ELAPSED) / MS_PER_S,
        .downtime_s = NAN,
    };
    return PRESENCE_OUTGOING;
}

Sighting sighting_take(virConnect *connection, const char *uuid, const char *key)
{
    Sighting sighting = {.connection = connection};
    if (!connection) {
        return sighting;
    }
    sighting.domain = virDomainLookupByUUIDString(connection, uuid);
    if (!sighting.domain) {
        bool absent = virGetLastErrorCode() == VIR_ERR_NO_DOMAIN;
        sighting.presence = absent ? PRESENCE_ABSENT : PRESENCE_UNKNOWN;
    } else if (move_note_read(sighting.domain, key, &sighting.note, NULL)) {
        sighting.presence = read_presence(&sighting);
    }
    return sighting;
}

void sighting_clear(Sighting *sighting)
{
    g_clear_pointer(&sighting->note, move_note_free);
    g_clear_pointer(&sighting->domain, virDomainFree);
    g_clear_pointer(&sighting->connection, virConnectClose);
}

static bool is_active(Presence presence)
{
    return presence == PRESENCE_RUNNING || presence == PRESENCE_PAUSED;
}

bool whereabouts_may_have_run(const Sighting *source, const Sighting *destination)
{
    if (destination->presence != PRESENCE_ABSENT) {
        return destination->note &&
               (is_active(destination->presence) || destination->presence == PRESENCE_STOPPED);
    }
    /* A transient VM leaves no trace where it has run. */
    return source->presence == PRESENCE_ABSENT || source->presence == PRESENCE_DEPARTED ||
           (source->note && !source->note->persistent && !source->never_paused);
}

/* libvirt defines a persistent VM at the destination before it lets it run there. */
static Verdict judge_frozen(const Sighting *source, Presence there)
{
    if (there == PRESENCE_RUNNING) {
        return VERDICT_ARRIVED;
    }
    bool never_ran_there = there == PRESENCE_ABSENT && source->note && source->note->persistent;
    return never_ran_there ? VERDICT_STAYED : VERDICT_OPEN;
}

static Verdict judge_active(const Sighting *source, Presence there)
{
    if (there == PRESENCE_UNKNOWN) {
        return source->never_paused ? VERDICT_STAYED : VERDICT_OPEN;
    }
    if (there == PRESENCE_RUNNING && source->presence == PRESENCE_RUNNING) {
        return VERDICT_TWICE;
    }
    bool inert = there == PRESENCE_ABSENT || there == PRESENCE_STOPPED ||
                 (there == PRESENCE_INCOMING && source->presence == PRESENCE_RUNNING);
    return inert ? VERDICT_STAYED : VERDICT_OPEN;
}

Verdict whereabouts_judge(const Sighting *source, const Sighting *destination)
{
    Presence there = destination->presence;
    switch (source->presence) {
    case PRESENCE_RUNNING:
    case PRESENCE_PAUSED:
        return judge_active(source, there);
    case PRESENCE_FROZEN:
        return judge_frozen(source, there);
    case PRESENCE_STOPPED:
        if (there == PRESENCE_ABSENT) {
            return VERDICT_STAYED;
        }
        return is_active(there) ? VERDICT_ARRIVED : VERDICT_OPEN;
    case PRESENCE_ABSENT:
    case PRESENCE_DEPARTED:
        if (there == PRESENCE_ABSENT) {
            return VERDICT_VANISHED;
        }
        return is_active(there) || there == PRESENCE_STOPPED ? VERDICT_ARRIVED : VERDICT_OPEN;
    default:
        return VERDICT_OPEN;
    }
}
