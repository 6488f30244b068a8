/* What a long-running program sets up for itself. */
#pragma once

#include <stddef.h>

/* A descriptor that is readable once SIGTERM, SIGINT or SIGHUP has come, none of which ends the
 * process any more. Threads inherit the mask, so none may exist yet. */
int process_watch_signals(void);

/* The next of those signals. It waits for one. */
int process_take_signal(int signal_fd);

/* Raises the limit on open files as far as it goes, and returns it. The usual one is 1,024. */
size_t process_raise_file_limit(void);
