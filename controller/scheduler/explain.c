#include "controller/scheduler/explain.h"

#include <math.h>

#include "controller/scheduler/demand_staging.h"
#include "models/compare.h"
#include "models/explanation.h"
#include "models/money.h"
#include "models/sharing.h"
#include "models/slurm.h"

#define ALTERNATIVE_LIMIT 5

typedef struct {
    Placement placement;
    Figures figures;
    double virtual_tax;
    double scarcity_cost;
    double core_ghz_hours;
} Quote;

static const Site *site_of(const Fleet *fleet, const Placement *placement)
{
    return &fleet->sites[fleet->pools[placement->pool].site];
}

static void add_run(const Outlook *outlook, const Demand *demand, const Placement *placement,
                    Quote *quote, Work *work)
{
    const Pool *pool = &outlook->fleet->pools[placement->pool];
    const SiteOutlook *rates = &outlook->sites[pool->site];
    Time from_s = placement->start - outlook->start;
    Time to_s = placement->end - outlook->start;
    double power_w = demand->cores * pool_core_power_w(pool, placement->frequency_ghz);
    Staging staging = demand->staging_offset ? *demand_staging(demand, pool->site) : (Staging){0};
    power_w += staging.energy_j > 0 ? staging.energy_j / curve_sum(&rates->pue, from_s, to_s) : 0;
    quote->figures.energy_j += llround(power_w * curve_sum(&rates->pue, from_s, to_s));
    quote->figures.carbon_g += power_w * curve_sum(&rates->carbon_g, from_s, to_s);
    quote->figures.energy_cost += power_w * curve_sum(&rates->energy_cost, from_s, to_s);
    quote->scarcity_cost += demand_footprint(demand, outlook->fleet, placement->pool) *
                            curve_sum(&outlook->pools[placement->pool].scarcity, from_s, to_s);
    work->held_core_s += demand->cores * (double)(to_s - from_s);
    work->egress_cost += staging.egress_cost;
}

static Quote quote_of(const Decision *decision, const Placement *placement)
{
    const Outlook *outlook = decision->outlook;
    const Demand *demand = decision->demand;
    const Pool *pool = &outlook->fleet->pools[placement->pool];
    double rate_ratio = demand->project == NO_INDEX
                            ? 1
                            : outlook->fleet->sharing->projects[demand->project].rate_ratio;
    double own_core_s = demand->cores * demand->runtime_s * demand->efficiency;
    Work work = {.billed_core_s = rate_ratio * own_core_s};
    Quote quote = {*placement, .core_ghz_hours = own_core_s * server_top_ghz(pool->model) / HOUR_S};
    const GArray *runs = placement == decision->chosen ? decision->runs : NULL;
    if (!runs) {
        add_run(outlook, demand, placement, &quote, &work);
    }
    for (guint i = 0; runs && i < runs->len; i++) {
        const Booking *run = &g_array_index(runs, Booking, i);
        add_run(outlook, run->demand, &run->placement, &quote, &work);
    }
    money_settle(outlook->fleet, pool, &work, &quote.figures);
    quote.virtual_tax =
        quote.figures.carbon_g * outlook->sites[pool->site].virtual_tax_per_tonne / G_PER_TONNE;
    return quote;
}

Figures explain_figures(const Outlook *outlook, const Demand *demand, const Placement *placement)
{
    return quote_of(&(Decision){.outlook = outlook, .demand = demand}, placement).figures;
}

static double quote_cost(const Quote *quote)
{
    return quote->figures.energy_cost + quote->figures.carbon_tax + quote->figures.operating_cost;
}

static json_t *pack_option(const Decision *decision, const Placement *placement)
{
    const Fleet *fleet = decision->outlook->fleet;
    Quote quote = quote_of(decision, placement);
    double profit = figures_profit(&quote.figures, &quote.figures);
    const Pool *pool = &fleet->pools[placement->pool];
    ExplainedOption option = {
        .site = fleet->sites[pool->site].name,
        .model = pool->model->name,
        .start = placement->start,
        .end = placement->end,
        .frequency_ghz = placement->frequency_ghz,
        .is_late = demand_is_late(decision->demand, placement->end),
        .profit_per_core_ghz_hour = (profit - quote.virtual_tax) / quote.core_ghz_hours,
        .figures[OPTION_ENERGY_KWH] = (double)quote.figures.energy_j / J_PER_KWH,
        .figures[OPTION_CARBON_KG] = quote.figures.carbon_g / G_PER_KG,
        .figures[OPTION_COST] = quote_cost(&quote),
        .figures[OPTION_REVENUE] = quote.figures.revenue,
        .figures[OPTION_PROFIT] = profit,
        .figures[OPTION_VIRTUAL_CARBON_TAX] = quote.virtual_tax,
        .figures[OPTION_SCARCITY_COST] = quote.scarcity_cost,
    };
    return explanation_pack_option(&option, demand_staging_to_json(decision->demand, pool->site));
}

static bool takes_first_room(const Decision *decision)
{
    return !decision->search->outlook || decision->demand->deadline == TIME_NEVER;
}

/* Orders options as the search would choose among them. */
static int compare_options(const void *a, const void *b, void *context)
{
    const Decision *decision = context;
    const Option *left = a;
    const Option *right = b;
    Time deadline = takes_first_room(decision) ? 0 : decision->demand->deadline;
    Time difference =
        takes_first_room(decision) && !decision->demand->is_data_heavy
            ? left->placement.start - right->placement.start
            : MAX(left->placement.end, deadline) - MAX(right->placement.end, deadline);
    double excess = difference ? (double)difference : left->cost - right->cost;
    return COMPARE(excess, 0);
}

typedef struct {
    const char *rule;
    char *detail;
} Verdict;

/* Why the site's best option lost. */
static Verdict judge(const Decision *decision, const Placement *other)
{
    const Placement *chosen = decision->chosen;
    if (other->end > decision->demand->deadline && other->end > chosen->end) {
        return (Verdict){"deadline", g_strdup_printf("The job would end there at %s.",
                                                     time_format(other->end).text)};
    }
    const Pool *pools = decision->outlook->fleet->pools;
    Time their_s = demand_staging_s(decision->demand, pools[other->pool].site);
    Time our_s = demand_staging_s(decision->demand, pools[chosen->pool].site);
    if (takes_first_room(decision) && decision->demand->is_data_heavy && their_s > our_s &&
        other->end > chosen->end) {
        return (Verdict){"transfer",
                         g_strdup_printf("Its files take %.0f s to move, against %.0f s, "
                                         "so the job would end there at %s.",
                                         (double)their_s, (double)our_s,
                                         time_format(other->end).text)};
    }
    if (takes_first_room(decision) && other->start > chosen->start) {
        return (Verdict){"capacity", g_strdup_printf("It has no room until %s.",
                                                     time_format(other->start).text)};
    }
    if (decision->rule) {
        return (Verdict){"order", g_strdup_printf("The job got %s.", decision->rule)};
    }
    if (!decision->search->outlook) {
        return (Verdict){"order", g_strdup("Sites with room take turns, whatever they cost.")};
    }
    Quote ours = quote_of(decision, chosen);
    Quote theirs = quote_of(decision, other);
    const char *currency = decision->outlook->fleet->currency;
    double excess = quote_cost(&theirs) + theirs.virtual_tax - quote_cost(&ours) - ours.virtual_tax;
    if (excess < 0) {
        return (Verdict){"scarcity", g_strdup_printf("It costs %.3g %s less, but its capacity is "
                                                     "worth more to other jobs.",
                                                     -excess, currency)};
    }
    return (Verdict){
        "cost", g_strdup_printf("It costs %.3g %s more with the virtual carbon tax, and emits "
                                "%.3g g against %.3g g.",
                                excess, currency, theirs.figures.carbon_g, ours.figures.carbon_g)};
}

/* In a crowd, finding out how late a full site would be costs more than placing the job. */
static bool skips_late_sites(const Decision *decision)
{
    return decision->search->crowding && decision->chosen && !takes_first_room(decision) &&
           !demand_is_late(decision->demand, decision->chosen->end);
}

static Verdict judge_unusable(const Decision *decision, const Site *site)
{
    const Demand *demand = decision->demand;
    for (int pool = site->first_pool; pool < site->first_pool + site->pool_count; pool++) {
        if (demand_may_use(demand, pool)) {
            return skips_late_sites(decision)
                       ? (Verdict){"deadline", g_strdup("No room was found before the deadline.")}
                       : (Verdict){"hosts_down", g_strdup("Too few of its hosts are up.")};
        }
    }
    if (demand->task_memory_mib[site->first_pool] == NOT_ALLOWED) {
        return (Verdict){"allowed_sites", g_strdup("It is not among the job's allowed sites.")};
    }
    int mark = demand->task_memory_mib[site->first_pool];
    if (mark < LACKING) {
        return (Verdict){"slurm", g_strdup_printf("It is a Slurm cluster, which %s.",
                                                  slurm_lack_text(LACKING - mark))};
    }
    bool meets_requirements = false;
    for (int pool = site->first_pool; pool < site->first_pool + site->pool_count; pool++) {
        meets_requirements |= demand->task_memory_mib[pool] != UNSUITED;
    }
    if (!meets_requirements) {
        return (Verdict){"requirements", g_strdup("Its hosts lack the architecture, a label or the "
                                                  "memory that the job requires.")};
    }
    return (Verdict){"size",
                     g_strdup("The job exceeds its hosts' cores or memory, or its power cap.")};
}

static bool best_at_site(const Decision *decision, const Site *site, Option *best)
{
    Search search = *decision->search;
    bool found = false;
    for (int i = 0; i < site->pool_count; i++) {
        Option option;
        search.pool = site->first_pool + i;
        if ((skips_late_sites(decision) ? search_in_time(&search, decision->demand, &option)
                                        : search_best(&search, decision->demand, &option)) &&
            (!found || compare_options(&option, best, (void *)decision) < 0)) {
            *best = option;
            found = true;
        }
    }
    return found;
}

static void weigh_other_sites(const Decision *decision, json_t *explanation)
{
    const Fleet *fleet = decision->outlook->fleet;
    g_autoptr(GArray) options = g_array_new(FALSE, FALSE, sizeof(Option));
    for (const Site *site = fleet->sites; site < fleet->sites + fleet->site_count; site++) {
        if (decision->chosen && site == site_of(fleet, decision->chosen)) {
            continue;
        }
        Option option;
        bool usable = decision->chosen && best_at_site(decision, site, &option);
        Verdict verdict =
            usable ? judge(decision, &option.placement) : judge_unusable(decision, site);
        json_array_append_new(json_object_get(explanation, "ruled_out"),
                              json_pack("{ss ss ss}", "site", site->name, "rule", verdict.rule,
                                        "detail", verdict.detail));
        g_free(verdict.detail);
        g_array_append_vals(options, &option, usable);
    }
    g_array_sort_with_data(options, compare_options, (void *)decision);
    for (guint i = 0; i < MIN(options->len, ALTERNATIVE_LIMIT); i++) {
        json_array_append_new(json_object_get(explanation, "alternatives"),
                              pack_option(decision, &g_array_index(options, Option, i).placement));
    }
}

static void append_gain(GString *text, const Decision *decision, const Placement *soonest)
{
    const Placement *chosen = decision->chosen;
    if (!decision->runs && soonest->start == chosen->start &&
        soonest->frequency_ghz == chosen->frequency_ghz) {
        return;
    }
    double soonest_g = quote_of(decision, soonest).figures.carbon_g;
    double saved = 1 - quote_of(decision, chosen).figures.carbon_g / soonest_g;
    if (soonest_g > 0) {
        g_string_append_printf(text, ", with %.0f%% %s carbon than running at once",
                               fabs(saved) * 100, saved < 0 ? "more" : "less");
    }
}

static char *summarise(const Decision *decision, const Placement *soonest)
{
    const Placement *chosen = decision->chosen;
    const Demand *demand = decision->demand;
    const Site *site = site_of(decision->outlook->fleet, chosen);
    const char *among = demand_is_restricted(demand, decision->outlook->fleet) ? "allowed " : "";
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s%s at %g GHz: ", site->name,
                    chosen->start > decision->search->now ? "from " : "now",
                    chosen->start > decision->search->now ? time_format(chosen->start).text : "",
                    chosen->frequency_ghz);
    if (decision->rule) {
        g_string_append(text, decision->rule);
    } else if (demand_is_late(demand, chosen->end)) {
        g_string_append(text, "it cannot meet its deadline, so it runs as early as it can");
    } else if (takes_first_room(decision) && demand->is_data_heavy) {
        g_string_append_printf(
            text, "the %ssite where it ends first, counting the time that its files take to move",
            among);
    } else if (!decision->search->outlook) {
        g_string_append_printf(text, "the next %ssite to have room, whatever it costs", among);
    } else if (demand->deadline == TIME_NEVER) {
        g_string_append_printf(text,
                               "it has no deadline to wait for, so it takes the %ssite with the "
                               "best profit after carbon among the first with room",
                               among);
    } else {
        g_string_append_printf(text,
                               "the %ssite and time with the best profit after carbon that meet "
                               "its deadline",
                               among);
        if (!decision->is_brief) {
            append_gain(text, decision, soonest);
        }
    }
    g_string_append(text, site_is_synthetic(site) ? " (synthetic signals)." : ".");
    return g_string_free(text, FALSE);
}

const char *explain_no_place(const Demand *demand, const Fleet *fleet)
{
    for (int pool = 0; pool < fleet->pool_count; pool++) {
        if (demand_may_use(demand, pool)) {
            return "No host that could run it is up, undrained and free enough of web VMs.";
        }
    }
    return "The configuration has changed, and no allowed site has the hosts or the image that it "
           "needs. Restore them, or cancel it.";
}

json_t *explain_wait(const Fleet *fleet, const char *scheduler, Time now, const char *reason)
{
    return json_pack("{ss so ss sn ss sb sn sn s[] s[]}", "scheduler", scheduler, "decided_at",
                     time_to_json(now), "summary", reason, "virtual_carbon_tax_per_tonne",
                     "currency", fleet->currency, "synthetic", fleet_is_synthetic(fleet), "chosen",
                     "run_now", "alternatives", "ruled_out");
}

static Time shortest_duration_s(const Fleet *fleet, const Demand *demand)
{
    Time shortest_s = TIME_NEVER;
    for (int i = 0; i < fleet->pool_count; i++) {
        const Pool *pool = &fleet->pools[i];
        if (demand_may_use(demand, i)) {
            Time duration_s = demand_duration_s(demand, pool, server_top_ghz(pool->model));
            shortest_s = MIN(shortest_s, duration_s);
        }
    }
    return shortest_s;
}

/* Following a full pool's hosts far ahead is dear, so a run that starts at once sets a limit. */
static Option find_soonest(const Decision *decision)
{
    const Search *search = decision->search;
    const Demand *demand = decision->demand;
    Option soonest = {.placement = *decision->chosen};
    Time at_once = MAX(search->now, demand->release);
    Time latest_start = search_earliest(search, demand, at_once, &soonest)
                            ? soonest.placement.end - shortest_duration_s(search->fleet, demand)
                            : TIME_NEVER;
    if (latest_start > at_once) {
        search_earliest(search, demand, latest_start, &soonest);
    }
    return soonest;
}

json_t *explain_decision(const Decision *decision)
{
    const Fleet *fleet = decision->outlook->fleet;
    json_t *explanation = explain_wait(fleet, decision->scheduler, decision->search->now,
                                       explain_no_place(decision->demand, fleet));
    if (decision->with_alternatives) {
        weigh_other_sites(decision, explanation);
    }
    if (!decision->chosen) {
        return explanation;
    }
    Option soonest =
        decision->is_brief ? (Option){.placement = *decision->chosen} : find_soonest(decision);
    g_autofree char *summary = summarise(decision, &soonest.placement);
    json_object_set_new(explanation, "summary", json_string(summary));
    const SiteOutlook *rates = &decision->outlook->sites[fleet->pools[decision->chosen->pool].site];
    json_object_set_new(explanation, "virtual_carbon_tax_per_tonne",
                        number_to_json(rates->virtual_tax_per_tonne));
    json_object_set_new(explanation, "chosen", pack_option(decision, decision->chosen));
    if (!decision->is_brief) {
        json_object_set_new(explanation, "run_now", pack_option(decision, &soonest.placement));
    }
    return explanation;
}
