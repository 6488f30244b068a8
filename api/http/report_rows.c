#include "api/http/report_rows.h"

#include <math.h>

#include "api/http/documents.h"
#include "api/http/ledger_filter.h"
#include "models/traits.h"
#include "sql/query.h"

/* By the bits of a Scope2Source and DEPARTED_SITE, and of the traits. */
static const char *const source_names[] = {
    "signal", "factor", "contracts", "residual-mix", "grid-average", "departed-site", NULL};
static const char *const trait_names[] = {
    "unstated-accounting", "average", "marginal", "unstated-basis", "lifecycle", "direct", NULL};

#define DEPARTED_SITE (SCOPE2_GRID_AVERAGE << 1)
#define LOCATION_SOURCES (SCOPE2_SIGNAL | SCOPE2_FACTOR)
#define MARKET_SOURCES (SCOPE2_CONTRACTS | SCOPE2_RESIDUAL_MIX | SCOPE2_GRID_AVERAGE)

void report_write_names(Sheet *sheet, const InventoryRow *row, LedgerGrouping group_by)
{
    bool is_named = row->group && *row->group && *row->group != GROUP_KIND_MARK;
    const char *group = is_named ? row->group : NULL;
    const char *key = grouping_names[group_by];
    sheet_kind(sheet, row->group ? row->group : "(total)", key);
    if (group_by == GROUP_BY_JOB) {
        sheet_number(sheet, key, row->job_id ? (double)row->job_id : NAN);
        sheet_text(sheet, "name", row->name);
        sheet_text(sheet, "project", row->project);
    } else if (group_by == GROUP_BY_VM) {
        sheet_text(sheet, key, row->name);
        sheet_text(sheet, "vm_uuid", group);
    } else {
        sheet_text(sheet, key, group);
    }
}

/* A mass, and the words for its basis with spaces between. */
static void write_mass(Sheet *sheet, const char *key, double mass_g, const char *basis_key,
                       unsigned sources, unsigned traits)
{
    g_autofree char *first = names_in_set(source_names, sources);
    g_autofree char *second = names_in_set(trait_names, traits);
    g_autofree char *words =
        g_strstrip(g_strdelimit(g_strjoin(",", first, second, NULL), ",", ' '));
    if (key) {
        sheet_number(sheet, key, mass_g / G_PER_KG);
    }
    sheet_text(sheet, basis_key, isnan(mass_g) || !*words ? NULL : words);
}

static void write_scope2(Sheet *sheet, const InventoryRow *row, bool has_market)
{
    const Figures *figures = &row->tally.figures;
    const Scope2 *scope2 = &row->scope2;
    unsigned departed = row->has_departed_site ? DEPARTED_SITE : 0;
    sheet_number(sheet, "grid_energy_kwh",
                 (double)(figures->energy_j - figures->onsite_j) / J_PER_KWH);
    sheet_number(sheet, "contracted_energy_kwh",
                 has_market ? scope2->contracted_j / J_PER_KWH : NAN);
    write_mass(sheet, "scope2_location_kg", scope2->location_g, "scope2_location_basis",
               (scope2->sources & LOCATION_SOURCES) | departed, scope2->basis_traits);
    write_mass(sheet, "scope2_market_kg", has_market ? scope2->market_g : NAN,
               "scope2_market_basis", (scope2->sources & MARKET_SOURCES) | departed, 0);
}

static void write_sci(Sheet *sheet, const Tally *tally)
{
    bool is_known = tally->traits && !(tally->traits & TRAIT_NO_EMBODIED);
    double embodied_g = is_known ? tally->figures.embodied_g : NAN;
    double sci_g = tally->figures.carbon_g + embodied_g;
    double core_hours = tally->figures.core_s / HOUR_S;
    sheet_number(sheet, "embodied_kg", embodied_g / G_PER_KG);
    sheet_number(sheet, "core_hours", core_hours);
    sheet_number(sheet, "sci_kg", sci_g / G_PER_KG);
    sheet_number(sheet, "sci_g_per_core_hour", core_hours > 0 ? sci_g / core_hours : NAN);
}

void report_write_figures(Sheet *sheet, const InventoryRow *row, const InventoryRow *total,
                          bool has_market)
{
    Tally tally = row->tally;
    tally.figures.water_l = tally.traits & TRAIT_NO_WATER ? NAN : tally.figures.water_l;
    tally.estimated |= (row->scope2.sources & SCOPE2_ESTIMATED) || row->has_departed_site;
    tally.synthetic |= row->scope2.sources & SCOPE2_SYNTHETIC;
    write_scope2(sheet, row, has_market);
    write_sci(sheet, &tally);
    sheet_figures(sheet, &tally.figures, &total->tally.figures);
    write_mass(sheet, NULL, tally.figures.carbon_g, "carbon_basis", 0,
               tally.traits & TRAITS_OF_CARBON);
    sheet_number(sheet, "measured_share",
                 tally.figures.it_energy_j > 0 ? tally_measured_share(&tally) : NAN);
    sheet_labels(sheet, &tally);
}
