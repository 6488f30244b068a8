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

void reporter_close(Reporter *reporter)
{
    g_rw_lock_writer_lock(&reporter->lock);
    reporter->closed = true;
    g_rw_lock_writer_unlock(&reporter->lock);
}
