#include "datacenter/libvirt/move.h"

#include "datacenter/libvirt/disk_copy.h"
#include "datacenter/libvirt/settlement.h"

#define FOLLOW_INTERVAL (250 * G_TIME_SPAN_MILLISECOND)
#define RETRY_INTERVAL G_TIME_SPAN_SECOND
#define PROGRESS_INTERVAL (900 * G_TIME_SPAN_MILLISECOND)
#define ABORT_INTERVAL G_TIME_SPAN_SECOND
/* Short, since QEMU holds the guest still while it waits to close a disk copy. */
#define ABORT_PATIENCE (5 * G_TIME_SPAN_SECOND)
#define UNSETTLED_PATIENCE (60 * G_TIME_SPAN_SECOND)

struct Move {
    MoveOrder order;
    Hypervisor *source;
    Hypervisor *destination;
    Reporter *reporter;
    Hypervisor *fenced; /* atomic; the one that a person has declared dead, or NULL */
    int forsaken;       /* atomic */

    /* move_follow's own: */
    Errand *transfer;
    bool begun; /* by this process or an earlier one, so that it is not begun again */
    bool warned;
    char *held_for;  /* why it cannot be settled yet, or NULL */
    GString *spared; /* the paths of copies that may hold the newest writes */
    MigrationFigures figures;
    gint64 reported_us;

    /* move_enforce's own: */
    Errand *abort;
    gint64 first_abort_us;
    gint64 last_abort_us;

    GMutex lock; /* guards what follows */
    char *cause; /* the first reason not to go on; once it is set, the move is stopped */
    bool never_again;
    bool may_be_sending;
    gint64 progressed_us;
    bool over;
};

Move *move_new(MoveOrder order, Hypervisor *source, Hypervisor *destination, Reporter *reporter)
{
    Move *move = g_new(Move, 1);
    *move = (Move){
        .order = order,
        .source = source,
        .destination = destination,
        .reporter = reporter,
        .spared = g_string_new(NULL),
        .figures = MIGRATION_FIGURES_UNKNOWN,
        .progressed_us = g_get_monotonic_time(),
    };
    g_mutex_init(&move->lock);
    return move;
}

void move_free(Move *move)
{
    errand_release(move->transfer);
    errand_release(move->abort);
    move_order_clear(&move->order);
    g_mutex_clear(&move->lock);
    g_string_free(move->spared, TRUE);
    g_free(move->held_for);
    g_free(move->cause);
    g_free(move);
}

static void give_up(Move *move, const char *cause, bool never_again)
{
    LOCK_UNTIL_RETURN(&move->lock);
    if (!move->cause) {
        move->cause = g_strdup(cause);
        move->never_again = never_again;
    }
}

static void give_up_for(Move *move, const GError *error)
{
    give_up(move, error->message,
            g_error_matches(error, SUNWARD_ERROR, ERROR_CONFLICT) ||
                g_error_matches(error, LIBVIRT_ERROR, VIR_ERR_CPU_INCOMPATIBLE) ||
                g_error_matches(error, LIBVIRT_ERROR, VIR_ERR_MIGRATE_UNSAFE));
}

void move_break_off(Move *move)
{
    give_up(move, "it was aborted", false);
}

void move_fence(Move *move, Hypervisor *dead)
{
    g_atomic_pointer_set(&move->fenced, dead);
}

void move_forsake(Move *move)
{
    move_break_off(move);
    g_atomic_int_set(&move->forsaken, true);
}

static bool is_fenced(Move *move, const Hypervisor *hypervisor)
{
    return g_atomic_pointer_get(&move->fenced) == hypervisor;
}

static bool is_given_up(Move *move)
{
    if (wall_time() >= move->order.deadline) {
        give_up(move, "it did not finish by its deadline", false);
    }
    LOCK_UNTIL_RETURN(&move->lock);
    return move->cause != NULL;
}

static void set_sending(Move *move, bool may_be_sending, bool progressed)
{
    LOCK_UNTIL_RETURN(&move->lock);
    move->may_be_sending = may_be_sending;
    if (progressed) {
        move->progressed_us = g_get_monotonic_time();
    }
}

static GTimeSpan time_without_progress(Move *move)
{
    LOCK_UNTIL_RETURN(&move->lock);
    return g_get_monotonic_time() - move->progressed_us;
}

static bool is_stalled(Move *move)
{
    return time_without_progress(move) > move->order.settings.stall_timeout_s * G_TIME_SPAN_SECOND;
}

static Sighting sight(Move *move, Hypervisor *hypervisor)
{
    virConnect *connection = is_fenced(move, hypervisor) ? NULL : hypervisor_connection(hypervisor);
    return sighting_take(connection, move->order.uuid, move->order.key);
}

static GTimeSpan end(Move *move, Event event)
{
    g_mutex_lock(&move->lock);
    move->over = true;
    if (!event.arrived && !event.message) {
        event.message = move->cause ? move->cause : "it broke off, and libvirt does not say why";
        event.never_again = move->never_again;
    }
    g_mutex_unlock(&move->lock);
    g_autofree char *longer = NULL;
    if (!event.arrived && move->spared->len > 0) {
        event.message = longer = g_strdup_printf(
            "%s; it may have run on %s, so these copies there may hold newer writes and are left "
            "to you: %s",
            event.message, hypervisor_name(move->destination), move->spared->str);
    }
    event.kind = EVENT_MIGRATION_ENDED;
    event.migration = move->order.id;
    event.time = wall_time();
    event.figures = move->figures;
    reporter_event(move->reporter, &event);
    return WORK_FINISHED;
}

static GTimeSpan end_arrived(Move *move, const Sighting *destination)
{
    bool keeps = destination->note && !is_fenced(move, move->source);
    const GArray *disks = keeps ? destination->note->disks : NULL;
    g_autofree char **kept = disks && disks->len > 0 ? g_new0(char *, disks->len + 1) : NULL;
    for (guint i = 0; kept && i < disks->len; i++) {
        kept[i] = g_array_index(disks, Disk, i).path;
    }
    domain_read_arrival(destination->domain, &move->figures);
    return end(move, (Event){.arrived = true, .kept_disks = kept});
}

static GTimeSpan begin(Move *move, const Sighting *source)
{
    g_autoptr(virConnect) destination = hypervisor_connection(move->destination);
    if (!destination && (hypervisor_is_reported_down(move->destination) || is_stalled(move))) {
        give_up(move, "the destination does not answer", false);
    }
    if (is_given_up(move)) {
        return end(move, (Event){0});
    }
    if (!destination || !reporter_may_act(move->reporter)) {
        return FOLLOW_INTERVAL;
    }
    move->begun = true;
    g_autoptr(GError) error = NULL;
    ErrandCall call;
    if (!departure_prepare(&move->order, source, destination, &call, &error)) {
        give_up_for(move, error);
        return 0;
    }
    move->transfer = errand_begin(hypervisor_uri(move->source), move->order.uuid, call);
    set_sending(move, true, true);
    return FOLLOW_INTERVAL;
}

static void report(Move *move)
{
    move->reported_us = g_get_monotonic_time();
    Event event = {
        .kind = EVENT_MIGRATION_PROGRESS,
        .migration = move->order.id,
        .figures = move->figures,
        .message = move->held_for,
    };
    reporter_event(move->reporter, &event);
}

static void report_progress(Move *move, const MigrationFigures *figures)
{
    set_sending(move, true, figures->sent_bytes > fmax(move->figures.sent_bytes, 0));
    /* Before QEMU begins, and for a moment between its phases, all counts are zero. */
    if (!(figures->total_bytes > 0)) {
        return;
    }
    move->figures = *figures;
    g_clear_pointer(&move->held_for, g_free);
    if (g_get_monotonic_time() - move->reported_us >= PROGRESS_INTERVAL) {
        report(move);
    }
}

static GTimeSpan hold(Move *move, const char *why, bool urgent)
{
    if (!move->warned && (urgent || time_without_progress(move) > UNSETTLED_PATIENCE)) {
        move->warned = true;
        g_warning("%s from %s to %s is not settled: %s", move->order.title,
                  hypervisor_name(move->source), hypervisor_name(move->destination), why);
    }
    if (g_strcmp0(move->held_for, why) != 0) {
        g_free(move->held_for);
        move->held_for = g_strdup(why);
        report(move);
    }
    return RETRY_INTERVAL;
}

/* Pausing one copy stops the harm and loses nothing. Which to keep is for a person to say. */
static GTimeSpan part_twins(Move *move, const Sighting *destination)
{
    if (!destination->note || virDomainSuspend(destination->domain) < 0) {
        return hold(move, "the VM runs on both hosts; destroy one copy", true);
    }
    move->warned = false;
    return hold(move,
                "both hosts resumed the VM, so the destination's copy has been paused; destroy the "
                "copy that you do not want",
                true);
}

static GTimeSpan settle(Move *move, const Sighting *earlier)
{
    g_auto(Sighting) destination = sight(move, move->destination);
    g_auto(Sighting) source = sight(move, move->source);
    Verdict verdict = source.presence == earlier->presence
                          ? whereabouts_judge(&source, &destination)
                          : VERDICT_OPEN;
    /* A silent destination gets some time to come back and be cleaned. */
    if (source.note && destination.presence == PRESENCE_UNKNOWN && !is_stalled(move)) {
        verdict = VERDICT_OPEN;
    }
    g_autoptr(GError) error = NULL;
    if (verdict != VERDICT_ARRIVED && move->order.copies_disks &&
        whereabouts_may_have_run(&source, &destination) &&
        !disks_spare_copies(destination.connection, move->order.uuid, move->spared, &error) &&
        verdict != VERDICT_TWICE) {
        return hold(move, error->message, false);
    }
    switch (verdict) {
    case VERDICT_ARRIVED:
        return settle_arrival(&source, &destination, move->order.uuid, &error)
                   ? end_arrived(move, &destination)
                   : hold(move, error->message, false);
    case VERDICT_STAYED:
        return settle_stay(&source, &destination, move->order.uuid, &error)
                   ? end(move, (Event){0})
                   : hold(move, error->message, false);
    case VERDICT_VANISHED:
        return end(move, (Event){.message = "neither host has the VM any more"});
    case VERDICT_TWICE:
        return part_twins(move, &destination);
    default:
        return hold(move,
                    destination.presence == PRESENCE_UNKNOWN
                        ? "the destination does not answer"
                        : "the two hosts do not show which of them has the VM",
                    false);
    }
}

static GTimeSpan settle_without_source(Move *move)
{
    g_auto(Sighting) destination = sight(move, move->destination);
    Presence there = destination.presence;
    if (there == PRESENCE_UNKNOWN || there == PRESENCE_INCOMING) {
        return hold(move, "the destination is silent, or still has an unfinished copy", false);
    }
    g_autoptr(GError) error = NULL;
    if (destination.note || there == PRESENCE_RUNNING) {
        return settle_arrival(&(Sighting){0}, &destination, move->order.uuid, &error)
                   ? end_arrived(move, &destination)
                   : hold(move, error->message, false);
    }
    return disks_spare_copies(destination.connection, move->order.uuid, move->spared, &error)
               ? end(move, (Event){.message = "its host is dead, and it had not arrived"})
               : hold(move, error->message, false);
}

static GTimeSpan settle_without_destination(Move *move, const Sighting *source)
{
    if (source->presence == PRESENCE_ABSENT || source->presence == PRESENCE_DEPARTED) {
        return end(move, (Event){.message = "it had reached the destination, which is dead"});
    }
    Sighting rest = *source;
    bool stays_paused = source->presence == PRESENCE_FROZEN && !move->order.copies_disks;
    rest.presence = stays_paused ? PRESENCE_PAUSED : source->presence;
    const char *message = stays_paused ? "the destination is dead and may have written to the "
                                         "shared disks, so the VM is left paused; restart it"
                                       : "the destination is dead";
    g_autoptr(GError) error = NULL;
    return settle_stay(&rest, &(Sighting){0}, move->order.uuid, &error)
               ? end(move, (Event){.message = message})
               : hold(move, error->message, false);
}

/* Whether libvirt may yet begin or finish the job that this process asked for. */
static bool awaits_transfer(Move *move)
{
    if (move->transfer && is_given_up(move)) {
        errand_recall(move->transfer);
    }
    if (move->transfer && errand_is_done(move->transfer)) {
        if (errand_error(move->transfer)) {
            give_up_for(move, errand_error(move->transfer));
        }
        g_clear_pointer(&move->transfer, errand_release);
    }
    return move->transfer != NULL;
}

GTimeSpan move_follow(Move *move)
{
    bool awaited = awaits_transfer(move);
    if (g_atomic_int_get(&move->forsaken)) {
        return awaited ? FOLLOW_INTERVAL : end(move, (Event){0});
    }
    if (is_fenced(move, move->source)) {
        set_sending(move, false, false);
        return settle_without_source(move);
    }
    g_auto(Sighting) source = sight(move, move->source);
    if (source.note && !move->begun) {
        move->begun = true;
        set_sending(move, true, true);
    }
    if (source.presence == PRESENCE_OUTGOING && source.note) {
        report_progress(move, &source.figures);
        return FOLLOW_INTERVAL;
    }
    if (source.presence == PRESENCE_UNKNOWN) {
        return hold(move, "the source, or the VM's QEMU there, does not answer", false);
    }
    if (awaited) {
        return FOLLOW_INTERVAL;
    }
    set_sending(move, false, false);
    if (source.domain && !source.note) {
        return move->begun ? end(move, (Event){0}) : begin(move, &source);
    }
    return is_fenced(move, move->destination) ? settle_without_destination(move, &source)
                                              : settle(move, &source);
}

static bool abort_job(virDomain *domain, G_GNUC_UNUSED void *unused, GError **error)
{
    return virDomainAbortJob(domain) == 0 || fail_libvirt(error, "abort the migration");
}

/* Ends the stream from the other side. That is safe only while the source has not paused the guest
 * for the switch-over, and the copy has never run. */
static void cut_off(Move *move)
{
    g_auto(Sighting) destination = sight(move, move->destination);
    g_autoptr(virConnect) connection = hypervisor_connection(move->source);
    g_autoptr(virDomain) original =
        connection ? virDomainLookupByUUIDString(connection, move->order.uuid) : NULL;
    int state;
    if (destination.presence == PRESENCE_INCOMING && destination.note && original &&
        virDomainGetState(original, &state, NULL, 0) == 0 && state == VIR_DOMAIN_RUNNING &&
        virDomainDestroy(destination.domain) == 0) {
        g_warning("%s did not heed its abort, so its unfinished copy on %s was ended",
                  move->order.title, hypervisor_name(move->destination));
    }
}

static void stop_sending(Move *move)
{
    gint64 now_us = g_get_monotonic_time();
    if (!move->abort) {
        move->first_abort_us = now_us;
    } else if (now_us - move->last_abort_us < ABORT_INTERVAL) {
        return;
    }
    move->last_abort_us = now_us;
    if (!move->abort || errand_is_done(move->abort)) {
        errand_release(move->abort);
        move->abort = errand_begin(hypervisor_uri(move->source), move->order.uuid,
                                   (ErrandCall){.call = abort_job});
    }
    if (now_us - move->first_abort_us > ABORT_PATIENCE) {
        cut_off(move);
    }
}

GTimeSpan move_enforce(Move *move)
{
    g_mutex_lock(&move->lock);
    bool over = move->over;
    bool may_be_sending = move->may_be_sending;
    g_mutex_unlock(&move->lock);
    if (over) {
        return WORK_FINISHED;
    }
    if (may_be_sending && is_stalled(move)) {
        g_autofree char *cause = g_strdup_printf("it stalled: nothing was sent for %d s",
                                                 move->order.settings.stall_timeout_s);
        give_up(move, cause, false);
    }
    if (may_be_sending && is_given_up(move)) {
        stop_sending(move);
    } else if (move->abort) {
        errand_recall(move->abort);
    }
    return FOLLOW_INTERVAL;
}
