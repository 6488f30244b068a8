/* What web VMs and their moves are charged. */
#include "controller/core/ledger_private.h"

#include <math.h>

#include "models/money.h"

struct VmAccount {
    GList link;
    Uuid uuid;
    int host;
    double size_ghz;
    double ghz_per_core;
    double cores;
    Time charged_until;
    Usage mark; /* the host's per_vm_core at the last change */
    Usage used;
};

static HostMeter *accrue_vm(Ledger *ledger, VmAccount *account)
{
    HostMeter *host = meters_read_host(&ledger->meters, account->host);
    usage_add(&account->used, account->cores, &host->per_vm_core, &account->mark);
    account->mark = host->per_vm_core;
    return host;
}

static void charge_vm(Ledger *ledger, VmAccount *account)
{
    if (account->charged_until == ledger->meters.now) {
        return;
    }
    HostMeter *host = accrue_vm(ledger, account);
    LedgerEntry *entry =
        ledger_add_entry(ledger, account->host, account->charged_until, &account->used);
    usage_add(&host->idle, 1, &account->used, &(Usage){0});
    entry->owner = OWNER_KIND_VM;
    entry->vm = account->uuid;
    holding_charge_vm(&ledger->holdings[account->host],
                      fleet_pool_of(ledger->fleet, account->host)->model,
                      account->size_ghz / account->ghz_per_core, host->busy_cores, entry);
    Work work = {.vm_ghz_s = account->size_ghz * (double)(entry->end - entry->start)};
    money_settle(ledger->fleet, fleet_pool_of(ledger->fleet, account->host), &work,
                 &entry->figures);
    account->used = (Usage){0};
    account->charged_until = ledger->meters.now;
}

void ledger_settle_vms(Ledger *ledger)
{
    g_array_append_vals(ledger->entries, ledger->closed_vms->data, ledger->closed_vms->len);
    g_array_set_size(ledger->closed_vms, 0);
    for (GList *link = ledger->vm_accounts.head; link; link = link->next) {
        charge_vm(ledger, link->data);
        ((VmAccount *)link->data)->mark = (Usage){0};
    }
}

VmAccount *ledger_open_vm(Ledger *ledger, const VmRecord *record)
{
    HostMeter *host = meters_read_host(&ledger->meters, record->host);
    VmAccount *account = g_new(VmAccount, 1);
    *account = (VmAccount){
        .link.data = account,
        .uuid = uuid_from_text(record->uuid),
        .host = record->host,
        .size_ghz = record->vm->cpu_ghz,
        .ghz_per_core = server_top_ghz(fleet_pool_of(ledger->fleet, record->host)->model),
        .charged_until = ledger->meters.now,
        .mark = host->per_vm_core,
    };
    host->vm_count++;
    ledger->holdings[record->host].vm_cores += account->size_ghz / account->ghz_per_core;
    meters_follow_load(&ledger->meters, record->host);
    g_queue_push_tail_link(&ledger->vm_accounts, &account->link);
    return account;
}

void ledger_set_vm_use(Ledger *ledger, VmAccount *account, double ghz)
{
    double cores = MAX(ghz, 0) / account->ghz_per_core;
    accrue_vm(ledger, account)->vm_cores += cores - account->cores;
    account->cores = cores;
    meters_follow_load(&ledger->meters, account->host);
}

double ledger_close_vm(Ledger *ledger, VmAccount *account)
{
    double ghz = account->cores * account->ghz_per_core;
    /* A restart charges every VM from the last settlement, so its entry waits for the next. */
    guint count = ledger->entries->len;
    charge_vm(ledger, account);
    if (ledger->entries->len > count) {
        g_array_append_val(ledger->closed_vms, g_array_index(ledger->entries, LedgerEntry, count));
        g_array_set_size(ledger->entries, count);
    }
    meters_read_host(&ledger->meters, account->host)->vm_count--;
    ledger->holdings[account->host].vm_cores -= account->size_ghz / account->ghz_per_core;
    ledger_set_vm_use(ledger, account, 0);
    g_queue_unlink(&ledger->vm_accounts, &account->link);
    g_free(account);
    return ghz;
}

void ledger_charge_migration(Ledger *ledger, const Migration *migration, double energy_j,
                             double egress_cost)
{
    Time start = CLAMP(migration->started, ledger->settled_until, ledger->meters.now);
    const int hosts[] = {migration->from, migration->to};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        const Pool *pool = fleet_pool_of(ledger->fleet, hosts[i]);
        Usage usage = meters_price(&ledger->meters, pool->site,
                                   round(energy_j / 2 * pool->model->migration_power_ratio));
        LedgerEntry *entry = ledger_add_entry(ledger, hosts[i], start, &usage);
        entry->owner = OWNER_KIND_MIGRATION;
        entry->vm = uuid_from_text(migration->vm_uuid);
        entry->migration = migration->id;
        money_settle(ledger->fleet, pool, &(Work){.egress_cost = i == 0 ? egress_cost : 0},
                     &entry->figures);
    }
}
