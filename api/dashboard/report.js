// The page that `simulate --html` and `what-if --html` write.
import { chart, colour, seriesColour, valueAxis } from "./charts.js";
import { element, fill } from "./dom.js";
import { KILOGRAMS, carbon, duration, energy, moment, money, number, percent, unitFor } from "./format.js";
import { loadCharts, loadLegend, loadVerdict } from "./load_chart.js";
import { card, heading, sources, swatch, table } from "./parts.js";

/** @type {Study} */
const study = JSON.parse(document.getElementById("report")?.textContent ?? "");
const { runs } = study;
const [first] = runs;
const { currency } = first;
const mass = unitFor(KILOGRAMS, first.carbon_kg);
const MASS_AXIS = `Carbon (${mass.name} CO₂e)`;

/** @param {Trial} run */
function change(run) {
  const ratio = run.carbon_kg / first.carbon_kg - 1;
  return run !== first && element("span", ratio < 0 ? "good" : "", ratio > 0 && "+", percent(ratio));
}

const comparison = () => table("runs", runs, [
  ["Run", (run) => run.label],
  ["Carbon", (run) => carbon(run.carbon_kg), "number"],
  runs.length > 1 && ["Against the first", change, "number"],
  ["Energy", (run) => energy(run.energy_kwh), "number"],
  first.energy_cost !== null && ["Electricity", (run) => money(run.energy_cost, currency), "number"],
  first.revenue > 0 && ["Profit", (run) => money(run.profit, currency), "number"],
  first.jobs > 0 && ["Jobs", (run) => number(run.jobs), "number"],
  first.jobs > 0 && ["Late", (run) => number(run.late), "number"],
  first.jobs > 0 && ["Mean wait", (run) => duration(run.mean_wait_s), "number"],
  first.vms > 0 && ["Migrations", (run) => number(run.migrations), "number"],
]);

/** @param {string} axis @param {(run: Trial) => number | null} valueOf */
const bars = (axis, valueOf) => chart(`${axis} of each run`, () => ({
  type: "bar",
  data: {
    labels: runs.map((run) => run.label),
    datasets: [{
      data: runs.map(valueOf), maxBarThickness: 28, borderRadius: 4,
      backgroundColor: runs.map((_, index) => colour(seriesColour(index))),
    }],
  },
  options: {
    indexAxis: "y",
    interaction: { mode: "index", axis: "y", intersect: false },
    scales: { x: valueAxis(axis), y: { grid: { display: false } } },
  },
}));

/** Names each point, unless the name would cover another. */
const pointNames = {
  id: "names",
  afterDatasetsDraw(/** @type {any} */ drawn) {
    /** @type {{x: number, y: number}[]} */
    const named = [];
    drawn.ctx.save();
    drawn.ctx.fillStyle = colour("--ink");
    drawn.data.datasets.forEach((/** @type {any} */ { data }, /** @type {number} */ set) =>
      drawn.getDatasetMeta(set).data.forEach((/** @type {any} */ { x, y }, /** @type {number} */ i) => {
        const width = drawn.ctx.measureText(data[i].name).width + 8;
        if (named.every((other) => Math.abs(other.x - x) > width || Math.abs(other.y - y) > 14)) {
          named.push({ x, y });
          drawn.ctx.fillText(data[i].name, Math.min(x + 8, drawn.width - width), y - 8);
        }
      }));
    drawn.ctx.restore();
  },
};

/**
 * @param {Trial[][]} lines @param {string} axis
 * @param {(run: Trial) => number | null} valueOf @param {(run: Trial) => string} nameOf
 */
const tradeOff = (lines, axis, valueOf, nameOf) => chart(`${axis} against carbon`, () => ({
  type: "scatter",
  plugins: [pointNames],
  data: {
    datasets: lines.map((line, index) => ({
      data: line.map((run) => ({ x: run.carbon_kg / mass.size, y: valueOf(run), name: nameOf(run) })),
      showLine: true, pointRadius: 4, borderWidth: 2,
      borderColor: colour(seriesColour(index)), backgroundColor: colour(seriesColour(index)),
    })),
  },
  options: {
    layout: { padding: { top: 16 } },
    interaction: { mode: "nearest", intersect: false },
    scales: { x: valueAxis(MASS_AXIS, { grace: "8%" }), y: valueAxis(axis, { grace: "8%" }) },
    plugins: { tooltip: { callbacks: { title: (/** @type {any[]} */ [item]) => item.raw.name } } },
  },
}));

/** @param {Trial[]} trials */
function frontier(trials) {
  /** @param {Trial} run */
  const plannersOf = (run) => run.label.split(" ")[0];
  const names = [...new Set(trials.map(plannersOf))];
  const lines = names.map((name) => trials.filter((run) => plannersOf(run) === name));
  return card("The virtual carbon tax's frontier", null,
    element("p", "soft", `Each point is a run at another tax, in ${currency} a tonne. ` +
      "Nobody pays it: it tells the planners what carbon is worth."),
    tradeOff(lines, `Profit (${currency})`, (run) => run.profit,
      (run) => number(run.virtual_carbon_tax_per_tonne)),
    element("div", "legend", names.map((name, index) => swatch(seriesColour(index), name))),
    table("taxes", trials, [
      ["Planner", plannersOf],
      [`Tax (${currency}/t)`, (run) => number(run.virtual_carbon_tax_per_tonne), "number"],
      ["Carbon", (run) => carbon(run.carbon_kg), "number"],
      ["Profit", (run) => money(run.profit, currency), "number"],
      ["Late jobs", (run) => number(run.late), "number"],
    ]));
}

/** @param {Element} parent @param {number} shown */
function drawLoad(parent, shown) {
  const from = Date.parse(study.start);
  const step = study.step_s * 1000;
  const sites = study.loads[shown].map((site) =>
    ({ ...site, signal: site.carbon_g_per_kwh, used: site.busy_cores }));
  const picture = {
    steps: { from, step, to: from + step * sites[0].used.length },
    signal: { name: "Carbon intensity", unit: "g/kWh", words: "clean to dirty", floor: 0 },
    loadUnit: "cores",
    sites,
  };
  const choices = element("div", "choices", runs.map((run, index) => element("button", {
    "aria-pressed": String(index === shown), "data-key": index, click: () => drawLoad(parent, index),
  }, run.label)));
  fill(parent, card("Load over carbon intensity", runs.length > 1 && choices,
    loadVerdict(picture), loadLegend(picture),
    loadCharts(picture).map((drawn, index) => element("div", "site",
      element("div", "tile", element("h3", "", sites[index].name),
        element("p", "note", `${number(sites[index].cores)} cores`)),
      drawn))));
}

const load = element("div");
document.body.append(element("main", "",
  heading(study.conclusion ? "What Sunward would have saved" : "Sunward simulation",
    `${moment(first.start)} to ${moment(first.end)}, ${new Date(first.end).getFullYear()}`,
    sources({ simulated: true }, ...runs)),
  study.conclusion && element("p", "card lead", study.conclusion),
  card("Comparison", null, comparison(), runs.length > 1 && element("div", "columns",
    bars(MASS_AXIS, (run) => run.carbon_kg / mass.size),
    first.energy_cost !== null && bars(`Electricity (${currency})`, (run) => run.energy_cost))),
  load,
  study.frontier ? frontier(study.frontier) : card("Carbon against waiting", null,
    tradeOff([runs], "Mean wait (h)", (run) => run.mean_wait_s / 3600, (run) => run.label)),
  study.assumptions && card("Assumed", null,
    element("ul", "", study.assumptions.map((text) => element("li", "", text))))));
drawLoad(load, study.conclusion ? runs.length - 1 : 0);
