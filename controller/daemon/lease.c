#include "controller/daemon/lease.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "controller/ticker/ticker.h"
#include "models/error.h"
#include "sql/leadership.h"

#define RENEWAL_INTERVAL_US (500 * G_TIME_SPAN_MILLISECOND)
#define HUNG_AFTER_US (10 * G_TIME_SPAN_MINUTE)
#define NS_PER_US 1000

struct Lease {
    Database *database; /* the renewer's, while there is one */
    Ticker *renewer;
    int bell;
    _Atomic gint64 fresh_until_us;
    _Atomic gint64 checked_us;
    GError *_Atomic loss;
};

/* Unlike the monotonic clock, it runs on while the machine is suspended. */
static gint64 uptime_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / NS_PER_US;
}

Lease *lease_new(const char *database_url)
{
    Lease *lease = g_new0(Lease, 1);
    lease->database = database_new(database_url);
    lease->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (lease->bell < 0) {
        g_error("out of file descriptors");
    }
    return lease;
}

void lease_free(Lease *lease)
{
    lease_release(lease);
    database_free(lease->database);
    close(lease->bell);
    g_free(lease);
}

static bool renew(Lease *lease, GError **error)
{
    gint64 asked_us = uptime_us();
    if (asked_us - lease->checked_us > HUNG_AFTER_US) {
        return fail(error, ERROR_UNAVAILABLE, "the leader has been stuck in one turn");
    }
    if (!leadership_renew(lease->database, error)) {
        return false;
    }
    lease->fresh_until_us = asked_us + LEADERSHIP_EXPIRY_MS * G_TIME_SPAN_MILLISECOND;
    return true;
}

static void let_go(Lease *lease)
{
    lease->fresh_until_us = 0;
    database_disconnect(lease->database);
}

static gint64 keep_renewing(void *context)
{
    Lease *lease = context;
    GError *error = NULL;
    if (renew(lease, &error)) {
        return RENEWAL_INTERVAL_US;
    }
    let_go(lease);
    lease->loss = error;
    eventfd_write(lease->bell, 1);
    return NO_MORE_TICKS;
}

bool lease_take(Lease *lease, int64_t *term, GError **error)
{
    if (!database_connect(lease->database, error) ||
        !leadership_take(lease->database, term, error)) {
        database_disconnect(lease->database);
        return false;
    }
    if (*term) {
        lease->checked_us = uptime_us();
        lease->renewer = ticker_start("lease", 0, keep_renewing, lease);
    }
    return true;
}

void lease_release(Lease *lease)
{
    if (!lease->renewer) {
        return;
    }
    g_clear_pointer(&lease->renewer, ticker_stop);
    let_go(lease);
    eventfd_read(lease->bell, &(eventfd_t){0});
    GError *loss = atomic_exchange(&lease->loss, NULL);
    g_clear_error(&loss);
}

bool lease_check(Lease *lease, GError **error)
{
    lease->checked_us = uptime_us();
    const GError *loss = lease->loss;
    return !loss || fail(error, ERROR_UNAVAILABLE, "the lead is lost: %s", loss->message);
}

int lease_socket(const Lease *lease)
{
    return lease->bell;
}

bool lease_is_fresh(const Lease *lease)
{
    return uptime_us() < lease->fresh_until_us;
}
