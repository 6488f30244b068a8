/* Debian 12's libvirt client can crash when threads share a connection (CVE-2024-4418). A call
 * attaches a watch on the socket, which points into its stack, and runs a GLib loop. If a second
 * call ends that loop first, the watch stays, and fires after the stack is gone.
 *
 * This program's own g_source_attach and g_main_loop_run come before GLib's, and remove that watch
 * when the loop returns. Where libvirt does so itself, they do no harm. */
#pragma once

/* Call it before the first connection. Until then both only pass the call on. */
void stale_watch_guard(void);
