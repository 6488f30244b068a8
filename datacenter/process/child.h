/* For starting other programs. */
#pragma once

#include <glib.h>

void add_word(GStrvBuilder *words, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A GSpawnChildSetupFunc. The child gets a process group that can be killed whole, and the signals
 * that the controller blocks or ignores. */
void detach_child(void *unused);
