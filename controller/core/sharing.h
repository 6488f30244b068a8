/* What the daemon stores and asks of the core about projects, reservations and sites' peaks. Each
 * is kept as a row {kind, name, record}, where a record of null means that it is gone. */
#pragma once

#include "controller/core/core.h"

/* The rows that have changed since the last call, in order. Store them with the turn's output. */
json_t *core_take_standings(Core *core);

/* Call it for each stored row before core_restore. */
bool core_restore_standing(Core *core, const json_t *row, GError **error);

/* Answers {"add": RESERVATION} or {"remove": NAME} with the reservation. A refusal changes nothing.
 */
json_t *core_reserve(Core *core, const json_t *request, GError **error);
