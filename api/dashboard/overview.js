import { get } from "./api.js";
import { barsOverTime, seriesColour } from "./charts.js";
import { element } from "./dom.js";
import { HOUR_MS, KILOGRAMS, WATTS, carbon, counted, energy, moment, money, number, percent, power, sum, unitFor } from "./format.js";
import { panel } from "./live.js";
import { card, empty, heading, sources, table, tile } from "./parts.js";
import { PERIODS, readLedger, stepsOf } from "./view.js";

/** @typedef {{tone: string, text: string, link: string}} Concern */

const NAMED_SITES = 6;

/** @param {Feed} feed @returns {Concern[]} */
function feedConcerns({ site, signal, state, last_error, covers_until }) {
  const name = `The ${signal} feed of ${site}`;
  const text = state === "failing" ? `${name} is failing: ${last_error}`
    : state === "waiting" ? `${name} has delivered nothing yet`
      : covers_until && Date.parse(covers_until) < Date.now() - 2 * HOUR_MS
        ? `${name} is stale: its data ends at ${moment(covers_until)}` : null;
  return text ? [{ tone: "warn", text, link: "#/sites" }] : [];
}

/** @param {[Status, Sites, Balancer, Policy]} data */
function attention([status, { sites }, balancer, policy]) {
  const budget = policy.status?.budget;
  /** @type {[unknown, string, string, string][]} */
  const checks = [
    ...sites.map(({ hosts_down, name }) => /** @type {[number, string, string, string]} */ (
      [hosts_down, "bad", `${counted(hosts_down, "host")} down at ${name}`, "#/vms"])),
    [status.vms_missing, "bad", `${counted(status.vms_missing, "VM")} missing`, "#/vms"],
    [status.jobs_at_risk, "bad", `${counted(status.jobs_at_risk, "job")} at risk of ending late`, "#/jobs?show=risk"],
    [status.migrations_failed_last_hour, "warn",
      `${counted(status.migrations_failed_last_hour, "migration")} failed in the last hour`, "#/vms"],
    [balancer.paused, "warn", "The balancer is paused", "#/vms"],
    [budget?.attainable === false, "warn", "The carbon budget cannot be met", "#/profit"],
    [status.plans_pending, "accent", `${counted(status.plans_pending, "plan")} waiting for approval`, "#/vms"],
  ];
  const concerns = checks.flatMap(([holds, tone, text, link]) => (holds ? [{ tone, text, link }] : []))
    .concat(sites.flatMap((site) => site.feeds.flatMap(feedConcerns)));
  const work = `${counted(status.jobs_running, "job")} running, ${number(status.jobs_planned)} planned, ` +
    `${number(status.jobs_queued)} queued · ${counted(status.vms_running, "VM")}`;
  return card(concerns.length > 0 ? "Needs attention" : "Nothing needs attention",
    element("span", "soft", work),
    concerns.length > 0 && element("ul", "concerns", concerns.map(({ tone, text, link }) =>
      element("li", `pulse ${tone}`, element("a", { href: link }, text)))));
}

/** @param {[Ledger, Power, Sites]} data @param {string} period */
function tiles([{ totals, currency, series, step_s }, drawn, { sites }], period) {
  /** @param {string} name */
  const intensity = (name) => sites.find((site) => site.name === name)?.carbon.g_per_kwh ?? NaN;
  const hourly_kg = sum(drawn.sites.map((site) => site.power_w * intensity(site.name) / 1e6));
  const latest = series.filter((row) => row.start === series.at(-1)?.start);
  const saved = totals.carbon_saved_kg;
  const step = step_s === 3600 ? "this hour" : `since ${moment(latest[0]?.start ?? null)}`;
  return [
    element("div", "tiles",
      tile("Power now", power(sum(drawn.sites.map((site) => site.power_w))),
        `${energy(totals.energy_kwh)} in ${period}`),
      tile("Carbon", `${carbon(totals.carbon_kg)} CO₂e`, `${carbon(hourly_kg)} an hour now`),
      tile("Profit", money(totals.profit, currency),
        latest.length > 0 && `${money(sum(latest.map((row) => row.profit)), currency)} ${step}`,
        totals.profit < 0 ? "bad" : ""),
      tile("Carbon saved", `${carbon(saved)} CO₂e`,
        [saved !== 0 && `${percent(saved / (saved + totals.carbon_kg), 0)} less, and `, `${money(totals.cost_saved, currency)} in costs`],
        saved > 0 ? "good" : saved < 0 ? "bad" : "")),
    element("div", "row spread",
      element("p", "note", "Savings are against the baseline, which starts each job on submission, at the top frequency."),
      sources(totals, ...drawn.sites)),
  ];
}

/** @param {[Ledger, Status]} data */
function history([ledger, { settled_until }]) {
  if (ledger.series.length === 0) {
    return card("Over time", null, empty("The ledger has nothing for this period yet."));
  }
  const { steps, values, each } = stepsOf(ledger);
  const named = ledger.groups.slice(0, NAMED_SITES).map((group) => group.site).sort();
  /** @param {(row: LedgerRow) => number} valueOf */
  const bySite = (valueOf) => [...named, ...(ledger.groups.length > NAMED_SITES ? [null] : [])]
    .map((name, index) => ({
      name: name ?? "Other sites",
      colour: seriesColour(index),
      values: values((row) => ((name ? row.site === name : !named.includes(row.site)) ? valueOf(row) : 0)),
    }));
  /** The last step counts only as far as the ledger has got. @param {LedgerRow} row */
  function watts({ energy_kwh, start, end }) {
    const span_ms = Math.min(Date.parse(end), Date.parse(settled_until ?? end)) - Date.parse(start);
    return span_ms > 0 ? energy_kwh * 1000 * HOUR_MS / span_ms : 0;
  }
  const [watt, mass] = [unitFor(WATTS, Math.max(...values(watts).map(Number))),
    unitFor(KILOGRAMS, Math.max(...values((row) => row.carbon_kg).map(Number)))];
  const massUnit = `${mass.name} CO₂e / ${each}`;
  const moneyUnit = `${ledger.currency} / ${each}`;
  return [
    element("div", "columns",
      card("Power", null, barsOverTime("Mean power by site", watt.name, steps, bySite((row) => watts(row) / watt.size))),
      card("Carbon", null, barsOverTime("Carbon by site", massUnit, steps, bySite((row) => row.carbon_kg / mass.size)))),
    element("div", "columns",
      card("Profit", null, barsOverTime("Profit by site", moneyUnit, steps, bySite((row) => row.profit))),
      card("Against the baseline", null, barsOverTime("Carbon emitted and saved", massUnit, steps, [
        { name: "Emitted", colour: "--series-6", values: values((row) => row.carbon_kg / mass.size) },
        { name: "Saved", colour: "--clean", values: values((row) => row.carbon_saved_kg / mass.size) },
      ]))),
  ];
}

/** @param {[Sites, Power]} data */
const sitesNow = ([{ sites, currency }, drawn]) =>
  card("Sites now", element("a", { href: "#/sites" }, "Forecasts and plans"), table("sites", sites, [
    ["Site", (site) => site.name],
    ["Carbon (g/kWh)", (site) => number(site.carbon.g_per_kwh), "number"],
    [`Price (${currency}/MWh)`, (site) => number(site.price.per_mwh), "number"],
    ["PUE", (site) => number(site.pue), "number"],
    ["Power", (site) => power(drawn.sites.find(({ name }) => name === site.name)?.power_w), "number"],
    ["Busy cores", (site) => `${number(site.busy_cores)} of ${number(site.cores)}`, "number"],
    ["Sources", (site) => sources(site, drawn.sites.find(({ name }) => name === site.name))],
  ]));

/** @param {import("./view.js").View} view */
export function overviewPage(view) {
  const [period, periods] = view.choice("period", PERIODS);
  const ledger = () => readLedger("carbon", period, "site");
  const words = `the last ${period.name.toLowerCase()}`;
  return [
    heading("Overview", `The fleet now, and over ${words}`, periods),
    panel(() => Promise.all([ledger(), get("power"), get("sites")]), (data) => tiles(data, words)),
    panel(() => Promise.all([get("status"), get("sites"), get("balancer"), get("policy")]), attention),
    panel(() => Promise.all([ledger(), get("status")]), history),
    panel(() => Promise.all([get("sites"), get("power")]), sitesNow),
  ];
}
