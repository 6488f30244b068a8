import { get } from "./api.js";
import { element } from "./dom.js";
import { HOUR_MS, WATTS, number, unitFor } from "./format.js";
import { panel } from "./live.js";
import { loadCharts, loadLegend, loadVerdict } from "./load_chart.js";
import { figure, heading, sources } from "./parts.js";
import { WINDOWS, boundsOf } from "./view.js";

/** @typedef {{name: string, key: SignalKey, unit: string, words: string, floor?: number}} Signal */

/** @type {Record<string, Signal>} */
const SIGNALS = {
  carbon: { name: "Carbon intensity", key: "carbon_g_per_kwh", unit: "g/kWh", words: "clean to dirty", floor: 0 },
  price: { name: "Price", key: "price_per_mwh", unit: "¤/MWh", words: "cheap to dear", floor: 0 },
  temperature: { name: "Temperature", key: "temperature_c", unit: "°C", words: "cool to hot" },
  pue: { name: "PUE", key: "pue", unit: "PUE", words: "at half load", floor: 1 },
};

/** @param {{back: number, ahead: number}} window */
async function read(window) {
  const bounds = boundsOf(window);
  /** @type {[Sites, Load]} */
  const [now, load] = await Promise.all([get("sites"), get("load", bounds)]);
  /** @type {Series[]} */
  const series = await Promise.all(now.sites.map(({ name }) =>
    get(`sites/${encodeURIComponent(name)}/series`, bounds)));
  return { bounds, now, load, series };
}

/** @param {Site} site @param {Series} series @param {Signal} signal */
function summary(site, { series }, signal) {
  const present = {
    carbon_g_per_kwh: site.carbon.g_per_kwh,
    price_per_mwh: site.price.per_mwh,
    pue: site.pue,
    temperature_c: series.findLast((step) => Date.parse(step.start) <= Date.now())?.temperature_c,
  }[signal.key];
  return element("div", "tile",
    element("h3", "", site.name),
    typeof present === "number"
      ? figure(`${number(present)}\u00a0${signal.unit} now`)
      : element("p", "soft", "It has no weather data."),
    element("p", "note", `${number(site.busy_cores)} of ${number(site.cores)} cores busy`),
    site.hosts_down > 0 && element("p", "note bad", `${site.hosts_down} of ${site.hosts} hosts down`),
    site.feeds.map((feed) => feed.state !== "ok" &&
      element("p", { class: "note warn", title: feed.last_error }, `The ${feed.signal} feed is ${feed.state}`)),
    sources(site));
}

/** @param {Awaited<ReturnType<read>>} data @param {Signal} chosen */
function draw({ bounds, now, load, series }, chosen) {
  const signal = { ...chosen, unit: chosen.unit.replace("¤", now.currency) };
  const peak_w = load.sites.flatMap((site) => site.series)
    .reduce((peak, hour) => Math.max(peak, hour.used_w + hour.planned_w), 0);
  const watt = unitFor(WATTS, peak_w);
  const picture = {
    signal,
    steps: { from: Date.parse(bounds.from), to: Date.parse(bounds.to), step: HOUR_MS },
    now: Date.parse(now.time),
    loadUnit: watt.name,
    sites: now.sites.map(({ name, cores }, index) => {
      const hours = load.sites.find((site) => site.name === name)?.series ?? [];
      return {
        name,
        cores,
        signal: series[index].series.map((step) => step[signal.key]),
        used: hours.map((hour) => hour.used_w / watt.size),
        planned: hours.map((hour) => hour.planned_w / watt.size),
      };
    }),
  };
  return element("section", "card stack",
    loadVerdict(picture),
    element("div", "row spread", loadLegend(picture), sources(load)),
    loadCharts(picture).map((drawn, index) =>
      element("div", "site", summary(now.sites[index], series[index], signal), drawn)));
}

/** @param {import("./view.js").View} view */
export function sitesPage(view) {
  const [signal, signals] = view.choice("signal", SIGNALS);
  const [window, windows] = view.choice("window", WINDOWS);
  return [
    heading("Sites", "Work moves to where and when power is clean and cheap", signals, windows),
    panel(() => read(window), (data) => draw(data, signal)),
  ];
}
