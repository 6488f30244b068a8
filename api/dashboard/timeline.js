// Jobs as bars, in a band for each site.
import { timeTicks } from "./charts.js";
import { element } from "./dom.js";
import { TIME_ZONE, counted, moment } from "./format.js";
import { card, empty, swatch } from "./parts.js";

const LEAST_WIDTH = 0.003; // of the period, so that short jobs show
const LANE_PX = 20;
const BAND_PX = 150;

/** @param {number} ratio */
const share = (ratio) => `${ratio * 100}%`;

/** Each run goes in the first lane that is free. @param {Run[]} runs @param {(time: string) => number} place */
function band(runs, place) {
  /** @type {number[]} */
  const ends = [];
  const bars = runs.map((run) => {
    const left = Math.min(place(run.start), 1 - LEAST_WIDTH);
    const right = Math.max(place(run.end), left + LEAST_WIDTH);
    const free = ends.findIndex((end) => end <= left);
    const lane = free < 0 ? ends.length : free;
    ends[lane] = right;
    return { run, left, right, lane };
  });
  const lane_px = Math.min(LANE_PX, BAND_PX / ends.length);
  return element("div", { class: "band", style: { height: `${Math.max(ends.length * lane_px, LANE_PX)}px` } },
    bars.map(({ run, left, right, lane }) => {
      const name = run.name ?? `Job ${run.job}`;
      const title = `${name}: ${run.state}${run.late ? ", late" : ""}, ${moment(run.start)} to ${moment(run.end)}`;
      return element("a", {
        href: `#/jobs/${run.job}`, title, "aria-label": title, tabindex: -1,
        class: `run ${run.state} ${run.late ? "late" : ""}`,
        style: {
          left: share(left), width: share(right - left),
          top: `${lane * lane_px}px`, height: `${Math.max(lane_px * 0.85, 1)}px`,
        },
      }, lane_px > 15 && element("span", "", name));
    }));
}

/** @param {[Timeline, Sites]} data */
export function timeline([{ runs, truncated, ...period }, { sites, time }]) {
  if (runs.length === 0) {
    return card("Timeline", null, empty("No job ran or is planned in this period."));
  }
  const [from, to] = [Date.parse(period.from), Date.parse(period.to)];
  /** @param {string | number} at */
  const place = (at) => Math.min(Math.max((new Date(at).getTime() - from) / (to - from), 0), 1);
  const names = new Set([...sites.map((site) => site.name), ...runs.map((run) => run.site)]);
  const legend = element("div", "legend", swatch("--series-6", "Ended"), swatch("--accent", "Running"),
    swatch("planned", "Planned"), swatch("--bad", "Failed or late"));
  return card("Timeline", legend,
    element("div", { class: "timeline", style: { "--now": share(place(time)) } },
      element("span"), element("div", "ticks", element("b", { style: { left: "var(--now)" } }, "now")),
      [...names].map((name) => [
        element("h3", "", name), band(runs.filter((run) => run.site === name), place)]),
      element("span"),
      element("div", "ticks soft", timeTicks(from, to, innerWidth < 700 ? 5 : 10).map(({ value, label }) =>
        element("span", { style: { left: share(place(value)) } }, label)))),
    element("p", "note", `Time (${TIME_ZONE}).`,
      truncated && ` Only the ${counted(runs.length, "run")} nearest to now are drawn.`));
}
