/* Judges single moves against the hard rules, and follows the moves that start and end, so that
 * one snapshot serves for many checks. Making one takes time in proportion to the fleet; a check
 * takes next to none. */
#pragma once

#include "lbalancer/rule.h"
#include "lbalancer/snapshot.h"

typedef enum {
    ASKED_BY_BALANCER,
    /* Not held back by what only the balancer's own judgement rests on: cross_site_migration,
     * earlier failures and the estimate of convergence. */
    ASKED_BY_PERSON,
} Asker;

typedef struct Guard Guard;

/* The snapshot must outlive the guard. */
Guard *guard_new(const Snapshot *snapshot);
void guard_free(Guard *guard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guard, guard_free)

/* The first rule that blocks the move now. The two busy rules come last: a move that gets one of
 * them is allowed, and only has to wait its turn. */
Rule guard_check(const Guard *guard, int vm, int host, Asker asker);

/* The cheapest other host that the VM may move to, busy or not: in `site`, or anywhere if that is
 * NO_INDEX, though a person's drain leaves the site only with cross_site_migration. If there is
 * none it returns NO_INDEX, and `blocker` is the rule that stopped the most promising host.
 * It also finds a first host for a VM that has none, where the risk of overload is then only a
 * preference. */
int guard_pick_host(const Guard *guard, int vm, int site, Asker asker, Rule *blocker);

/* From now the VM counts on both hosts. A VM that had no host is simply put there. */
void guard_start(Guard *guard, int vm, int host);

/* Ends the VM's move, at its destination if it `arrived` and otherwise where it was. */
void guard_finish(Guard *guard, int vm, bool arrived);
