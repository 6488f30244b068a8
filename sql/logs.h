/* What tasks wrote. */
#pragma once

#include "models/driver.h"
#include "sql/database.h"

/* Appends `chunks` (OutputChunk) in order, leaving out the bytes that are already stored. */
bool logs_save(Database *database, const GArray *chunks, GError **error);

/* All that is stored of the stream that `from` names, from its offset on. */
GString *logs_read(Database *database, const OutputChunk *from, GError **error);
