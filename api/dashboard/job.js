import { get, send } from "./api.js";
import { element, fill } from "./dom.js";
import { explained, inLocalTime } from "./explanation.js";
import { UNKNOWN, carbon, counted, duration, energy, moment, money } from "./format.js";
import { action, panel, reload } from "./live.js";
import { badge, card, empty, heading, sources, tile } from "./parts.js";

const OPEN_STATES = ["queued", "planned", "running", "suspended"];
const STREAMS = /** @type {const} */ (["stdout", "stderr"]);
const SHOWN_CHARACTERS = 200_000;
const LOG_POLL_MS = 2000;

/** @param {Job} job */
function facts(job) {
  const rows = {
    Site: job.site && [job.site, job.hosts.length > 0 && ` (${job.hosts.join(", ")})`],
    Size: `${counted(job.tasks, "task")} of ${counted(job.cores_per_task, "core")}`,
    "Estimated runtime": duration(job.runtime_s),
    "Exit code": job.exit_code,
    Submitted: moment(job.submitted),
    Start: moment(job.start),
    End: moment(job.end),
    Deadline: moment(job.deadline),
  };
  return element("dl", "facts", Object.entries(rows).map(([name, value]) =>
    element("div", "", element("dt", "note", name), element("dd", "", value ?? UNKNOWN))));
}

/** @param {Job} job @param {import("./view.js").View} view */
function summary(job, view) {
  const { figures, currency, id } = job;
  const mayCancel = view.may("submitter") && OPEN_STATES.includes(job.state) && !job.cancel_requested;
  return [
    heading(job.name ?? `Job ${id}`, [`Job ${id}`, job.project && ` of ${job.project}`],
      badge(job.state), job.late && badge("late"),
      mayCancel && action({ label: "Cancel", of: `job ${id}`, question: `Cancel job ${id}?`,
        done: `Job ${id} is being cancelled.`, look: "" }, () => send("DELETE", `jobs/${id}`))),
    figures && element("div", "tiles",
      tile("Energy", energy(figures.energy_kwh), "With its share of cooling"),
      tile("Carbon", `${carbon(figures.carbon_kg)} CO₂e`, null),
      tile("Profit", money(figures.profit, currency), `Of ${money(figures.revenue, currency)} in revenue`),
      tile("Carbon saved", `${carbon(figures.carbon_saved_kg)} CO₂e`, "Against starting it on submission",
        figures.carbon_saved_kg > 0 ? "good" : "")),
    card("Details", sources(job, figures),
      job.reason && element("p", job.state === "failed" ? "bad" : "", inLocalTime(job.reason)),
      facts(job),
      element("pre", "", job.command.map((word) => (/^[\w./=:@%+,-]+$/.test(word) ? word : JSON.stringify(word))).join(" "))),
  ];
}

/** Asks only for what is new, and keeps a reader's place in it. @param {string} path @param {import("./view.js").View} view */
function logs(path, view) {
  const offsets = { stdout_offset: 0, stderr_offset: 0 };
  const outputs = STREAMS.map((stream) => element("pre", { class: "log", tabindex: 0, "aria-label": stream }));
  const sections = STREAMS.map((stream, index) =>
    element("div", { hidden: true }, element("p", "note", stream), outputs[index]));
  let state = { complete: false, isEmpty: true, isCut: false, tasks: 1 };
  let poll = 0;

  /** @param {Logs} more */
  function append(more) {
    STREAMS.forEach((stream, index) => {
      const output = outputs[index];
      const follows = output.scrollTop + output.clientHeight >= output.scrollHeight - 4;
      if (more[stream]) {
        const text = output.textContent + more[stream];
        state.isCut ||= text.length > SHOWN_CHARACTERS;
        state.isEmpty = sections[index].hidden = false;
        output.textContent = text.slice(-SHOWN_CHARACTERS);
        output.scrollTop = follows ? output.scrollHeight : output.scrollTop;
      }
      offsets[`${stream}_offset`] = more[`${stream}_offset`];
    });
    state = { ...state, complete: more.complete, tasks: more.tasks };
  }

  /** @type {HTMLElement} */
  const status = panel(async () => {
    if (!state.complete) {
      append(await get(`${path}/logs`, { ...offsets, task: view.query.task }));
      clearTimeout(poll);
      poll = setTimeout(() => status.isConnected && !document.hidden && reload(status), LOG_POLL_MS);
    }
    return state;
  }, ({ complete, isEmpty, isCut, tasks }) => [
    tasks > 1 && element("label", "row", `Task, from 0 to ${tasks - 1}`, element("input", {
      type: "number", min: 0, max: tasks - 1, value: view.query.task ?? 0, "data-key": "task",
      change: (/** @type {any} */ { target }) => location.assign(view.link({ task: target.value })),
    })),
    isEmpty && empty(complete ? "It wrote nothing." : "Nothing yet."),
    isCut && element("p", "note", "Only the end is shown; sunward logs gives it all."),
  ]);
  return card("Logs", null, status, sections);
}

/** @param {import("./view.js").View} view */
export function jobPage(view) {
  const path = view.path.slice(1);
  const details = element("div", "stack content");
  return [
    panel(() => get(path), (job) => {
      if (!details.hasChildNodes()) {
        fill(details,
          panel(() => Promise.all([get(`${path}/explanation`), get(path)]), ([explanation, latest]) =>
            card("The decision", explanation.decided_at && element("span", "note", `As of ${moment(explanation.decided_at)}`),
              explained(explanation, latest))),
          logs(path, view));
      }
      return summary(job, view);
    }),
    details,
  ];
}
