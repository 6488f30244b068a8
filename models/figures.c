#include "models/figures.h"

const char *const energy_source_names[] = {"modelled", "simulated", NULL};
const char *const owner_kind_names[] = {"idle", "job", "vm", "migration", NULL};

void figures_add(Figures *sum, const Figures *part)
{
    sum->it_energy_j += part->it_energy_j;
    sum->energy_j += part->energy_j;
    sum->measured_j += part->measured_j;
    sum->network_j += part->network_j;
    sum->onsite_j += part->onsite_j;
    sum->carbon_g += part->carbon_g;
    sum->water_l += part->water_l;
    sum->revenue += part->revenue;
    sum->energy_cost += part->energy_cost;
    sum->carbon_tax += part->carbon_tax;
    sum->operating_cost += part->operating_cost;
    sum->sales_tax += part->sales_tax;
    sum->corporation_tax += part->corporation_tax;
    sum->carbon_saved_g += part->carbon_saved_g;
    sum->cost_saved += part->cost_saved;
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

json_t *figures_to_json(const Figures *figures, const Figures *total)
{
    const struct {
        const char *name;
        double value;
    } members[] = {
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
    };
    json_t *json = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        json_object_set_new_nocheck(json, members[i].name, json_real(members[i].value));
    }
    return json;
}
