// A site's signal over time, with its jobs' load drawn over it.
import { chart, colour, pointsOf, timeAxis, timeTooltip, valueAxis } from "./charts.js";
import { element } from "./dom.js";
import { number, percent, sum } from "./format.js";
import { swatch } from "./parts.js";

/** @typedef {import("./charts.js").Drawn} Drawn */
/** @typedef {{name: string, cores: number, signal: (number | null)[], used: number[], planned?: number[]}} SiteLoad */
/**
 * @typedef {object} Picture
 * @property {import("./charts.js").Steps} steps
 * @property {SiteLoad[]} sites
 * @property {{name: string, unit: string, words: string, floor?: number}} signal
 * @property {string} loadUnit
 * @property {number} [now] later values are forecasts
 */

const AXIS_WIDTH_PX = 58;

/** One scale for all sites, so that they compare at a glance. @param {Picture} picture */
function scalesOf({ sites, signal }) {
  const values = sites.flatMap((site) => site.signal).filter((value) => value !== null);
  const loads = sites.flatMap(({ used, planned }) => used.map((w, i) => w + (planned?.[i] ?? 0)));
  const greatest = (/** @type {number[]} */ list) => list.reduce((a, b) => Math.max(a, b), -Infinity);
  const least = -greatest(values.map((value) => -value));
  return {
    low: Math.min(least, signal.floor ?? least),
    high: greatest(values),
    load: Math.max(greatest(loads), 0) || 1,
  };
}

/** From green at 0 to red at 1. @param {number} ratio @param {number} opacity */
function shade(ratio, opacity) {
  const [from, to] = (ratio < 0.5 ? ["--clean", "--middling"] : ["--middling", "--dirty"])
    .map((name) => colour(name).match(/\d+/g)?.slice(0, 3).map(Number) ?? []);
  const part = ratio < 0.5 ? 2 * ratio : 2 * ratio - 1;
  return `rgba(${from.map((start, i) => start + (to[i] - start) * part)}, ${opacity})`;
}

/** Gives each step the colour of its value. @param {number[]} ratios @param {number} opacity */
function shades(ratios, opacity) {
  /** @type {{width: number, gradient: CanvasGradient} | undefined} */
  let made;
  return (/** @type {{chart: Drawn}} */ { chart: { ctx, chartArea } }) => {
    if (chartArea && made?.width !== chartArea.width) {
      const gradient = ctx.createLinearGradient(chartArea.left, 0, chartArea.right, 0);
      ratios.forEach((ratio, i) => gradient.addColorStop((i + 0.5) / ratios.length, shade(ratio, opacity)));
      made = { width: chartArea.width, gradient };
    }
    return made?.gradient;
  };
}

/** @param {number} now */
const nowLine = (now) => ({
  id: "now",
  afterDatasetsDraw(/** @type {Drawn} */ { ctx, scales, chartArea }) {
    const x = Math.round(scales.x.getPixelForValue(now));
    ctx.save();
    ctx.fillStyle = colour("--ink");
    ctx.fillRect(x, chartArea.top, 1, chartArea.height);
    ctx.font = "600 11px system-ui, sans-serif";
    ctx.textAlign = "center";
    ctx.fillText("now", x, chartArea.top - 5);
    ctx.restore();
  },
});

/** @param {Picture} picture @param {SiteLoad} site @param {ReturnType<scalesOf>} scales */
function datasetsOf({ steps, signal, loadUnit, now = Infinity }, site, { low, high }) {
  const bars = { type: "bar", yAxisID: "load", unit: loadUnit, categoryPercentage: 0.86, order: 1 };
  const ratios = site.signal.map((value) => (high > low ? ((value ?? low) - low) / (high - low) : 0.5));
  const line = {
    type: "line",
    label: signal.name,
    unit: signal.unit,
    data: pointsOf(steps, site.signal),
    pointRadius: 0,
    borderWidth: 2.5,
    cubicInterpolationMode: "monotone",
    fill: "start",
    borderColor: shades(ratios, 1),
    backgroundColor: shades(ratios, 0.22),
    segment: { borderDash: (/** @type {any} */ at) => (at.p0.parsed.x > now ? [5, 4] : undefined) },
  };
  const used = {
    ...bars, label: "Jobs run", data: pointsOf(steps, site.used),
    backgroundColor: colour("--accent", 0.85),
  };
  const planned = site.planned && {
    ...bars, label: "Jobs planned", data: pointsOf(steps, site.planned),
    backgroundColor: colour("--accent", 0.3), borderColor: colour("--accent"), borderWidth: { top: 1.5 },
  };
  return planned ? [line, used, planned] : [line, used];
}

/** A chart for each site. @param {Picture} picture */
export function loadCharts(picture) {
  const { steps, signal, sites, now } = picture;
  const scales = scalesOf(picture);
  const afterFit = (/** @type {any} */ axis) => (axis.width = AXIS_WIDTH_PX);
  return sites.map((site, index) =>
    chart(`${signal.name} and jobs' load at ${site.name}`, () => ({
      type: "bar",
      data: { datasets: datasetsOf(picture, site, scales) },
      plugins: now ? [nowLine(now)] : [],
      options: {
        layout: { padding: { top: now ? 16 : 4 } },
        plugins: { tooltip: timeTooltip(steps), filler: { drawTime: "beforeDatasetsDraw" } },
        scales: {
          x: timeAxis(steps, index === sites.length - 1),
          y: valueAxis(signal.unit, { suggestedMin: scales.low, suggestedMax: scales.high, afterFit }),
          load: valueAxis(picture.loadUnit, {
            position: "right", stacked: true, min: 0, suggestedMax: scales.load, afterFit,
            grid: { display: false, drawBorder: false },
            title: { display: true, text: `Jobs (${picture.loadUnit})`, color: colour("--accent") },
          }),
        },
      },
    })));
}

/** @param {Picture} picture */
export const loadLegend = ({ signal, now }) =>
  element("div", "legend",
    swatch("scale", `${signal.name}, ${signal.words}`),
    now !== undefined && swatch("forecast", "Forecast"),
    swatch("--accent", "Jobs run"),
    now !== undefined && swatch("planned", "Jobs planned"));

/** The signal that the load met, beside its mean over all cores and hours. @param {Picture} picture */
export function loadVerdict({ sites, signal, now }) {
  const cells = sites.flatMap((site) => site.signal.flatMap((value, i) => value === null ? [] :
    [{ value, cores: site.cores, load: site.used[i] + (site.planned?.[i] ?? 0) }]));
  /** @param {"cores" | "load"} weight */
  const mean = (weight) =>
    sum(cells.map((cell) => cell.value * cell[weight])) / sum(cells.map((cell) => cell[weight]));
  const [met, usual] = [mean("load"), mean("cores")];
  if (Number.isNaN(met)) {
    return element("p", "lead soft", "No job ran or is planned in this period.");
  }
  const change = met / usual - 1;
  const compares = signal.floor === 0 && usual > 0 && Math.abs(change) >= 0.005;
  return element("p", "lead",
    now ? "Jobs run at " : "Jobs ran at ", element("b", "", `${number(met)} ${signal.unit}`),
    compares
      ? [", ", element("b", change < 0 ? "good" : "warn",
        `${percent(Math.abs(change), 0)} ${change < 0 ? "below" : "above"}`), " the fleet's average of "]
      : ", and the fleet's average is ",
    `${number(usual)} ${signal.unit}.`);
}
