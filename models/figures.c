#include "models/figures.h"

const char *const owner_kind_names[] = {"idle", "job", "vm", "migration", NULL};

static inline void add_signed(Figures *sum, const Figures *part, int sign)
{
    sum->it_energy_j += sign * part->it_energy_j;
    sum->energy_j += sign * part->energy_j;
    sum->measured_j += sign * part->measured_j;
    sum->network_j += sign * part->network_j;
    sum->onsite_j += sign * part->onsite_j;
    sum->carbon_g += sign * part->carbon_g;
    sum->water_l += sign * part->water_l;
    sum->revenue += sign * part->revenue;
    sum->energy_cost += sign * part->energy_cost;
    sum->carbon_tax += sign * part->carbon_tax;
    sum->operating_cost += sign * part->operating_cost;
    sum->sales_tax += sign * part->sales_tax;
    sum->corporation_tax += sign * part->corporation_tax;
    sum->carbon_saved_g += sign * part->carbon_saved_g;
    sum->cost_saved += sign * part->cost_saved;
    sum->core_s += sign * part->core_s;
    sum->embodied_g += sign * part->embodied_g;
}

void figures_add(Figures *sum, const Figures *part)
{
    add_signed(sum, part, 1);
}

void figures_subtract(Figures *sum, const Figures *part)
{
    add_signed(sum, part, -1);
}

static double corporation_tax_due(const Figures *figures, const Figures *total)
{
    return total->corporation_tax > 0 ? figures->corporation_tax : 0;
}

double figures_profit(const Figures *figures, const Figures *total)
{
    return figures->revenue - figures->energy_cost - figures->carbon_tax - figures->operating_cost -
           figures->sales_tax - corporation_tax_due(figures, total);
}

NamedFigures figures_named(const Figures *figures, const Figures *total)
{
    return (NamedFigures){{
        {"energy_kwh", (double)figures->energy_j / J_PER_KWH},
        {"it_energy_kwh", (double)figures->it_energy_j / J_PER_KWH},
        {"network_energy_kwh", (double)figures->network_j / J_PER_KWH},
        {"onsite_energy_kwh", (double)figures->onsite_j / J_PER_KWH},
        {"carbon_kg", figures->carbon_g / G_PER_KG},
        {"water_l", figures->water_l},
        {"revenue", figures->revenue},
        {"energy_cost", figures->energy_cost},
        {"carbon_tax", figures->carbon_tax},
        {"operating_cost", figures->operating_cost},
        {"sales_tax", figures->sales_tax},
        {"corporation_tax", corporation_tax_due(figures, total)},
        {"profit", figures_profit(figures, total)},
        {"carbon_saved_kg", figures->carbon_saved_g / G_PER_KG},
        {"cost_saved", figures->cost_saved},
    }};
}

json_t *figures_to_json(const Figures *figures, const Figures *total)
{
    NamedFigures named = figures_named(figures, total);
    json_t *json = json_object();
    for (int i = 0; i < NAMED_FIGURE_COUNT; i++) {
        json_object_set_new_nocheck(json, named.members[i].name, json_real(named.members[i].value));
    }
    return json;
}
