#include "datacenter/libvirt/reporter.h"

void reporter_init(Reporter *reporter, const DriverSink *sink)
{
    *reporter = (Reporter){.sink = *sink};
    g_rw_lock_init(&reporter->lock);
}

void reporter_clear(Reporter *reporter)
{
    g_rw_lock_clear(&reporter->lock);
}

void reporter_event(Reporter *reporter, const Event *event)
{
    g_rw_lock_reader_lock(&reporter->lock);
    if (!reporter->closed) {
        reporter->sink.event(reporter->sink.context, event);
    }
    g_rw_lock_reader_unlock(&reporter->lock);
}

void reporter_output(Reporter *reporter, const OutputChunk *chunk)
{
    g_rw_lock_reader_lock(&reporter->lock);
    if (!reporter->closed) {
        reporter->sink.output(reporter->sink.context, chunk);
    }
    g_rw_lock_reader_unlock(&reporter->lock);
}

bool reporter_may_act(Reporter *reporter)
{
    G_GNUC_UNUSED g_autoptr(GRWLockReaderLocker) locker =
        g_rw_lock_reader_locker_new(&reporter->lock);
    const DriverSink *sink = &reporter->sink;
    return !reporter->closed && (!sink->may_act || sink->may_act(sink->mandate));
}

FileStream *reporter_open_file(Reporter *reporter, const FileTicket *ticket, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GRWLockReaderLocker) locker =
        g_rw_lock_reader_locker_new(&reporter->lock);
    if (reporter->closed) {
        fail(error, ERROR_UNAVAILABLE, "the controller is stopping");
        return NULL;
    }
    return reporter->sink.files->open(reporter->sink.files, ticket, error);
}

void reporter_close(Reporter *reporter)
{
    g_rw_lock_writer_lock(&reporter->lock);
    reporter->closed = true;
    g_rw_lock_writer_unlock(&reporter->lock);
}
