// Started by tests/system/test_dashboard.py, against the fleet of dashboard_lab.py.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { adminToken, api, chartsOf, click, eventually, launch, settled, url, withPage } from "./browser.js";

const { HOSTILE, LOGGED_JOB, REPORTS } = process.env;
const PAGES = ["/", "/sites", "/jobs", "/jobs/1", "/jobs/new", "/vms", "/profit"];

const browser = await launch();
after(() => browser.close());

const check = (name, options, steps) => test(name, () => withPage(browser, options, steps));
const see = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();
const press = (page, name) => click(page.getByRole("button", { name, exact: true }));
const region = (page, name) => page.getByRole("region", { name, exact: true });
const issue = (fields) => api("POST", "tokens", { name: "browser", ...fields });
const near = (a, b) => assert.ok(b !== 0 && Math.abs(a / b - 1) < 0.02, `${a} is not near ${b}`);

check("a link signs in and loses its token; the form refuses a wrong one", { token: null }, async (page) => {
  const viewer = await issue({ role: "viewer" });
  await page.goto(`${url}/#token=${adminToken}`);
  await settled(page);
  assert.equal(page.url(), `${url}/#/`);
  assert.ok(!(await page.content()).includes(adminToken));
  await page.getByRole("link", { name: "Sites", exact: true }).click();
  await press(page, "Sign out");
  assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await see(page, "missing or unknown");
  await page.getByLabel("Token").fill(` ${viewer.token} `);
  await page.keyboard.press("Enter");
  await see(page, "Jobs planned");
  await api("DELETE", `tokens/${viewer.id}`);
  await see(page, "has been revoked");
});

check("the late refusal of one token does not sign out the next", { token: null }, async (page) => {
  const held = new Promise((resolve) => page.route("**/v1/caller", resolve, { times: 1 }));
  const signIn = (token) => page.getByLabel("Token").fill(token).then(() => page.keyboard.press("Enter"));
  await page.goto(url);
  await signIn("wrong");
  const route = await held;
  await signIn(adminToken);
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  await Promise.all([page.waitForEvent("requestfinished", (request) => request === route.request()), route.continue()]);
  await page.getByRole("link", { name: "Sites", exact: true }).click();
  await see(page, "clean to dirty");
});

check("every page fits a phone, with units on its axes", { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
  async (page, visit) => {
    for (const path of [...PAGES, "/?period=1y", "/sites?signal=temperature&window=1w", "/sites?signal=pue"]) {
      await visit(path);
      assert.deepEqual(await page.locator(".trouble:visible").allTextContents(), [], path);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, path);
      assert.doesNotMatch(await page.innerText("main"), /NaN|undefined|null|\[object/, path);
      for (const { axes, isPainted } of await chartsOf(page)) {
        assert.ok(isPainted && axes.length >= 2 && axes.every(Boolean), path);
      }
    }
  });

check("the charts show the API's figures, and say what they are", {}, async (page, visit) => {
  await visit("/?period=7d");
  await eventually(async () => {
    const { totals } = await api("GET", `dashboard/carbon?from=${new Date(Date.now() - 6e8).toISOString()}`);
    const { axes, sums } = (await chartsOf(page)).at(-1);
    const size = axes.join().includes("kg") ? 1 : 1e-3;
    near(sums.Emitted * size, totals.carbon_kg);
    near(sums.Saved * size, totals.carbon_saved_kg);
  });
  assert.deepEqual(await page.locator(".panel").first().locator(".badge").allTextContents(), ["simulated", "synthetic"]);
  await visit("/sites");
  await eventually(async () => {
    const [solar, wind, coal] = (await chartsOf(page)).map(({ sums }) => sums);
    // Which of the clean sites gets the few waiting jobs depends on the minute.
    assert.ok(solar["Jobs planned"] + wind["Jobs planned"] > coal["Jobs planned"], JSON.stringify([solar, wind, coal]));
    assert.ok(solar["Jobs run"] > coal["Jobs run"]);
  });
  await see(page, /Jobs run at .* below the fleet's average/);
});

check("the keyboard reaches choices and charts, and the theme lasts", {}, async (page, visit) => {
  await visit("/sites");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await see(page, "cheap to dear");
  assert.equal(page.url(), `${url}/#/sites?signal=price`);
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Price");
  await eventually(async () => {
    await page.locator("canvas").first().press("ArrowRight");
    assert.match(await page.textContent("sunward-chart [aria-live]"), /Price: [\d.]+\sEUR\/MWh/);
  });
  const ink = () => page.evaluate(() => document.querySelector("sunward-chart").drawn.data.datasets[1].backgroundColor);
  const light = await ink();
  await press(page, "Theme");
  const dark = await ink();
  await page.reload();
  await settled(page);
  assert.ok(dark !== light && (await ink()) === dark);
});

check("a job is quoted, submitted, explained and cancelled", {}, async (page, visit) => {
  await visit("/jobs/new");
  await see(region(page, "Quote"), /It waits .* less carbon/);
  await page.getByLabel("Cores for each").fill("999");
  await page.locator(".trouble:visible").waitFor();
  await page.getByLabel("Cores for each").fill("2");
  await page.getByLabel("Site").selectOption("coal");
  await see(region(page, "Quote"), "Not solar.");
  await page.getByLabel("Command").fill("echo 'a b'");
  await page.getByLabel("Name").fill("by hand");
  await page.keyboard.press("Enter");
  await page.waitForURL(/jobs\/\d+$/);
  await see(region(page, "The decision"), "Why that frequency");
  const job = await api("GET", page.url().split("#/")[1]);
  assert.deepEqual([job.command[2], job.cores_per_task, job.runtime_s, job.site], ["echo 'a b'", 2, 3600, "coal"]);
  await press(page, `Cancel job ${job.id}`);
  await page.locator(".badge", { hasText: "cancelled" }).first().waitFor();
});

check("search follows the address, and new jobs and risks show by themselves", {}, async (page, visit) => {
  await visit("/jobs");
  await page.getByRole("searchbox").fill("Fresh");
  await see(page, "No job matches.");
  assert.equal(page.url(), `${url}/#/jobs?q=Fresh`);
  const deadline = new Date(Date.now() + 60_000).toISOString();
  await api("POST", "jobs", { name: "fresh-1", command: ["true"], runtime_s: 3600, deadline });
  await see(region(page, "All jobs"), "fresh-1");
  await page.locator(".run.late[title^=fresh-1]").waitFor();
  await visit("/");
  await click(page.getByRole("link", { name: /at risk/ }));
  await see(region(page, "All jobs"), "fresh-1");
});

check("names and logs stay text", {}, async (page, visit) => {
  for (const path of [`/jobs/${LOGGED_JOB}`, "/jobs", "/vms"]) {
    await visit(path);
    await see(page, HOSTILE);
    assert.equal(await page.locator("main img, main script").count(), 0);
  }
  await visit(`/jobs/${LOGGED_JOB}`);
  assert.equal(await page.getByLabel("stdout").textContent(), HOSTILE);
});

check("plans are rejected and approved, hosts drained, and the balancer paused", {}, async (page, visit) => {
  await visit("/vms");
  const pendingPlan = () => eventually(async () => (await api("GET", "plans?state=pending")).plans[0].id);
  const rejected = await pendingPlan();
  await Promise.all([page.waitForFunction(() => document.querySelector(".toasts").textContent.includes("is rejected")),
    press(page, `Reject plan ${rejected}`)]);
  assert.deepEqual((await api("GET", "plans?state=rejected")).plans.map(({ id }) => id), [rejected]);
  await press(page, `Approve plan ${await pendingPlan()}`);
  await region(page, "Migrations").getByRole("progressbar").first().waitFor();
  await press(page, "Drain coal-3");
  await see(page.getByRole("group", { name: "Host coal-3" }), "drained");
  await press(page, "Pause the balancer");
  await page.getByRole("button", { name: "Resume" }).waitFor();
  assert.ok((await api("GET", "balancer")).paused && (await api("GET", "hosts/coal-3")).drained);
  await visit("/");
  await see(region(page, "Needs attention"), "The balancer is paused");
});

check("the virtual carbon tax is set and put back", {}, async (page, visit) => {
  await visit("/profit");
  await see(region(page, "By project"), "research");
  await page.getByLabel("Tax for each tonne").fill("250");
  await press(page, "Apply");
  await see(page, "250 EUR a tonne");
  assert.equal((await api("GET", "policy")).policy.virtual_carbon_tax_per_tonne, 250);
  await press(page, "Use the file's value");
  await see(page, "100 EUR a tonne");
});

test("a token is offered only what it may do", async () => {
  await withPage(browser, await issue({ role: "viewer" }).then(({ token }) => ({ token })), async (page, visit) => {
    for (const path of ["/vms", "/profit", "/jobs/new"]) {
      await visit(path);
      assert.equal(await page.locator("main button").count(), 0, path);
    }
  });
  const { token } = await issue({ role: "submitter", projects: ["new"] });
  await withPage(browser, { token }, async (page, visit) => {
    const refused = [];
    page.on("response", (response) => response.ok() || refused.push(response.url()));
    for (const [path, text] of [["/", "No job has been submitted yet."], ["/sites", "No job ran"], ["/jobs/new", "Why here"]]) {
      await visit(path);
      await see(page, text);
    }
    assert.deepEqual([await page.locator("nav a").allTextContents(), refused], [["Sites", "Jobs"], []]);
  });
});

check("a panel says that it loads, why it failed, and recovers", {}, async (page, visit) => {
  const asked = new Promise((resolve) => page.route("**/v1/load*", resolve));
  await page.goto(`${url}/#/sites`);
  await page.locator(".loading").waitFor();
  await (await asked).abort();
  await see(page, "The controller does not answer.");
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await page.evaluate(() => document.querySelector(".trouble button").click());
  await see(page, "Jobs planned");
  await visit("/jobs/1");
  await page.goto(`${url}/#/jobs/999999`);
  await page.getByRole("alert").getByText(/999999/).waitFor();
});

check("hosts that are down and failing feeds need attention", {}, async (page, visit) => {
  const { sites, ...rest } = await api("GET", "sites");
  const feeds = [{ site: "solar", signal: "price", state: "failing", last_error: HOSTILE }];
  await page.route("**/v1/sites", (route) =>
    route.fulfill({ json: { ...rest, sites: [{ ...sites[0], hosts_down: 2, feeds }, ...sites.slice(1)] } }));
  await visit("/");
  await see(page, "2 hosts down at solar");
  await see(page, `The price feed of solar is failing: ${HOSTILE}`);
});

check("the reports draw without a network", { token: null, offline: true }, async (page) => {
  await page.goto(`file://${REPORTS}/simulate.html`);
  await see(page, "frontier");
  const before = await chartsOf(page);
  assert.ok(before.length === 6 && before.every(({ isPainted }) => isPainted));
  await see(region(page, "Comparison"), HOSTILE);
  await page.getByRole("button", { name: /^earliest/ }).click();
  assert.ok((await chartsOf(page))[4].sums["Jobs run"] > before[4].sums["Jobs run"], "more runs at coal");
  await page.goto(`file://${REPORTS}/what-if.html`);
  await see(page, "Carbon against waiting");
  await see(region(page, "Assumed"), "The cluster has");
});
