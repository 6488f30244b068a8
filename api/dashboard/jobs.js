import { get } from "./api.js";
import { element } from "./dom.js";
import { UNKNOWN, carbon, moment, number } from "./format.js";
import { panel, reload } from "./live.js";
import { badge, card, empty, heading, sources, table } from "./parts.js";
import { timeline } from "./timeline.js";
import { WINDOWS, boundsOf } from "./view.js";

const PAGE_SIZE = 25;
const TYPING_MS = 200;

/** @type {Record<string, {name: string, query: Query}>} */
const FILTERS = {
  all: { name: "All", query: {} },
  waiting: { name: "Waiting", query: { state: "queued,planned,suspended" } },
  running: { name: "Running", query: { state: "running" } },
  risk: { name: "At risk", query: { at_risk: true } },
  failed: { name: "Failed", query: { state: "failed" } },
};

/**
 * A number also finds the job with that id.
 * @param {Record<string, string>} choices @param {Query} filter
 * @returns {Promise<{jobs: Job[], next_cursor: string | null}>}
 */
async function search({ q = "", cursor }, filter) {
  const id = cursor ? undefined : /^#?(\d{1,15})$/.exec(q)?.[1];
  const [page, byId] = await Promise.all([
    get("jobs", { ...filter, name: q, cursor, limit: PAGE_SIZE }),
    id && get(`jobs/${id}`).catch((error) => (error.status === 404 ? null : Promise.reject(error))),
  ]);
  const others = page.jobs.filter((/** @type {Job} */ job) => job.id !== byId?.id);
  return { ...page, jobs: byId ? [byId, ...others] : others };
}

/** @param {Job[]} jobs */
const jobTable = (jobs) => table("jobs", jobs, [
  ["Job", (job) => element("a", { href: `#/jobs/${job.id}` },
    element("span", "soft", `${job.id} `), job.name ?? job.command.join(" ").slice(0, 80))],
  ["State", (job) => element("span", "badges", badge(job.state), job.late && badge("late"))],
  ["Project", (job) => job.project ?? UNKNOWN],
  ["Site", (job) => job.site ?? UNKNOWN],
  ["Start", (job) => moment(job.start)],
  ["Deadline", (job) => moment(job.deadline)],
  ["Cores", (job) => number(job.tasks * job.cores_per_task), "number"],
  ["Carbon", (job) => carbon(job.figures?.carbon_kg), "number"],
  ["Saved", (job) => carbon(job.figures?.carbon_saved_kg), "number"],
]);

/** @param {import("./view.js").View} view */
function jobList(view) {
  const [filter, filters] = view.choice("show", FILTERS);
  /** @param {string} label @param {string} cursor */
  const turn = (label, cursor) => element("button", {
    class: "small", "data-key": "page",
    click() {
      view.note({ cursor });
      reload(list);
    },
  }, label);
  /** @type {HTMLElement} */
  const list = panel(() => search(view.query, filter.query), ({ jobs, next_cursor }) => [
    jobs.length > 0 ? jobTable(jobs)
      : empty(view.query.q || filter !== FILTERS.all ? "No job matches." : "No job has been submitted yet."),
    element("div", "row spread", sources(...jobs.map((job) => job.figures)),
      element("div", "row", next_cursor && turn("Older", next_cursor), view.query.cursor && turn("Newest", ""))),
  ]);
  let typing = 0;
  const box = element("input", {
    type: "search", "aria-label": "Search jobs", placeholder: "Search by name or id", value: view.query.q,
    input() {
      view.note({ q: box.value.trim(), cursor: "" });
      clearTimeout(typing);
      typing = setTimeout(reload, TYPING_MS, list);
    },
  });
  return card("All jobs", element("div", "row", box, filters), list);
}

/** @param {import("./view.js").View} view */
export function jobsPage(view) {
  const [window, windows] = view.choice("window", WINDOWS);
  const projects = view.caller.projects?.join(", ");
  return [
    heading("Jobs", `Where and when they run${projects ? `, for ${projects}` : ""}`, windows,
      view.may("submitter") && element("a", { class: "button primary", href: "#/jobs/new" }, "Submit a job")),
    panel(() => Promise.all([get("timeline", boundsOf(window)), get("sites")]), timeline),
    jobList(view),
  ];
}
