#include "api/http/inventory.h"

#include <string.h>

#include "models/compare.h"
#include "sql/ledger_scan.h"

struct CarbonInventory {
    LedgerSnapshot *snapshot;
    const Fleet *fleet;
    LedgerFilter filter; /* within the ledger's extent */
    LedgerGrouping group_by;
    Time ledger_start;
    GHashTable *rates; /* by a site's name, a Scope2Rate for each hour of the filter */
    GArray *edges;     /* Time: where any rate changes */
    GTree *groups;     /* InventoryRow by its group, for all but single jobs and VMs */
    InventoryRow total;
    InventoryRow owner; /* the job or VM that is being read */
    InventoryVisit visit;
    void *context;
};

static size_t hours_between(Time from, Time to)
{
    return (to - from) / HOUR_S;
}

/* What is left of a limited contract depends on all that the site has drawn since it began. */
static bool add_rates(CarbonInventory *inventory, const Site *site, GError **error)
{
    const LedgerFilter *filter = &inventory->filter;
    Time limits_start = scope2_limits_start(site->reporting);
    LedgerFilter whole = {
        .from = CLAMP(time_floor(limits_start, HOUR_S), inventory->ledger_start, filter->from),
        .to = filter->to,
        .site = site->name,
    };
    size_t count = hours_between(whole.from, whole.to);
    g_autofree double *grid_kwh = g_new0(double, count);
    if (limits_start < filter->to &&
        !ledger_read_grid_kwh(inventory->snapshot, &whole, grid_kwh, error)) {
        return false;
    }
    g_autofree Scope2Rate *rates = scope2_rates(site->reporting, whole.from, grid_kwh, count);
    size_t skipped = hours_between(whole.from, filter->from);
    g_hash_table_insert(inventory->rates, site->name,
                        g_memdup2(rates + skipped, (count - skipped) * sizeof *rates));
    return true;
}

static gboolean changes_at(G_GNUC_UNUSED void *site, void *rates, void *hour)
{
    const Scope2Rate *rate = (const Scope2Rate *)rates + *(const size_t *)hour;
    return !scope2_rates_equal(rate - 1, rate);
}

static bool find_rates(CarbonInventory *inventory, GError **error)
{
    const LedgerFilter *filter = &inventory->filter;
    for (int index = 0; index < inventory->fleet->site_count; index++) {
        const Site *site = &inventory->fleet->sites[index];
        bool is_wanted = !filter->site || g_str_equal(filter->site, site->name);
        if (is_wanted && site->reporting && !add_rates(inventory, site, error)) {
            return false;
        }
    }
    size_t count = hours_between(filter->from, filter->to);
    for (size_t hour = 0; hour <= count; hour++) {
        if (hour == 0 || hour == count || g_hash_table_find(inventory->rates, changes_at, &hour)) {
            Time edge = filter->from + (Time)hour * HOUR_S;
            g_array_append_val(inventory->edges, edge);
        }
    }
    return true;
}

static void add_part(const CarbonInventory *inventory, const LedgerPart *part, InventoryRow *row)
{
    const Scope2Rate *rates = g_hash_table_lookup(inventory->rates, part->site);
    Scope2Rate rate =
        rates ? rates[hours_between(inventory->filter.from, part->start)] : (Scope2Rate){0};
    Scope2 scope2 = scope2_of(&rate, &part->tally.figures, part->tally.traits);
    scope2_add(&row->scope2, &scope2);
    tally_add(&row->tally, &part->tally);
    row->has_departed_site |= !rates && fleet_find_site(inventory->fleet, part->site) == NO_INDEX;
}

/* NULL for what comes job by job or VM by VM. */
static const char *group_of(const LedgerPart *part, LedgerGrouping group_by)
{
    if (group_by < GROUP_BY_JOB) {
        return group_by == GROUP_BY_SITE ? part->site : part->project;
    }
    const char *kind = *part->project == GROUP_KIND_MARK ? part->project : GROUP_OF_JOBS;
    return g_str_equal(kind, group_by == GROUP_BY_JOB ? GROUP_OF_JOBS : GROUP_OF_VMS) ? NULL : kind;
}

static void add_to_group(const LedgerPart *part, void *context)
{
    CarbonInventory *inventory = context;
    add_part(inventory, part, &inventory->total);
    const char *group = group_of(part, inventory->group_by);
    if (!group) {
        return;
    }
    InventoryRow *row = g_tree_lookup(inventory->groups, group);
    if (!row) {
        row = g_new0(InventoryRow, 1);
        row->group = g_strdup(group);
        g_tree_insert(inventory->groups, row->group, row);
    }
    add_part(inventory, part, row);
}

static int compare_groups(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    int by_kind =
        COMPARE(*(const char *)left == GROUP_KIND_MARK, *(const char *)right == GROUP_KIND_MARK);
    return by_kind ? by_kind : strcmp(left, right);
}

static bool has_hours(const CarbonInventory *inventory)
{
    return inventory->filter.from < inventory->filter.to;
}

static bool scan(CarbonInventory *inventory, LedgerGrouping group_by,
                 void (*visit)(const LedgerPart *, void *), GError **error)
{
    LedgerScan request = {inventory->filter, inventory->edges, group_by, visit, inventory};
    return !has_hours(inventory) || ledger_scan(inventory->snapshot, &request, error);
}

CarbonInventory *carbon_inventory_new(Database *database, const Fleet *fleet,
                                      const LedgerFilter *filter, LedgerGrouping group_by,
                                      GError **error)
{
    g_autoptr(CarbonInventory) inventory = g_new(CarbonInventory, 1);
    *inventory = (CarbonInventory){
        .snapshot = ledger_snapshot_new(database, error),
        .fleet = fleet,
        .filter = *filter,
        .group_by = group_by,
        .rates = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .edges = g_array_new(FALSE, FALSE, sizeof(Time)),
        .groups = g_tree_new_full(compare_groups, NULL, g_free, g_free),
    };
    Time ledger_end;
    if (!inventory->snapshot ||
        !ledger_read_extent(database, &inventory->ledger_start, &ledger_end, error)) {
        return NULL;
    }
    inventory->filter.from = MAX(filter->from, inventory->ledger_start);
    inventory->filter.to = MIN(filter->to, ledger_end);
    bool is_read = (!has_hours(inventory) || find_rates(inventory, error)) &&
                   scan(inventory, GROUP_BY_SITE, add_to_group, error);
    return is_read ? g_steal_pointer(&inventory) : NULL;
}

static void owner_clear(InventoryRow *owner)
{
    g_free(owner->group);
    g_free(owner->name);
    g_free(owner->project);
    *owner = (InventoryRow){0};
}

void carbon_inventory_free(CarbonInventory *inventory)
{
    g_clear_pointer(&inventory->snapshot, ledger_snapshot_free);
    g_hash_table_unref(inventory->rates);
    g_array_unref(inventory->edges);
    g_tree_unref(inventory->groups);
    owner_clear(&inventory->owner);
    g_free(inventory);
}

Time carbon_inventory_ledger_start(const CarbonInventory *inventory)
{
    return inventory->ledger_start;
}

const InventoryRow *carbon_inventory_total(const CarbonInventory *inventory)
{
    return has_hours(inventory) ? &inventory->total : NULL;
}

static void finish_owner(CarbonInventory *inventory)
{
    if (inventory->owner.group) {
        inventory->visit(&inventory->owner, inventory->context);
        owner_clear(&inventory->owner);
    }
}

static void add_to_owner(const LedgerPart *part, void *context)
{
    CarbonInventory *inventory = context;
    InventoryRow *owner = &inventory->owner;
    if (owner->job_id != part->job_id || g_strcmp0(owner->group, part->vm_uuid) != 0) {
        finish_owner(inventory);
        owner->group = g_strdup(part->vm_uuid);
        owner->job_id = part->job_id;
        owner->name = g_strdup(part->name);
        owner->project = *part->project ? g_strdup(part->project) : NULL;
    }
    add_part(inventory, part, owner);
}

bool carbon_inventory_each(CarbonInventory *inventory, InventoryVisit visit, void *context,
                           GError **error)
{
    inventory->visit = visit;
    inventory->context = context;
    if (inventory->group_by >= GROUP_BY_JOB &&
        !scan(inventory, inventory->group_by, add_to_owner, error)) {
        return false;
    }
    finish_owner(inventory);
    for (GTreeNode *node = g_tree_node_first(inventory->groups); node;
         node = g_tree_node_next(node)) {
        visit(g_tree_node_value(node), context);
    }
    return true;
}
