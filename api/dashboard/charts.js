// Chart.js in the page's colours, with units on the axes and a way in for the keyboard.
import { element } from "./dom.js";
import { DAY_MS, HOUR_MS, TIME_ZONE, day, moment, number, timeOfDay } from "./format.js";
import { swatch } from "./parts.js";

/** @typedef {import("chart.js").Chart} Drawn */
/** @typedef {{from: number, to: number, step: number}} Steps in milliseconds */

const COLOUR_COUNT = 7;
const TICK_WIDTH_PX = 70;
const TICK_HOURS = [1, 2, 3, 6, 12, 24, 48, 96, 168, 336, 720, 1440, 2160];

/** @type {Map<string, string>} */
const colours = new Map();

/** @param {string} variable @param {number} [opacity] */
export function colour(variable, opacity = 1) {
  if (!colours.has(variable)) {
    const probe = document.body.appendChild(element("i", { style: { color: `var(${variable})` } }));
    colours.set(variable, getComputedStyle(probe).color);
    probe.remove();
  }
  return `${colours.get(variable)}`.replace("rgb(", "rgba(").replace(")", `, ${opacity})`);
}

/** @param {number} index */
export const seriesColour = (index) => `--series-${index % COLOUR_COUNT}`;

/** Draws while it is in the page, so replacing it frees its chart. */
class ChartElement extends HTMLElement {
  /** @type {() => any} */
  configure = () => ({});
  canvas = element("canvas", { role: "img", tabindex: 0 });
  spoken = element("span", { class: "unseen", "aria-live": "polite" });
  /** @type {Drawn | undefined} */
  drawn;
  position = -1;

  connectedCallback() {
    Chart.defaults.color = colour("--soft");
    Chart.defaults.borderColor = colour("--line");
    Chart.defaults.font.family = "system-ui, sans-serif";
    Chart.defaults.font.size = 11;
    const { options, ...rest } = this.configure();
    this.replaceChildren(this.canvas, this.spoken);
    this.canvas.onkeydown = (event) => this.walk(event);
    this.drawn = new Chart(this.canvas, {
      ...rest,
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        ...options,
        plugins: { legend: { display: false }, ...options.plugins },
      },
    });
  }

  disconnectedCallback() {
    this.drawn?.destroy();
  }

  /** The arrow keys move the tooltip. @param {KeyboardEvent} event */
  walk(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const chart = /** @type {any} */ (this.drawn);
    if (move) {
      event.preventDefault();
      /** @type {{data: unknown[]}[]} */
      const datasets = chart.data.datasets;
      const count = datasets[0].data.length;
      const index = (this.position = (Math.max(this.position, -move) + move + count) % count);
      const points = datasets.flatMap(({ data }, datasetIndex) =>
        index < data.length ? [{ datasetIndex, index }] : []);
      chart.tooltip.setActiveElements(points, { x: 0, y: 0 });
      chart.update();
      const lines = chart.tooltip.body?.flatMap((/** @type {any} */ item) => item.lines);
      this.spoken.textContent = [chart.tooltip.title, lines].flat().join(". ");
    }
  }
}
customElements.define("sunward-chart", ChartElement);

/** Call it when the theme has changed. */
export function repaintCharts() {
  colours.clear();
  document.querySelectorAll("sunward-chart").forEach((node) =>
    node.parentNode?.insertBefore(node, node.nextSibling));
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaintCharts);

/** @param {string} label what it shows @param {() => any} configure */
export function chart(label, configure) {
  const node = new ChartElement();
  node.configure = configure;
  node.canvas.ariaLabel = label;
  return node;
}

/** Round local times. @param {number} from @param {number} to @param {number} most */
export function timeTicks(from, to, most) {
  const hours = TICK_HOURS.find((size) => (to - from) / (size * HOUR_MS) <= most) ??
    Math.ceil((to - from) / DAY_MS / most) * 24;
  const ticks = [];
  const time = new Date(from);
  for (let hour = 0; ; hour += hours) {
    const value = new Date(time.getFullYear(), time.getMonth(), time.getDate(), hour).getTime();
    if (!(value <= to)) {
      return ticks;
    }
    if (value >= from) {
      ticks.push({ value, label: hour % 24 ? timeOfDay(value) : day(value) });
    }
  }
}

/** @param {Steps} steps @param {boolean} [titled] */
export const timeAxis = ({ from, to }, titled = true) => ({
  type: "linear",
  min: from,
  max: to,
  offset: false,
  stacked: true,
  grid: { display: false, offset: false },
  title: { display: titled, text: `Time (${TIME_ZONE})` },
  afterBuildTicks: (/** @type {any} */ axis) => {
    axis.ticks = timeTicks(from, to, Math.max(axis.chart.width / TICK_WIDTH_PX - 1, 2));
  },
  ticks: {
    maxRotation: 0,
    callback: (/** @type {number} */ ms) => (new Date(ms).getHours() ? timeOfDay(ms) : day(ms)),
  },
});

/** @param {string} unit @param {object} [more] */
export const valueAxis = (unit, more) => ({
  type: "linear",
  title: { display: true, text: unit },
  grid: { drawBorder: false, drawTicks: false },
  ticks: { maxTicksLimit: 5, padding: 6, maxRotation: 0 },
  ...more,
});

/** Each dataset has a `unit`. @param {Steps} steps */
export const timeTooltip = ({ step }) => ({
  filter: (/** @type {any} */ item) => item.parsed.y !== 0 || item.dataset.type === "line",
  callbacks: {
    title: (/** @type {any[]} */ [item]) =>
      item ? `${moment(item.parsed.x - step / 2)} to ${moment(item.parsed.x + step / 2)}` : "",
    label: (/** @type {any} */ { dataset, parsed }) =>
      ` ${dataset.label}: ${number(parsed.y)} ${dataset.unit}`,
  },
});

/** A point in the middle of each step. @param {Steps} steps @param {(number | null)[]} values */
export const pointsOf = ({ from, step }, values) =>
  values.map((y, index) => ({ x: from + (index + 0.5) * step, y }));

/**
 * Stacked bars over time, with any line drawn over them.
 * @param {string} label @param {string} unit @param {Steps} steps
 * @param {{name: string, values: (number | null)[], colour: string, isLine?: boolean}[]} series
 */
export const barsOverTime = (label, unit, steps, series) => [
  chart(`${label}, in ${unit}`, () => ({
    type: "bar",
    data: {
      datasets: series.map((one) => ({
        type: one.isLine ? "line" : "bar",
        label: one.name,
        unit,
        data: pointsOf(steps, one.values),
        backgroundColor: colour(one.colour),
        borderColor: colour(one.colour),
        borderWidth: one.isLine ? 2 : 0,
        pointRadius: one.values.filter((value) => value !== null).length === 1 ? 3 : 0,
        categoryPercentage: 0.9,
        order: one.isLine ? 0 : 1,
      })),
    },
    options: {
      scales: { x: timeAxis(steps), y: valueAxis(unit, { stacked: true, beginAtZero: true }) },
      plugins: { tooltip: timeTooltip(steps) },
    },
  })),
  element("div", "legend", series.map((one) => swatch(one.colour, one.name))),
];
