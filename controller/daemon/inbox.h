/* Carries the drivers' and the planners' reports from their threads to the one that owns the core.
 */
#pragma once

#include "models/driver.h"

#define INBOX_OUTPUT_LIMIT_BYTES (16 * 1024 * 1024)
#define INBOX_TAKEN_DOMAINS 1000

typedef struct Inbox Inbox;

/* The calling thread is the one that takes the mail. */
Inbox *inbox_new(void);
void inbox_free(Inbox *inbox);

/* Copies what it is given. Other threads wait while too much output is waiting to be stored. */
const DriverSink *inbox_sink(Inbox *inbox);

/* Readable while there is mail. */
int inbox_socket(const Inbox *inbox);

/* Lets waiting threads go, and drops output from now on. */
void inbox_close(Inbox *inbox);

typedef struct {
    GArray *events; /* Event; set `replan` and `round` to NULL once the core has them */
    GArray *chunks; /* OutputChunk */
} Mail;

/* Once the inventories taken list INBOX_TAKEN_DOMAINS, later events are left for the next call, so
 * that storing a large fleet's samples holds up no turn. */
Mail inbox_take(Inbox *inbox);
void mail_clear(Mail *mail);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mail, mail_clear)
