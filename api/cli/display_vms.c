#include "api/cli/display_vms.h"

#include <stdio.h>

#include "api/cli/table.h"

Shown progress_of(const json_t *migration)
{
    Shown shown;
    double progress = json_number_value(json_object_get(migration, "progress"));
    snprintf(shown.text, sizeof shown.text, "%d%%", (int)(100 * progress));
    return shown;
}

static void display_kept_disks(const json_t *migration)
{
    const json_t *disks = json_object_get(migration, "kept_disks");
    if (json_array_size(disks) > 0) {
        g_autofree char *paths = join_words(disks);
        display_line("Kept disks", "%s on %s", paths, text_at(migration, "from"));
        display_line("", "sunward migrations --purge %s deletes them",
                     number_at(migration, "id").text);
    }
}

void display_migration(const json_t *migration)
{
    display_line("Migration", "%s", number_at(migration, "id").text);
    display_line("VM", "%s, from %s to %s", text_at(migration, "vm"), text_at(migration, "from"),
                 text_at(migration, "to"));
    bool is_aborting = flag_at(migration, "abort_wanted") && !has_text(migration, "ended");
    display_line("State", "%s at %s%s", text_at(migration, "state"), progress_of(migration).text,
                 is_aborting ? ", being aborted" : "");
    display_if_given("Cause", migration, "cause");
    display_if_given("Reason", migration, "reason");
    display_if_given("Requested", migration, "requested");
    display_if_given("Started", migration, "started");
    display_if_given("Ended", migration, "ended");
    if (json_is_number(json_object_get(migration, "sent_bytes"))) {
        g_autofree char *sent =
            g_format_size_full((guint64)json_number_value(json_object_get(migration, "sent_bytes")),
                               G_FORMAT_SIZE_IEC_UNITS);
        display_line("Sent", "%s%s", sent, flag_at(migration, "copies_disk") ? ", with disks" : "");
    }
    if (json_is_number(json_object_get(migration, "downtime_s"))) {
        display_line("Downtime", "%s s", number_at(migration, "downtime_s").text);
    }
    display_kept_disks(migration);
}

static void display_moves(const json_t *moves)
{
    g_autoptr(Table) table =
        table_new((const char *[]){"VM", "FROM", "TO", ">SECONDS", ">MIGRATION", "WHY", NULL});
    size_t index;
    json_t *move;
    json_array_foreach (moves, index, move) {
        bool started = json_integer_value(json_object_get(move, "migration")) > 0;
        table_add(table, "%s", text_at(move, "vm"));
        table_add(table, "%s", text_at(move, "from"));
        table_add(table, "%s", text_at(move, "to"));
        table_add(table, "%s", number_at(move, "estimated_s").text);
        table_add(table, "%s", number_at(started ? move : NULL, "migration").text);
        if (has_text(move, "skipped")) {
            table_add(table, "skipped: %s", text_at(move, "skipped"));
        } else {
            table_add(table, "%s", text_at(move, "explanation"));
        }
    }
    putchar('\n');
    table_print(table);
}

void display_plan(const json_t *plan)
{
    display_line("Plan", "%s", number_at(plan, "id").text);
    display_line("State", "%s", text_at(plan, "state"));
    display_if_given("Created", plan, "created");
    display_if_given("Expires", plan, "expires");
    display_line("Gain", "%s %s over %s s, with the virtual carbon tax",
                 number_at(plan, "gain").text, text_at(plan, "currency"),
                 number_at(plan, "payback_s").text);
    display_line("Saves", "%s and %s of carbon", energy_at(plan, "energy_saved_kwh").text,
                 carbon_at(plan, "carbon_saved_kg").text);
    int emptied = (int)json_integer_value(json_object_get(plan, "hosts_emptied"));
    display_line("Hosts", "%d %s with VMs", ABS(emptied), emptied < 0 ? "more" : "fewer");
    if (flag_at(plan, "synthetic")) {
        display_line("Figures", "synthetic");
    }
    display_moves(json_object_get(plan, "moves"));
}

void display_balancer(const json_t *balancer)
{
    display_line("Mode", "%s", text_at(balancer, "mode"));
    display_line("Paused", "%s",
                 flag_at(balancer, "paused") ? "yes; no move starts until sunward resume" : "no");
    display_if_given("Reason", balancer, "pause_reason");
    display_if_given("Last round", balancer, "last_round");
}
