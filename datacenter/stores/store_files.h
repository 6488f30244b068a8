/* The files of an operator's store. No call follows a symbolic link below the store's directory,
 * and no message shows where that directory is. */
#pragma once

#include "models/stores.h"
#include "models/transfer.h"

FileStream *store_file_read(const Fleet *fleet, const Store *store, const char *file,
                            GError **error);

/* Makes the directories on its way. On commit it takes the place of a file of that name. */
FileStream *store_file_write(const Fleet *fleet, const Store *store, const char *file,
                             GError **error);

/* Writes all the bytes, or fails with errno set. */
bool write_all(int descriptor, const void *bytes, size_t size);

/* A file without a name, for what is too large to wait in memory. Negative on failure. */
int scratch_file_open(GError **error);
