#include "models/event.h"

Event event_keep(const Event *event)
{
    Event copy = *event;
    /* A message may quote a guest, and the database takes only UTF-8. */
    copy.message = event->message ? g_utf8_make_valid(event->message, -1) : NULL;
    copy.inventory = event->inventory ? inventory_ref(event->inventory) : NULL;
    copy.kept_disks = g_strdupv(event->kept_disks);
    copy.loads = event->loads ? g_array_ref(event->loads) : NULL;
    return copy;
}

void event_release(Event *event)
{
    g_free((char *)event->message);
    inventory_unref(event->inventory);
    g_strfreev(event->kept_disks);
    g_clear_pointer(&event->loads, g_array_unref);
}
