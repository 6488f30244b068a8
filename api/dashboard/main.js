// Sign-in, the frame around the pages, and which page an address shows.
import { follow, forgetToken, get, keepToken, token } from "./api.js";
import { repaintCharts } from "./charts.js";
import { element, fill } from "./dom.js";
import { jobPage } from "./job.js";
import { jobsPage } from "./jobs.js";
import { messageOf, refresh, refreshSoon, toasts } from "./live.js";
import { overviewPage } from "./overview.js";
import { empty, heading } from "./parts.js";
import { profitPage } from "./profit.js";
import { sitesPage } from "./sites.js";
import { submitPage } from "./submit.js";
import { View } from "./view.js";
import { vmsPage } from "./vms.js";

const THEME_KEY = "sunward.theme";
const REFRESH_MS = 15_000; // the ledger and the signals move without any event
const RETRY_MS = 3000;

/** @type {{path: RegExp, tab?: string, name: string, draw: (view: View) => Child, ofFleet?: boolean}[]} */
const PAGES = [
  { path: /^\/$/, tab: "/", name: "Overview", draw: overviewPage, ofFleet: true },
  { path: /^\/sites$/, tab: "/sites", name: "Sites", draw: sitesPage },
  { path: /^\/jobs$/, tab: "/jobs", name: "Jobs", draw: jobsPage },
  { path: /^\/jobs\/new$/, name: "Jobs", draw: submitPage },
  { path: /^\/jobs\/\d+$/, name: "Jobs", draw: jobPage },
  { path: /^\/vms$/, tab: "/vms", name: "VMs", draw: vmsPage, ofFleet: true },
  { path: /^\/profit$/, tab: "/profit", name: "Profit", draw: profitPage, ofFleet: true },
];

const main = element("main", { tabindex: -1 });
const tabs = element("nav", { "aria-label": "Pages" });
const pulse = element("span", { class: "pulse", role: "status" });
const brand = () => element("span", "brand", element("img", { src: "assets/icon.svg", alt: "" }), "Sunward");

/** @type {Caller | null} */
let caller = null;
let shownPath = "";
let following = new AbortController();
let retry = 0;

function switchTheme() {
  const root = document.documentElement;
  const systems = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || systems) === "dark" ? "light" : "dark";
  root.dataset.theme = next === systems ? "" : next;
  localStorage.setItem(THEME_KEY, root.dataset.theme);
  repaintCharts();
}

/** A hidden tab asks nothing, and frees its connection. */
function listen() {
  following.abort();
  following = new AbortController();
  if (caller && !document.hidden) {
    follow(following.signal, refreshSoon, (isLive) => {
      pulse.className = `pulse ${isLive ? "good" : "warn"}`;
      pulse.textContent = isLive ? "Live" : "Reconnecting";
    });
  }
}

/** @param {Caller} holder */
function showPage(holder) {
  const view = new View(holder, location.hash.slice(1));
  if (view.path === "/" && !view.seesFleet) {
    location.replace("#/jobs");
    return;
  }
  const open = PAGES.filter(({ ofFleet }) => view.seesFleet || !ofFleet);
  const page = open.find(({ path }) => path.test(view.path));
  document.title = `${page?.name ?? "Not found"} · Sunward`;
  fill(tabs, open.map(({ tab, name }) =>
    tab && element("a", { href: `#${tab}`, "aria-current": name === page?.name && "page" }, name)));
  fill(main, page?.draw(view) ??
    [heading("Not found", ""), empty("There is no such page, or this token may not see it.")]);
  if (shownPath && shownPath !== view.path) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  shownPath = view.path;
}

/** @param {Caller} holder */
function showFrame(holder) {
  fill(document.body,
    element("button", { class: "skip", click: () => main.focus() }, "Skip to the content"),
    element("header", "", element("div", "bar", brand(), tabs,
      element("div", "row account", pulse,
        element("span", { class: "soft who", title: holder.name }, holder.role),
        element("button", { class: "small", click: switchTheme }, "Theme"),
        element("button", { class: "small", click: () => signOut("") }, "Sign out")))),
    main, toasts);
}

/** @param {string} reason */
function signOut(reason) {
  forgetToken();
  caller = null;
  listen();
  const secret = element("input", {
    type: "password", required: true, autocomplete: "current-password", pattern: "\\s*[!-~]+\\s*",
  });
  const lasts = element("input", { type: "checkbox" });
  document.title = "Sign in · Sunward";
  fill(document.body, element("main", "gate", element("form", {
    class: "card stack",
    submit(/** @type {Event} */ event) {
      event.preventDefault();
      keepToken(secret.value.trim(), lasts.checked);
      start();
    },
  },
  element("h1", "", brand()),
  element("input", { hidden: true, autocomplete: "username", value: "sunward" }), // for password managers
  element("label", "field", "Token", secret),
  element("p", "note", "The first one is in admin.token, in the controller's state directory."),
  element("label", "row", lasts, "Stay signed in on this device"),
  reason && element("p", { class: "bad", role: "alert" }, reason),
  element("button", "primary", "Sign in"))));
  secret.focus();
}

/** A sign-in link's token leaves the address, and so the history, before anything else happens. */
function takeLinkToken() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("token");
  if (secret) {
    history.replaceState(null, "", "#/");
    keepToken(secret, false);
  }
  return Boolean(secret);
}

async function start() {
  clearTimeout(retry);
  if (!token()) {
    return signOut("");
  }
  /** @type {Caller | undefined} */
  const holder = await get("caller").catch((error) => {
    if (error.status === 403) {
      signOut(messageOf(error));
    } else if (error.status !== 401) {
      fill(document.body, element("main", "gate",
        element("p", { class: "trouble", role: "alert" }, messageOf(error), " Trying again…")));
      retry = setTimeout(start, RETRY_MS);
    }
  });
  if (holder) {
    caller = holder;
    showFrame(holder);
    showPage(holder);
    listen();
  }
}

takeLinkToken();
document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? "";
addEventListener("hashchange", () => (takeLinkToken() ? start() : caller && showPage(caller)));
addEventListener("refused", (event) =>
  token() && signOut(`Not signed in: ${/** @type {CustomEvent} */ (event).detail.message}.`));
document.addEventListener("visibilitychange", () => {
  listen();
  if (!document.hidden) {
    refresh();
  }
});
setInterval(() => document.hidden || refreshSoon(), REFRESH_MS);
start();
