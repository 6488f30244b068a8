// Figures and times for people, in the browser's locale and time zone.

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
export const UNKNOWN = "–";

/** @typedef {{name: string, size: number}} Unit */

/** @param {Record<string, number>} sizes @returns {Unit[]} */
const ladder = (sizes) => Object.entries(sizes).map(([name, size]) => ({ name, size }));

export const WATTS = ladder({ W: 1, kW: 1e3, MW: 1e6 });
const KILOWATT_HOURS = ladder({ mWh: 1e-6, Wh: 1e-3, kWh: 1, MWh: 1e3, GWh: 1e6 });
export const KILOGRAMS = ladder({ mg: 1e-6, g: 1e-3, kg: 1, t: 1e3 });
const SECONDS = ladder({ s: 1, min: 60, h: 3600, days: 86400 });

const threeDigits = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const date = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** @param {number | null | undefined} value */
export function number(value) {
  if (typeof value !== "number" || !Number.isFinite(value)) {
    return UNKNOWN;
  }
  return (Math.abs(value) < 1000 ? threeDigits : whole).format(value + 0);
}

/** The unit that suits a value. @param {Unit[]} units @param {number} value */
export const unitFor = (units, value) =>
  units.findLast(({ size }) => size <= (Math.abs(value) || 1)) ?? units[0];

/** @param {Unit[]} units @returns {(value: number | null | undefined) => string} */
const inUnits = (units) => (value) => {
  if (typeof value !== "number") {
    return UNKNOWN;
  }
  const unit = unitFor(units, value);
  return `${number(value / unit.size)}\u00a0${unit.name}`;
};

export const power = inUnits(WATTS);
export const energy = inUnits(KILOWATT_HOURS);
export const carbon = inUnits(KILOGRAMS);
export const duration = inUnits(SECONDS);

const cents = new Intl.NumberFormat(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2 });

/** Amounts under a tenth keep their digits. @param {number | null} value @param {string} [currency] */
export function money(value, currency) {
  if (value === null) {
    return UNKNOWN;
  }
  const size = Math.abs(value);
  const digits = size >= 0.1 && size < 1000 ? cents.format(value) : number(value);
  return currency ? `${digits}\u00a0${currency}` : digits;
}

/** @param {number} ratio @param {number} [decimals] */
export const percent = (ratio, decimals = 1) =>
  Number.isFinite(ratio) ? `${number(Number((ratio * 100).toFixed(decimals)))}%` : UNKNOWN;

/** For a column: the same decimals for all amounts. @param {number} largest */
export function moneyUpTo(largest) {
  const digits = largest >= 10_000 ? 0 : Math.min(Math.max(2 - Math.floor(Math.log10(largest || 1)), 2), 8);
  return new Intl.NumberFormat(undefined,
    { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" }).format;
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} ms */
export const timeOfDay = (ms) => clock.format(ms);

/** @param {number} ms */
export const day = (ms) => date.format(ms);

/** @param {string | number | null} time */
export function moment(time) {
  const ms = new Date(time ?? NaN).getTime();
  return Number.isNaN(ms) ? UNKNOWN : `${day(ms)},\u00a0${timeOfDay(ms)}`;
}

/** For the API. @param {number} ms */
export const stamp = (ms) => new Date(ms).toISOString().replace(/\.\d+/, "");

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const TIME_ZONE = clock.resolvedOptions().timeZone;
