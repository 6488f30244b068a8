import { get, send } from "./api.js";
import { barsOverTime } from "./charts.js";
import { element } from "./dom.js";
import { carbon, money, moneyUpTo, number, percent, sum } from "./format.js";
import { messageOf, panel, refresh, toast } from "./live.js";
import { card, empty, heading, sources, table, tile } from "./parts.js";
import { PERIODS, readLedger, stepsOf } from "./view.js";

const SLIDER_LIMIT_PER_TONNE = 1000;

/** @type {{key: Cost, name: string, colour: string}[]} */
const COSTS = [
  { key: "energy_cost", name: "Electricity", colour: "--series-1" },
  { key: "carbon_tax", name: "Carbon tax", colour: "--dirty" },
  { key: "operating_cost", name: "Operating", colour: "--series-2" },
  { key: "sales_tax", name: "Sales tax", colour: "--series-4" },
  { key: "corporation_tax", name: "Corporation tax", colour: "--series-6" },
];

/** @type {Record<string, string>} */
const KINDS = { project: "No project", idle: "Idle hosts", vms: "Web VMs", migrations: "Migrations" };

/** Revenue, each cost taken off it in turn, and what is left. @param {Ledger} ledger */
function waterfall({ totals, currency }) {
  let left = totals.revenue;
  const bars = [
    { name: "Revenue", colour: "--series-0", from: 0, to: left },
    ...COSTS.map((cost) => ({ ...cost, from: left, to: (left -= totals[cost.key]) })),
    { name: "Profit", colour: totals.profit < 0 ? "--bad" : "--clean", from: 0, to: totals.profit },
  ];
  const ends = bars.flatMap(({ from, to }) => [from, to]);
  const amount = moneyUpTo(Math.max(...ends.map(Math.abs)));
  const low = Math.min(...ends);
  /** @param {number} size */
  const share = (size) => `${100 * size / (Math.max(...ends) - low || 1)}%`;
  return element("div", "waterfall", bars.map(({ name, colour, from, to }) => [
    element("span", "", name),
    element("span", "", element("i", { style: {
      "margin-left": share(Math.min(from, to) - low), width: share(Math.abs(to - from)), background: `var(${colour})`,
    } })),
    element("span", "", `${amount(to - from)} ${currency}`),
  ]));
}

/** @param {Ledger} ledger */
function summary(ledger) {
  const { totals, currency } = ledger;
  if (ledger.series.length === 0) {
    return card("Revenue less costs", null, empty("The ledger has nothing for this period yet."));
  }
  const { steps, values, each } = stepsOf(ledger);
  return [
    element("div", "tiles",
      tile("Revenue", money(totals.revenue, currency), "Billed at the top frequency"),
      tile("Costs", money(sum(COSTS.map(({ key }) => totals[key])), currency), "Idle hosts included"),
      tile("Profit", money(totals.profit, currency),
        totals.revenue > 0 && `${percent(totals.profit / totals.revenue)} of revenue`, totals.profit < 0 ? "bad" : "good"),
      tile("Cost saved", money(totals.cost_saved, currency), "Against the baseline")),
    element("div", "columns",
      card("Revenue less costs", sources(totals), waterfall(ledger)),
      card("Over time", null, barsOverTime("Revenue, costs and profit", `${currency} / ${each}`, steps, [
        { name: "Revenue", colour: "--series-0", values: values((row) => row.revenue) },
        ...COSTS.filter(({ key }) => totals[key] !== 0)
          .map((cost) => ({ ...cost, values: values((row) => -row[cost.key]) })),
        { name: "Profit", colour: "--ink", isLine: true, values: values((row) => row.profit) },
      ]))),
  ];
}

/** @param {Ledger} ledger @param {string} noun @param {(row: LedgerRow) => Child} nameOf */
function breakdown({ groups, currency }, noun, nameOf) {
  const amount = moneyUpTo(Math.max(...groups.flatMap((row) => [row.revenue, -row.profit])));
  /** @param {string} name @param {Amount} key @returns {[string, (row: LedgerRow) => Child, "number"]} */
  const column = (name, key) => [name, (row) => amount(row[key]), "number"];
  return groups.length > 0 && card(`By ${noun.toLowerCase()}`, element("span", "note", `In ${currency}`),
    table(`${noun.toLowerCase()}s`, groups, [
      [noun, nameOf],
      column("Revenue", "revenue"),
      ...COSTS.map(({ name, key }) => column(name, key)),
      ["Profit", (row) => element("b", row.profit < 0 ? "bad" : "", amount(row.profit)), "number"],
      ["Carbon", (row) => carbon(row.carbon_kg), "number"],
    ]));
}

/** It stays the same element through redrawing, so that what is typed is kept. */
function taxForm() {
  let isEdited = false;
  /** @param {string} value */
  const show = (value) => (slider.value = amount.value = value);
  /** @type {HTMLInputElement} */
  const slider = element("input", { type: "range", min: 0, max: SLIDER_LIMIT_PER_TONNE, step: 10,
    "aria-label": "Slider for the tax", input: () => (amount.value = slider.value) });
  /** @type {HTMLInputElement} */
  const amount = element("input", { type: "number", min: 0, step: "any", required: true,
    "aria-label": "Tax for each tonne", input: () => (slider.value = amount.value) });
  /** @param {number | null} virtual_carbon_tax_per_tonne */
  const apply = (virtual_carbon_tax_per_tonne) =>
    send("PATCH", "policy", { virtual_carbon_tax_per_tonne }).then(() => {
      isEdited = false;
      toast("The tax is changed. Waiting jobs are planned again.");
      refresh();
    }, (error) => toast(messageOf(error), "bad"));
  const reset = element("button", { type: "button", click: () => apply(null) }, "Use the file's value");
  const form = element("form", {
    class: "row tax",
    hidden: true,
    input: () => (isEdited = true),
    submit(/** @type {Event} */ event) {
      event.preventDefault();
      apply(amount.valueAsNumber);
    },
  }, element("label", "row soft", "Profit first", slider, "Carbon first"), amount,
  element("button", "primary", "Apply"), reset);
  /** @param {Policy} policy */
  function follow({ policy, overrides }) {
    form.hidden = false;
    reset.hidden = overrides.virtual_carbon_tax_per_tonne === undefined;
    if (!isEdited) {
      show(String(policy.virtual_carbon_tax_per_tonne));
    }
  }
  return { form, follow };
}

/** @param {Policy} answer */
function taxInForce({ policy, status, currency, in_force }) {
  const own = Object.entries(policy.sites ?? {}).flatMap(([name, { virtual_carbon_tax_per_tonne: tax }]) =>
    (typeof tax === "number" ? [`${name} has its own, of ${number(tax)}. `] : []));
  const tax = (in_force && status ? status : policy).virtual_carbon_tax_per_tonne;
  return element("p", "", "The planners count ", element("b", "", `${number(tax)} ${currency} a tonne`),
    in_force ? "" : ", once they take up the change", ". Nobody pays it, and it is in none of these figures. ",
    "A higher tax gives up more profit to avoid carbon. ", own,
    status?.budget && `The carbon budget adjusts it: ${carbon(status.budget.used_kg)} of ` +
      `${carbon(status.budget.budget_kg)} are used. ${status.budget.message ?? ""}`);
}

/** @param {import("./view.js").View} view */
export function profitPage(view) {
  const [period, periods] = view.choice("period", PERIODS);
  const control = view.may("operator") ? taxForm() : null;
  const bySite = () => readLedger("profit", period, "site");
  return [
    heading("Profit", `Revenue less each cost, over the last ${period.name.toLowerCase()}`, periods),
    panel(bySite, summary),
    card("Virtual carbon tax", null, panel(() => get("policy"), (policy) => {
      control?.follow(policy);
      return taxInForce(policy);
    }), control?.form),
    panel(bySite, (ledger) => breakdown(ledger, "Site", (row) => row.site)),
    panel(() => readLedger("profit", { ...period, step: "28d" }, "project"), (ledger) =>
      breakdown(ledger, "Project", (row) => row.project ?? element("span", "soft", KINDS[row.kind] ?? row.kind))),
  ];
}
