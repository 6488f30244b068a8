/* Stores what is learnt of server models, and puts it in force. */
#include "controller/daemon/metering_private.h"

#include <math.h>

#include "controller/metering/move_watch.h"
#include "sql/power_models.h"
#include "sql/world.h"

/* A move whose hosts have not been read this long after its end teaches nothing. */
#define WATCH_LIMIT_S (10 * MINUTE_S)

bool metering_restore_models(Metering *metering, GError **error)
{
    g_autoptr(PGresult) rows = power_models_read(metering->database, error);
    FOR_EACH_ROW (row, rows) {
        for (int i = 0; i < metering->fleet->model_count; i++) {
            Learner *learner = &metering->learners[i];
            if (!g_str_equal(learner->model->name, row_text(row, "name"))) {
                continue;
            }
            json_auto_t *learning = row_json(row, "learning");
            learner->adopted = row_has(row, "adopted_at") ? row_time(row, "adopted_at") : 0;
            g_autoptr(GError) cause = NULL;
            if (!learner_from_json(learning, learner, &cause)) {
                g_warning("server model %s is calibrated afresh: %s", learner->model->name,
                          cause->message);
            }
        }
    }
    return rows != NULL;
}

static bool review_model(Metering *metering, Learner *learner, GError **error)
{
    const char *name = learner->model->name;
    json_auto_t *learning = learner_to_json(learner);
    json_auto_t *description = learner_describe(learner);
    json_auto_t *keys = learner_adopt(learner, metering->now);
    if (keys) {
        g_message("server model %s changes to what its hosts' readings show", name);
    }
    return power_models_save(metering->database, name, learning, description, error) &&
           (!keys || (power_models_adopt(metering->database, name, keys, metering->now, error) &&
                      world_touch_fleet(metering->database, error)));
}

/* One a turn, since a fit takes a while. */
bool metering_review_models(Metering *metering, GError **error)
{
    for (int i = 0; i < metering->fleet->model_count; i++) {
        if (learner_review(&metering->learners[i], metering->now)) {
            return review_model(metering, &metering->learners[i], error);
        }
    }
    return true;
}

static void learn_from(Metering *metering, const MoveWatch *watch)
{
    Learner *source = metering_learner(metering, watch->ends[0].host);
    Learner *destination = metering_learner(metering, watch->ends[1].host);
    learner_observe_move(source, watch->estimated_j, &watch->ends[0].drawn, &watch->ends[1].drawn);
    if (destination != source) {
        learner_observe_move(destination, watch->estimated_j, &watch->ends[0].drawn,
                             &watch->ends[1].drawn);
    }
}

void metering_watch_moves(Metering *metering, int host, const HostReading *reading, Energy total)
{
    for (guint i = metering->moves->len; i-- > 0;) {
        MoveWatch *watch = &g_array_index(metering->moves, MoveWatch, i);
        bool is_done = move_watch_observe(watch, host, reading, total.measured_j);
        if (is_done) {
            learn_from(metering, watch);
        }
        if (is_done || metering->now > watch->ended + WATCH_LIMIT_S) {
            g_array_remove_index_fast(metering->moves, i);
        }
    }
}

static WatchedEnd watch_end(const MeteredHost *host)
{
    return watched_end_of(host->index, host->status.power_w * host->status.measured_share,
                          host->status.read_until);
}

/* What the ledger has just charged for it, without the correction in force. */
static double estimated_j(const Fleet *fleet, const GArray *entries, int migration)
{
    double sum_j = 0;
    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = &g_array_index(entries, LedgerEntry, i);
        if (entry->migration == migration) {
            sum_j += (double)entry->figures.it_energy_j /
                     fleet_pool_of(fleet, entry->host)->model->migration_power_ratio;
        }
    }
    return sum_j;
}

static void follow_move(Metering *metering, const Migration *migration, const GArray *entries)
{
    for (guint i = 0; i < metering->moves->len; i++) {
        MoveWatch *watch = &g_array_index(metering->moves, MoveWatch, i);
        if (watch->migration != migration->id) {
            continue;
        }
        if (migration->state == MIGRATION_SUCCEEDED && watch->ended == TIME_NEVER) {
            watch->ended = migration->ended;
            watch->estimated_j = estimated_j(metering->fleet, entries, migration->id);
        } else if (migration->state > MIGRATION_SUCCEEDED) {
            g_array_remove_index_fast(metering->moves, i);
        }
        return;
    }
    if (migration->state != MIGRATION_RUNNING) {
        return;
    }
    const MeteredHost *from = metering->hosts[migration->from];
    const MeteredHost *to = metering->hosts[migration->to];
    /* A reading from after its start would not show the power before it. */
    if (from && to && MAX(from->status.read_until, to->status.read_until) <= migration->started) {
        MoveWatch watch = {migration->id, TIME_NEVER, NAN, {watch_end(from), watch_end(to)}};
        g_array_append_val(metering->moves, watch);
    }
}

void metering_follow(Metering *metering, const CoreOutput *output)
{
    for (guint i = 0; metering->has_hosts && i < output->migrations->len; i++) {
        follow_move(metering, output->migrations->pdata[i], output->entries);
    }
}
