/* The thread that watches libvirt's sockets and timers, for keepalives and hosts' events. libvirt's
 * own loop polls every socket for each event, which grows with the square of the fleet. */
#pragma once

/* Once in a process, before any connection is opened. */
void event_loop_start(void);
