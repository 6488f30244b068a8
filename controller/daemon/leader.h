/* One spell of running the core, under the leader's lock. After any failure it is freed, and the
 * next one starts from what the database holds, so a commit of unknown fate counts at most once. */
#pragma once

#include "controller/daemon/lease.h"
#include "models/fleet.h"
#include "sql/database.h"

typedef struct Leader Leader;

/* Restores the core from `database`, which is in the term of `lease`. `fleet` is a view. */
Leader *leader_new(const Fleet *fleet, Database *database, const Lease *lease, GError **error);
void leader_free(Leader *leader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leader, leader_free)

/* Takes note of what has been announced, for the next turn to hear. */
bool leader_listen(Leader *leader, GError **error);

/* Hears what is new, decides, commits, and only then acts. */
bool leader_turn(Leader *leader, GError **error);

/* Whether the world may have changed, or be asked to, since this was last called. */
bool leader_take_world_notice(Leader *leader);

/* Goes on with the series of `latest`, another view of the same base. */
void leader_follow(Leader *leader, const Fleet *latest);

/* A last turn, which brings the ledger up to now. */
bool leader_finish(Leader *leader, GError **error);

/* Sleeps until a turn is needed, the lease is lost or `stop_fd` is readable. */
void leader_wait(Leader *leader, int stop_fd);
