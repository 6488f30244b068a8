// The scheduler's decision in words: why here, why then, and why that frequency.
import { element } from "./dom.js";
import { carbon, duration, energy, moment, money, percent } from "./format.js";
import { badge, table } from "./parts.js";

/** @typedef {Explanation & {chosen: Slot}} Decision */

const NOTICED_WAIT_S = 120;

/** The controller writes times in UTC. @param {string} text */
export const inLocalTime = (text) => text.replace(/\d{4}-\d\d-\d\dT[\d:]{8}Z/g, (time) => moment(time));

/** @param {Slot} slot */
const seconds = (slot) => (Date.parse(slot.end) - Date.parse(slot.start)) / 1000;

/** @param {number} ours @param {number} theirs @param {string} noun */
function compared(ours, theirs, noun) {
  const change = (ours - theirs) / Math.abs(theirs);
  return Math.abs(change) >= 0.005 && theirs !== 0
    ? `${percent(Math.abs(change), 0)} ${change < 0 ? "less" : "more"} ${noun}`
    : `about the same ${noun}`;
}

/** @param {Decision} decision */
const whyHere = ({ ruled_out }) => ruled_out.length === 0
  ? element("p", "", "No other site was weighed.")
  : ruled_out.map(({ site, detail }) => element("p", "", element("b", "", `Not ${site}. `), inLocalTime(detail)));

/** The last decision is often made just before the start, so it knows nothing of the wait until then. @param {Decision} decision @param {Job} job */
function whyItWaited({ chosen }, { submitted, deadline, figures }) {
  const waited_s = (Date.parse(chosen.start) - Date.parse(submitted)) / 1000;
  if (waited_s < NOTICED_WAIT_S) {
    return null;
  }
  return `It waited ${duration(waited_s)} from its submission, until ${deadline
    ? "this was the best time with room before its deadline" : "its turn came"}. ` +
    (figures ? `It has emitted ${compared(figures.carbon_kg, figures.carbon_kg + figures.carbon_saved_kg, "carbon")} ` +
      "than if it had started at once." : "");
}

/** @param {Decision} decision @param {Job} [job] */
function whyThen(decision, job) {
  const { chosen, run_now } = decision;
  const wait_s = run_now ? (Date.parse(chosen.start) - Date.parse(run_now.start)) / 1000 : 0;
  return run_now && wait_s > 0
    ? `It waits ${duration(wait_s)}, for ${compared(chosen.carbon_kg, run_now.carbon_kg, "carbon")} and ` +
      `${compared(chosen.cost, run_now.cost, "cost")} than at the first chance, at ${run_now.site}.`
    : (job && whyItWaited(decision, job)) ??
        (run_now ? "It starts as soon as there is room." : "A replan of many jobs chose this time.");
}

/** @param {Decision} decision */
function whyThatFrequency({ chosen, run_now }) {
  if (!run_now || chosen.model !== run_now.model) {
    return `It runs on ${chosen.model} hosts, and takes ${duration(seconds(chosen))} at that speed.`;
  }
  return chosen.frequency_ghz < run_now.frequency_ghz
    ? `It has time to spare, and slower cores draw less. It takes ${duration(seconds(chosen))} in place of ` +
      `${duration(seconds(run_now))} at ${run_now.frequency_ghz} GHz, with ` +
      `${compared(chosen.energy_kwh, run_now.energy_kwh, "energy")}.`
    : "It runs at full speed. A job is slowed only if it has time to spare, its hosts can do it, and that pays.";
}

/** @param {Decision} decision */
function options({ chosen, run_now, alternatives, currency }) {
  const rows = [
    { ...chosen, name: "Chosen" },
    ...(run_now && (run_now.start !== chosen.start || run_now.carbon_kg !== chosen.carbon_kg) ? [{ ...run_now, name: "At once" }] : []),
    ...alternatives.map((slot) => ({ ...slot, name: "Elsewhere" })),
  ];
  return table("options", rows, [
    ["Estimates", (slot) => [slot.name, " ", slot.late && badge("late")]],
    ["Site", (slot) => slot.site],
    ["Start", (slot) => moment(slot.start)],
    ["Speed", (slot) => `${slot.frequency_ghz} GHz`, "number"],
    ["Energy", (slot) => energy(slot.energy_kwh), "number"],
    ["Carbon", (slot) => carbon(slot.carbon_kg), "number"],
    ["Cost", (slot) => money(slot.cost, currency), "number"],
  ]);
}

/** @param {Explanation} explanation @param {Job} [job] absent for a quote */
export function explained(explanation, job) {
  const summary = element("p", "lead", inLocalTime(explanation.summary));
  const { chosen } = explanation;
  if (!chosen) {
    return [summary, explanation.ruled_out.length > 0 && whyHere(/** @type {Decision} */ (explanation))];
  }
  const decision = { ...explanation, chosen };
  /** @param {string} question @param {string} answer @param {Child} reasons */
  const why = (question, answer, reasons) =>
    element("div", "why", element("h3", "soft", question), element("p", "answer", answer), element("div", "", reasons));
  return [
    summary,
    element("div", "whys",
      why("Why here", chosen.site, whyHere(decision)),
      why("Why then", moment(chosen.start), whyThen(decision, job)),
      why("Why that frequency", `${chosen.frequency_ghz} GHz`, whyThatFrequency(decision))),
    options(decision),
  ];
}
