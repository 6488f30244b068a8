import { Problem, get, send } from "./api.js";
import { element, fill } from "./dom.js";
import { explained } from "./explanation.js";
import { HOUR_MS, stamp } from "./format.js";
import { messageOf, panel } from "./live.js";
import { card, empty, heading, sources } from "./parts.js";

const TYPING_MS = 300;
const RETRY_MS = 3000;

/** @param {string} label @param {string} name the job's field that it sets @param {Record<string, any>} [attributes] */
const field = (label, name, attributes) =>
  element("label", "field", label, element("input", { name, autocomplete: "off", ...attributes }));

/** @param {number} min @param {number | null} value @param {number | string} [step] */
const numeric = (min, value, step = "any") => ({ type: "number", min, value, step, required: value !== null });

/** @param {Caller} caller */
const fields = ({ projects }) => [
  element("label", "field", "Command, for sh",
    element("textarea", { name: "command", rows: 3, required: true, spellcheck: "false", placeholder: "./train --epochs 10" })),
  element("div", "fields",
    field("Name", "name"),
    projects
      ? element("label", "field", "Project", element("select", { name: "project" },
        projects.map((project) => element("option", "", project))))
      : field("Project", "project"),
    field("Runtime (minutes)", "runtime_s", numeric(0, 60)),
    field("Deadline (hours from now)", "deadline", { ...numeric(0, null), value: 24, placeholder: "None" }),
    field("Tasks", "tasks", numeric(1, 1, 1)),
    field("Cores for each", "cores_per_task", numeric(1, 1, 1)),
    field("Memory for each (GiB)", "memory_gib", { ...numeric(0, null), placeholder: "The least" }),
    field("CPU-bound share (%)", "cpu_bound", { ...numeric(0, 100), max: 100 }),
    field("Image", "image", { placeholder: "tiny" }),
    element("label", "field", "Site", element("select", { name: "sites" }, element("option", { value: "" }, "Any")))),
];

/** @param {HTMLFormElement} form */
function specOf(form) {
  const given = new FormData(form);
  /** @template T @param {string} name @param {(text: string) => T} read */
  const optional = (name, read) => {
    const text = String(given.get(name)).trim();
    return text ? read(text) : undefined;
  };
  return {
    command: ["sh", "-c", optional("command", String) ?? "true"],
    name: optional("name", String),
    project: optional("project", String),
    image: optional("image", String),
    runtime_s: optional("runtime_s", (minutes) => Math.round(Number(minutes) * 60)),
    deadline: optional("deadline", (hours) => stamp(Date.now() + Number(hours) * HOUR_MS)),
    tasks: optional("tasks", Number),
    cores_per_task: optional("cores_per_task", Number),
    memory_gib: optional("memory_gib", Number),
    cpu_bound: optional("cpu_bound", (share) => Number(share) / 100),
    sites: optional("sites", (site) => [site]),
  };
}

/** Marks the field that the error names, and no other. @param {HTMLFormElement} form @param {unknown} error */
function blame(form, error) {
  for (const input of form.elements) {
    input.ariaInvalid = String(error instanceof Problem && error.field !== null && error.field === input.getAttribute("name"));
  }
  return error ? element("p", { class: "trouble", role: "alert" }, messageOf(error)) : null;
}

/** @param {HTMLFormElement} form */
function liveQuote(form) {
  const node = element("div", { "aria-live": "polite" }, element("div", "loading", "Loading…"));
  let asked = 0;
  let typing = 0;
  async function ask() {
    const mine = ++asked;
    const [quote, error] = await Promise.resolve()
      .then(() => send("POST", "jobs?dry_run=true", specOf(form)))
      .then((answer) => [answer, null], (refusal) => [null, refusal]);
    if (mine === asked) {
      fill(node, card("Quote", sources(quote), blame(form, error), quote && explained(quote)));
      if (error?.status === 0 || error?.status === 503) {
        typing = setTimeout(() => node.isConnected && ask(), RETRY_MS);
      }
    }
  }
  form.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(ask, TYPING_MS);
  });
  ask();
  return node;
}

/** Until the form is edited, another try sends the same job under the same key, so it runs once. @param {HTMLFormElement} form */
function submitter(form) {
  const outcome = element("div");
  /** @type {{spec: object, key: string} | null} */
  let attempt = null;
  form.addEventListener("input", () => {
    attempt = null;
    fill(outcome);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      attempt ??= { spec: specOf(form), key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
      const job = await send("POST", "jobs", attempt.spec, { "Idempotency-Key": attempt.key });
      location.assign(`#/jobs/${job.id}`);
    } catch (error) {
      fill(outcome, blame(form, error));
    }
  });
  return [outcome, element("button", "primary", "Submit")];
}

/** @param {import("./view.js").View} view */
export function submitPage(view) {
  const title = heading("Submit a job", "The later its deadline, the cleaner and cheaper it can run");
  if (!view.may("submitter")) {
    return [title, empty("This token may look, but not submit.")];
  }
  const form = element("form", "card stack", fields(view.caller));
  form.append(...submitter(form));
  const menu = /** @type {HTMLSelectElement} */ (form.elements.namedItem("sites"));
  const listSites = panel(() => get("sites"), (/** @type {Sites} */ { sites }) => {
    const listed = [...menu.options].map((option) => option.value);
    menu.append(...sites.flatMap(({ name }) => (listed.includes(name) ? [] : [new Option(name, name)])));
    return null;
  });
  return [title, element("div", "submission", form, element("div", "", liveQuote(form), listSites))];
}
