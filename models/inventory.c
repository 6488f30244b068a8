#include "models/inventory.h"

static void domain_clear(void *element)
{
    DomainReport *domain = element;
    vm_unref(domain->vm);
    g_free(domain->obstacle);
    g_free(domain->cpu_class);
}

Inventory *inventory_new(Time listed_at)
{
    Inventory *inventory = g_atomic_rc_box_new0(Inventory);
    inventory->domains = g_array_new(FALSE, FALSE, sizeof(DomainReport));
    g_array_set_clear_func(inventory->domains, domain_clear);
    inventory->listed_at = inventory->used_from = inventory->used_until = listed_at;
    return inventory;
}

const Inventory *inventory_ref(const Inventory *inventory)
{
    return g_atomic_rc_box_acquire((Inventory *)inventory);
}

static void inventory_clear(void *data)
{
    Inventory *inventory = data;
    g_array_unref(inventory->domains);
    g_strfreev(inventory->cpu_classes);
}

void inventory_unref(const Inventory *inventory)
{
    if (inventory) {
        g_atomic_rc_box_release_full((Inventory *)inventory, inventory_clear);
    }
}

Uuid uuid_from_text(const char *text)
{
    Uuid uuid = {0};
    g_strlcpy(uuid.text, text, sizeof uuid.text);
    return uuid;
}
