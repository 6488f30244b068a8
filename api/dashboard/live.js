// Parts of a page that load themselves, keep themselves current, and act.
import { element, fill } from "./dom.js";

const LEAST_GAP_MS = 2000;
const TOAST_MS = 8000;
const REDRAW_MS = 60_000; // even without news, since "now" moves on

/** @type {WeakMap<Element, () => Promise<void>>} */
const updaters = new WeakMap();

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows that it loads, then what `draw` makes of the data. After a failure the last drawing stays,
 * under the cause.
 * @template Data
 * @param {() => Promise<Data>} load @param {(data: Data) => Child} draw
 */
export function panel(load, draw) {
  const trouble = element("div", { class: "trouble row spread", role: "alert", hidden: true });
  const content = element("div", "stack content",
    element("div", { class: "loading", role: "status" }, "Loading…"));
  const node = element("div", { class: "panel", "aria-busy": "true" }, trouble, content);
  let shown = "";
  let shownAt = 0;
  let isLoading = false;
  let isOutdated = false;

  async function redraw() {
    const data = await load();
    const text = JSON.stringify(data, (key, value) => (key === "time" ? undefined : value));
    if (text !== shown || Date.now() - shownAt > REDRAW_MS) {
      fill(content, draw(data));
      [shown, shownAt] = [text, Date.now()];
    }
  }

  /** @param {unknown} error */
  function complain(error) {
    const message = `${messageOf(error)}${shown && " What is below may be out of date."}`;
    if (trouble.firstChild?.textContent !== message) {
      fill(trouble, element("span", "", message),
        element("button", { class: "small", "data-key": "retry", click: update }, "Try again"));
    }
    content.querySelector(".loading")?.remove();
  }

  async function update() {
    isOutdated = true;
    while (isOutdated && !isLoading) {
      [isOutdated, isLoading] = [false, true];
      trouble.hidden = await redraw().then(() => true, (error) => (complain(error), false));
      node.ariaBusy = "false";
      isLoading = false;
    }
  }

  updaters.set(node, update);
  update();
  return node;
}

/** @param {Element} node a panel */
export const reload = (node) => updaters.get(node)?.();

export const refresh = () => Promise.all([...document.querySelectorAll(".panel")].map(reload));

let isDue = false;
let refreshedAt = 0;

/** However fast events come, the page asks again only so often. */
export function refreshSoon() {
  if (!isDue) {
    isDue = true;
    setTimeout(() => {
      [isDue, refreshedAt] = [false, Date.now()];
      refresh();
    }, Math.max(refreshedAt + LEAST_GAP_MS - Date.now(), 0));
  }
}

export const toasts = element("div", { class: "toasts", role: "status" });

/** @param {string} message @param {string} [tone] */
export function toast(message, tone = "") {
  const node = element("p", `card ${tone}`, message);
  fill(toasts, node);
  setTimeout(() => node.remove(), TOAST_MS);
}

/**
 * A button that changes something, and says how that went.
 * @param {{label: string, of: string, done: string, question?: string, look?: string}} words
 * @param {() => Promise<unknown>} act
 */
export function action({ label, of, done, question, look = "small" }, act) {
  const button = element("button", {
    type: "button", class: look, "aria-label": `${label} ${of}`, "data-key": `${look} ${of}`,
    async click() {
      if (button.ariaDisabled || (question && !confirm(question))) {
        return;
      }
      button.ariaDisabled = "true";
      await act().then(() => toast(done), (error) => toast(messageOf(error), "bad"));
      button.ariaDisabled = null;
      refresh();
    },
  }, label);
  return button;
}
