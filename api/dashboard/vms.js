import { get, send } from "./api.js";
import { element } from "./dom.js";
import { inLocalTime } from "./explanation.js";
import { UNKNOWN, carbon, counted, duration, energy, moment, money, number, percent } from "./format.js";
import { action, panel, reload } from "./live.js";
import { badge, card, empty, heading, sources, table } from "./parts.js";

/** @typedef {import("./view.js").View} View */

const HOSTS_A_PAGE = 48;
const VMS_A_HOST = 12;
const VMS_A_PAGE = 50;
const MOVES_A_PLAN = 50;
const PROGRESS_POLL_MS = 1000;

/** @type {Record<string, string>} */
const MODES = {
  observe: "The balancer only recommends moves.",
  approve: "The balancer moves VMs once a plan is approved.",
  auto: "The balancer moves VMs by itself.",
};

/** @param {Balancer} balancer @param {View} view */
const balancerBar = ({ mode, paused, pause_reason }, view) =>
  heading("VMs", paused ? ["The balancer is paused", pause_reason ? `: ${pause_reason}` : "."] : MODES[mode],
    paused && badge("paused"),
    view.may("operator") && action({
      label: paused ? "Resume" : "Pause", of: "the balancer", look: "",
      done: paused ? "The balancer has resumed." : "The balancer is paused.",
    }, () => send("PATCH", "balancer", { paused: !paused })));

/** @returns {Promise<Plan[]>} */
async function readPlans() {
  const { plans } = await get("plans", { state: "recommended,pending,running", limit: 5 });
  return Promise.all(plans.map((/** @type {Plan} */ { id }) => get(`plans/${id}`)));
}

/** @param {Plan} plan @param {View} view */
function planCard(plan, view) {
  const of = `plan ${plan.id}`;
  const decides = view.may("operator");
  return card(`Plan ${plan.id}`,
    element("div", "row", badge(plan.state),
      decides && plan.state !== "recommended" && action({ label: "Reject", of, done: `Plan ${plan.id} is rejected.` },
        () => send("POST", `plans/${plan.id}/reject`)),
      decides && plan.state === "pending" &&
        action({ label: "Approve", of, done: `Plan ${plan.id} is approved.`, look: "small primary" },
          () => send("POST", `plans/${plan.id}/approve`))),
    element("p", "", `Over ${duration(plan.payback_s)}, its ${counted(plan.move_count, "move")} would save `,
      element("b", "", `${carbon(plan.carbon_saved_kg)} CO₂e`), ` and ${energy(plan.energy_saved_kwh)}, ` +
      `and gain ${money(plan.gain, plan.currency)} with the virtual carbon tax. `, sources(plan)),
    table(`moves of ${of}`, plan.moves.slice(0, MOVES_A_PLAN), [
      ["VM", (move) => move.vm],
      ["Move", (move) => `${move.from} → ${move.to}`],
      ["Why", (move) => move.explanation, "prose"],
    ]),
    plan.move_count > MOVES_A_PLAN && element("p", "note", `sunward plans ${plan.id} lists the rest.`));
}

/** @param {Migration} migration */
const isOpen = ({ state }) => state === "waiting" || state === "running";

/** Progress makes no event, so it is asked for while anything moves. @param {View} view */
function migrations(view) {
  let poll = 0;
  /** @type {HTMLElement} */
  const node = panel(async () => {
    const pages = await Promise.all([get("migrations", { state: "waiting,running" }),
      get("migrations", { state: "succeeded,failed,aborted", limit: 5 })]);
    /** @type {Migration[]} */
    const list = pages.flatMap((page) => page.migrations);
    clearTimeout(poll);
    if (list.some(isOpen)) {
      poll = setTimeout(() => node.isConnected && !document.hidden && reload(node), PROGRESS_POLL_MS);
    }
    return list;
  }, (list) => card("Migrations", list.length === 0 && element("span", "soft", "No VM has been moved yet."), list.length > 0 && table("migrations", list, [
    ["VM", (move) => move.vm],
    ["Move", (move) => `${move.from} → ${move.to}`],
    ["State", (move) => badge(move.state)],
    ["Progress", (move) => isOpen(move)
      ? [element("progress", { value: move.progress, "aria-label": `Progress of ${move.vm}` }), ` ${percent(move.progress)}`]
      : `Ended ${moment(move.ended)}`],
    ["Why", (move) => inLocalTime(move.cause ?? move.reason ?? UNKNOWN), "prose"],
    view.may("operator") && list.some(isOpen) && ["Action", (move) => isOpen(move) && !move.abort_wanted &&
      action({ label: "Abort", of: `migration ${move.id}`, done: `Migration ${move.id} is being aborted.` },
        () => send("DELETE", `migrations/${move.id}`)), "number"],
  ])));
  return node;
}

/** @param {Host} host @param {View} view */
function hostCard(host, view) {
  const { name, drained, vms } = host;
  const state = host.power !== "on" ? host.power : host.up ? "up" : "down";
  return element("div", { class: "host", role: "group", "aria-label": `Host ${name}` },
    element("div", "row spread", element("h3", "", name), element("span", "badges", drained && badge("drained"), badge(state))),
    element("progress", { max: host.cores, value: host.busy_cores, "aria-label": "Cores that jobs hold" }),
    element("p", "note", `${host.site} · jobs hold ${host.busy_cores} of ${host.cores} cores`),
    element("div", "chips", vms.slice(0, VMS_A_HOST).map((vm) => element("span", { class: "chip", title: vm }, vm)),
      vms.length > VMS_A_HOST && element("a", { href: view.link({ host: name, vms: null }) }, `All ${vms.length}`)),
    state === "down" && element("p", "note bad", host.message),
    host.waits_for && element("p", "note warn", host.waits_for),
    host.staying.map(({ vm, why }) => element("p", "note warn", `${vm} stays: ${why}`)),
    element("div", "row spread", sources({ simulated: host.driver === "simulated" }),
      view.may("operator") && action(drained
        ? { label: "Undrain", of: name, done: `${name} is back in use.` }
        : { label: "Drain", of: name, done: `${name} is draining.`,
          question: `Drain ${name}? It gets no new work, and its managed VMs move away.` },
      () => send("PATCH", `hosts/${encodeURIComponent(name)}`, { drained: !drained }))));
}

/** @param {View} view @param {string} key @param {string | null} next */
const pager = (view, key, next) => element("div", "row",
  view.query[key] && element("a", { href: view.link({ [key]: null }) }, `First ${key}`),
  next && element("a", { href: view.link({ [key]: next }) }, `More ${key}`));

/** @param {Vm[]} vms @param {View} view */
const vmTable = (vms, view) => table("VMs", vms, [
  ["VM", (vm) => vm.name],
  ["State", (vm) => badge(vm.state)],
  ["Host", (vm) => vm.host ?? UNKNOWN],
  ["CPU in use (GHz)", (vm) => `${number(vm.used_ghz)} of ${number(vm.cpu_ghz)}`, "number"],
  ["Memory (GiB)", (vm) => number(vm.memory_gib), "number"],
  ["Moves", (vm) => vm.obstacle ?? (vm.managed ? "Managed by Sunward" : "Left where it is"), "prose"],
  view.may("operator") && ["Action", (vm) => action({
    label: vm.managed ? "Leave alone" : "Manage", of: vm.name,
    done: `${vm.name} ${vm.managed ? "stays where it is" : "may now be moved"}.`,
  }, () => send("PATCH", `vms/${vm.uuid}`, { managed: !vm.managed })), "number"],
]);

/** @param {View} view */
export function vmsPage(view) {
  const { host } = view.query;
  return [
    panel(() => get("balancer"), (balancer) => balancerBar(balancer, view)),
    panel(readPlans, (plans) => plans.length > 0 ? plans.map((plan) => planCard(plan, view))
      : card("Plans", element("span", "soft", "None is waiting."))),
    migrations(view),
    panel(() => get("hosts", { limit: HOSTS_A_PAGE, cursor: view.query.hosts }), ({ hosts, next_cursor }) =>
      card("Hosts", pager(view, "hosts", next_cursor),
        element("div", "hosts", hosts.map((/** @type {Host} */ one) => hostCard(one, view))))),
    panel(() => get("vms", { limit: VMS_A_PAGE, cursor: view.query.vms, host }), ({ vms, next_cursor }) =>
      card(host ? `Web VMs on ${host}` : "Web VMs", pager(view, "vms", next_cursor),
        vms.length > 0 ? vmTable(vms, view) : empty("No web VM has been found."))),
  ];
}
