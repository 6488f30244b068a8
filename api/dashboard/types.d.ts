// The parts of the API's replies that the dashboard reads. /openapi.json has the whole.
declare const Chart: typeof import("chart.js").Chart;

type Child = Node | string | number | null | undefined | false | Child[];
type Query = Record<string, string | number | boolean | null | undefined>;
type Role = "viewer" | "submitter" | "operator" | "admin";
type Source = "measured" | "modelled" | "simulated" | "synthetic" | "estimated";
type Sources = Partial<Record<Source, boolean>>;
type Cost = "energy_cost" | "carbon_tax" | "operating_cost" | "sales_tax" | "corporation_tax";
type Amount = Cost | "energy_kwh" | "carbon_kg" | "revenue" | "profit" | "carbon_saved_kg" | "cost_saved";
type Figures = Sources & Record<Amount, number>;
type LedgerRow = Figures & { start: string; end: string; kind: string; site: string; project: string | null };
type SignalKey = "carbon_g_per_kwh" | "price_per_mwh" | "temperature_c" | "pue";

interface Caller { name: string; role: Role; projects: string[] | null }
interface Ledger { from: string; to: string; step_s: number; currency: string; totals: Figures; groups: LedgerRow[]; series: LedgerRow[] }
interface Feed { site: string; signal: string; state: string; last_error: string | null; covers_until: string | null }
interface Site extends Sources {
  name: string; carbon: { g_per_kwh: number }; price: { per_mwh: number }; pue: number;
  cores: number; busy_cores: number; hosts: number; hosts_down: number; feeds: Feed[];
}
interface Sites { time: string; currency: string; sites: Site[] }
interface Series extends Sources { series: (Record<SignalKey, number | null> & { start: string; estimated: boolean })[] }
interface Load extends Sources { sites: { name: string; series: { start: string; used_w: number; planned_w: number }[] }[] }
interface Power { sites: (Sources & { name: string; power_w: number })[] }
interface Status {
  settled_until: string | null; jobs_queued: number; jobs_planned: number; jobs_running: number; jobs_at_risk: number;
  vms_running: number; vms_missing: number; migrations_failed_last_hour: number; plans_pending: number;
}
interface Policy {
  currency: string; in_force: boolean;
  policy: { virtual_carbon_tax_per_tonne: number; sites?: Record<string, { virtual_carbon_tax_per_tonne?: number | null }> };
  overrides: { virtual_carbon_tax_per_tonne?: number };
  status: { virtual_carbon_tax_per_tonne: number; budget: { budget_kg: number; used_kg: number; attainable: boolean | null; message: string | null } | null } | null;
}
interface Job extends Sources {
  id: number; name: string | null; project: string | null; state: string; command: string[];
  tasks: number; cores_per_task: number; runtime_s: number; cpu_bound: number; submitted: string;
  deadline: string | null; site: string | null; hosts: string[]; start: string | null; end: string | null;
  frequency_ghz: number | null; exit_code: number | null; reason: string | null; late: boolean;
  cancel_requested: boolean; currency: string; figures: Figures | null;
}
interface Run { job: number; name: string | null; state: string; site: string; start: string; end: string; late: boolean }
interface Timeline { from: string; to: string; truncated: boolean; runs: Run[] }
interface Logs { stdout: string; stderr: string; stdout_offset: number; stderr_offset: number; complete: boolean; tasks: number }
interface Slot { site: string; model: string; start: string; end: string; frequency_ghz: number; late: boolean; energy_kwh: number; carbon_kg: number; cost: number; profit: number }
interface Explanation extends Sources {
  summary: string; currency: string; decided_at: string; chosen: Slot | null; run_now: Slot | null;
  alternatives: Slot[]; ruled_out: { site: string; detail: string }[];
}
interface Host {
  name: string; site: string; driver: string; up: boolean; message: string | null; power: string;
  cores: number; busy_cores: number; drained: boolean; waits_for: string | null; vms: string[];
  staying: { vm: string; why: string }[];
}
interface Vm { name: string; uuid: string; state: string; host: string | null; managed: boolean; cpu_ghz: number; used_ghz: number | null; memory_gib: number; obstacle: string | null }
interface Migration { id: number; vm: string; from: string; to: string; state: string; progress: number; cause: string | null; reason: string | null; requested: string; ended: string | null; abort_wanted: boolean }
interface Plan extends Sources {
  id: number; state: string; expires: string | null; gain: number; carbon_saved_kg: number; energy_saved_kwh: number;
  payback_s: number; currency: string; move_count: number; moves: { vm: string; from: string; to: string; explanation: string }[];
}
interface Balancer { mode: string; paused: boolean; pause_reason: string | null }

// What --html embeds.
type Trial = Omit<Figures, "energy_cost" | "profit"> & {
  label: string; scheduler: string; balancer: string; currency: string; start: string; end: string; jobs: number; late: number;
  mean_wait_s: number; vms: number; migrations: number; virtual_carbon_tax_per_tonne: number;
  energy_cost: number | null; profit: number | null;
};
interface Study {
  start: string; step_s: number; runs: Trial[]; frontier?: Trial[]; conclusion?: string; assumptions?: string[];
  loads: { name: string; cores: number; busy_cores: number[]; carbon_g_per_kwh: number[] }[][];
}
