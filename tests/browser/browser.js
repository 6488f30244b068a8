// One Chromium, and pages that fail their test on any error, dialog or outside request.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";

const PATIENCE_MS = 60_000;
const POLL_MS = 200;

export const { SUNWARD_URL: url, SUNWARD_TOKEN: adminToken } = process.env;

export const launch = () => chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});

export async function api(method, path, body) {
  const response = await fetch(`${url}/v1/${path}`, {
    method, body: JSON.stringify(body), headers: { Authorization: `Bearer ${adminToken}` },
  });
  assert.ok(response.ok, await response.clone().text());
  return response.json();
}

/** Repeats `steps` until they pass, for what a redraw or the next entry in the ledger can upset. */
export async function eventually(steps) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await setTimeout(POLL_MS)) {
    try {
      return await steps();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
    }
  }
}

/** Once a person could. A real click is lost if the page redraws while the button is down. */
export async function click(target) {
  await target.click({ trial: true });
  await target.dispatchEvent("click");
}

export const settled = (page) => page.waitForFunction(() =>
  document.querySelector("main h1") && !document.querySelector(".loading, [aria-busy=true]"));

/** Runs `steps` on a page of its own, which is signed in unless `token` is null. */
export async function withPage(browser, { token = adminToken, ...options }, steps) {
  const page = await browser.newPage({ locale: "en-GB", timezoneId: "Europe/Berlin", ...options });
  const faults = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => message.type() !== "error" ||
    message.text().startsWith("Failed to load resource") || faults.push(message.text()));
  page.on("dialog", (dialog) => (dialog.type() === "confirm" || faults.push("a dialog"), dialog.accept()));
  page.on("request", (request) =>
    [`${url}/`, "data:", "file:"].some((start) => request.url().startsWith(start)) || faults.push(request.url()));
  if (token) {
    await page.addInitScript((secret) => sessionStorage.setItem("sunward.token", secret), token);
  }
  const visit = async (path) => {
    if (page.url().startsWith(url)) {
      await page.evaluate((hash) => new Promise((resolve) => {
        addEventListener("hashchange", () => resolve(), { once: true }); // after the page's own
        location.hash = hash;
      }), path);
    } else {
      await page.goto(`${url}/#${path}`);
    }
    await settled(page);
  };
  try {
    await steps(page, visit);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

/** What each chart was given, and whether its canvas holds anything. */
export const chartsOf = (page) => page.evaluate(() => [...document.querySelectorAll("sunward-chart")].map(({ drawn }) => ({
  axes: Object.values(drawn.scales).filter(({ type }) => type === "linear").map(({ options }) => options.title.text),
  sums: Object.fromEntries(drawn.data.datasets.map(({ label, data }) =>
    [label, data.reduce((total, point) => total + (typeof point === "number" ? point : point?.y ?? 0), 0)])),
  isPainted: drawn.ctx.getImageData(0, 0, drawn.width, drawn.height).data.some(Boolean),
})));
