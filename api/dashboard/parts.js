// The pieces that pages are made of.
import { element } from "./dom.js";

/** @type {Record<Source, [string, string]>} */
const SOURCES = {
  measured: ["good", "Power from a meter, a BMC or RAPL"],
  modelled: ["accent", "Power from a real host's power curve"],
  simulated: ["warn", "From simulated hosts"],
  synthetic: ["warn", "Priced with made-up carbon intensity or prices"],
  estimated: ["soft", "Priced with a signal that had no data for the time"],
};

/** @type {Record<string, string>} */
const TONES = {
  running: "accent", succeeded: "good", up: "good", failed: "bad", down: "bad", missing: "bad",
  late: "bad", pending: "warn", suspended: "warn", drained: "warn", paused: "warn",
};

/** @param {string} state */
export const badge = (state) =>
  element("span", `badge ${TONES[state] ?? "soft"}`, state.replaceAll("_", " "));

/** Says where any part of these figures comes from. @param {...(Sources | null | undefined)} figures */
export const sources = (...figures) =>
  element("span", "badges", Object.entries(SOURCES).map(([name, [tone, title]]) =>
    figures.some((labels) => labels?.[/** @type {Source} */ (name)]) &&
    element("span", { class: `badge ${tone}`, title }, name)));

/** @param {Child} title @param {Child} subtitle @param {...Child} controls */
export const heading = (title, subtitle, ...controls) =>
  element("div", "row spread",
    element("div", "", element("h1", "", title), element("p", "soft", subtitle)),
    element("div", "row", controls));

/** @param {string} title @param {Child} aside @param {...Child} content */
export const card = (title, aside, ...content) =>
  element("section", { class: "card stack", "aria-label": title },
    element("div", "row spread", element("h2", "", title), aside), content);

/** A large number with its unit set small. @param {string} text @param {string} [tone] */
export function figure(text, tone = "") {
  const [value, ...unit] = text.split("\u00a0");
  return element("p", `figure ${tone}`, value, " ", element("small", "", unit.join(" ")));
}

/** @param {string} label @param {string} value @param {Child} note @param {string} [tone] */
export const tile = (label, value, note, tone) =>
  element("div", "card tile",
    element("p", "soft", label), figure(value, tone), element("p", "note", note));

/** @param {...Child} message */
export const empty = (...message) => element("p", "empty", message);

/** @param {string} look a colour's variable, or a class @param {string} label */
export function swatch(look, label) {
  const attributes = look.startsWith("--")
    ? { class: "swatch", style: { "--swatch": `var(${look})` } }
    : `swatch ${look}`;
  return element("span", "", element("span", attributes), label);
}

/**
 * @template Row
 * @param {string} label
 * @param {Row[]} rows
 * @param {([string, (row: Row) => Child, ("number" | "prose")?] | false)[]} columns
 */
export function table(label, rows, columns) {
  const shown = columns.filter((column) => column !== false);
  return element("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": `Table of ${label}` },
    element("table", "",
      element("thead", "", element("tr", "", shown.map(([title, , kind]) =>
        element("th", { scope: "col", class: kind }, title)))),
      element("tbody", "", rows.map((row) => element("tr", "", shown.map(([, cell, kind]) =>
        element("td", kind, cell(row))))))));
}
