// What a page is given: who looks, and the choices that its address holds.
import { get, queryString } from "./api.js";
import { element } from "./dom.js";
import { DAY_MS, HOUR_MS, stamp } from "./format.js";

/** @type {Role[]} */
const ROLES = ["viewer", "submitter", "operator", "admin"];

export class View {
  /** @param {Caller} caller @param {string} address the fragment, without its "#" */
  constructor(caller, address) {
    const [path, ...query] = address.split("?");
    this.caller = caller;
    this.path = path.startsWith("/") ? path : "/";
    this.query = Object.fromEntries(new URLSearchParams(query.join("?")));
    this.seesFleet = !caller.projects;
  }

  /** @param {Role} role */
  may(role) {
    return ROLES.indexOf(this.caller.role) >= ROLES.indexOf(role);
  }

  /** This page with other choices. @param {Query} changes */
  link(changes) {
    return `#${this.path}${queryString({ ...this.query, ...changes })}`;
  }

  /** Puts choices in the address without drawing the page anew. @param {Record<string, string>} changes */
  note(changes) {
    Object.assign(this.query, changes);
    history.replaceState(null, "", this.link({}));
  }

  /**
   * One of `options`, by default the first, and the links that choose another.
   * @template {{name: string}} Option
   * @param {string} key @param {Record<string, Option>} options
   * @returns {[Option, HTMLElement]}
   */
  choice(key, options) {
    const chosen = Object.hasOwn(options, this.query[key]) ? this.query[key] : Object.keys(options)[0];
    const links = Object.entries(options).map(([value, { name }]) => {
      const follow = () => link.setAttribute("href", this.link({ [key]: value, cursor: null }));
      /** @type {HTMLElement} */
      const link = element("a", {
        "data-key": `${key}=${value}`, "aria-current": String(value === chosen),
        focus: follow, pointerenter: follow,
      }, name);
      follow();
      return link;
    });
    return [options[chosen], element("div", { class: "choices", role: "group", "aria-label": key }, links)];
  }
}

/** Of the ledger, up to now. */
export const PERIODS = {
  "24h": { name: "24 hours", ms: DAY_MS, step: "1h" },
  "7d": { name: "7 days", ms: 7 * DAY_MS, step: "3h" },
  "30d": { name: "30 days", ms: 30 * DAY_MS, step: "1d" },
  "1y": { name: "Year", ms: 365 * DAY_MS, step: "7d" },
};

/** Around now. */
export const WINDOWS = {
  "1d": { name: "± 1 day", back: DAY_MS, ahead: DAY_MS },
  "6h": { name: "± 6 hours", back: 6 * HOUR_MS, ahead: 6 * HOUR_MS },
  "1w": { name: "Week", back: 5 * DAY_MS, ahead: 2 * DAY_MS },
};

/** In whole hours. @param {{back: number, ahead: number}} window */
export function boundsOf({ back, ahead }) {
  const hour = Math.floor(Date.now() / HOUR_MS) * HOUR_MS;
  return { from: stamp(hour - back), to: stamp(hour + HOUR_MS + ahead) };
}

/**
 * @param {"carbon" | "profit"} route @param {{ms: number, step: string}} period @param {string} group_by
 * @returns {Promise<Ledger>}
 */
export const readLedger = (route, { ms, step }, group_by) =>
  get(`dashboard/${route}`, { from: boundsOf({ back: ms - HOUR_MS, ahead: 0 }).from, step, group_by });

/**
 * A ledger's steps, and a way to sum its rows into them. A step without a row stays null.
 * @param {Ledger} ledger
 */
export function stepsOf(ledger) {
  const step = ledger.step_s * 1000;
  const monday = 4 * DAY_MS;
  const from = Math.floor((Date.parse(ledger.from) - monday) / step) * step + monday;
  const count = Math.ceil((Date.parse(ledger.to) - from) / step);
  /** @param {(row: LedgerRow) => number} valueOf */
  function values(valueOf) {
    /** @type {(number | null)[]} */
    const sums = Array(count).fill(null);
    for (const row of ledger.series) {
      const index = Math.floor((Date.parse(row.start) - from) / step);
      sums[index] = (sums[index] ?? 0) + valueOf(row);
    }
    return sums;
  }
  const hours = step / HOUR_MS;
  const each = { 1: "hour", 24: "day", 168: "week" }[hours] ?? `${hours} hours`;
  return { steps: { from, to: from + count * step, step }, values, each };
}
