/* Turns a turn's changes of state into the events that clients follow. */
#pragma once

#include "controller/core/core.h"
#include "sql/database.h"

typedef struct Herald Herald;

Herald *herald_new(const Fleet *fleet, Database *database, GError **error);
void herald_free(Herald *herald);

/* Within the turn's transaction; if that fails, the herald is of no more use. `events` holds the
 * drivers' Events, and `withdrawn` is as progress_save left it. */
bool herald_store(Herald *herald, const CoreOutput *output, const GArray *events,
                  GHashTable *withdrawn, GError **error);
