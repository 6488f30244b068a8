# The quickstart's fleet, its jobs, and how it prints them.

# A made-up day, as 24 values from midnight UTC. It is laid out around the present hour, so that
# the demo tells the same story whenever it runs.
def day($mean; $swing; $hours_to_lowest):
  (now | gmtime[3] + $hours_to_lowest) as $lowest
  | {synthetic: true,
     daily: [range(24) | $mean - $swing * ((. - $lowest) * (1 | atan) / 3 | cos) | round]};

def history_days: 5;

# Hourly, from before the history until after the forecasts.
def weather($mean_c):
  "time,temperature_c,humidity_percent",
  ((now / 3600 | floor) as $this_hour
   | range(-24 * (history_days + 1); 24 * 3) as $hour
   | [(($this_hour + $hour) * 3600 | todate),
      ($mean_c + 6 * (($hour - 10) * (1 | atan) / 3 | cos) + 2 * ($hour / 17 | sin)), 55] | @csv);

# Jobs for `sunward seed`, all due before now. Multiples of irrational numbers stand in for chance.
def history:
  def chance($seed): . * ($seed | sqrt) | . - floor;
  "name,project,submit,runtime_s,deadline",
  (range(history_days * 28) as $index
   | (now - history_days * 86400 + $index * 3020) as $submit
   | ([["train", "research"], ["render", "studio"], ["etl", "finance"]][$index % 3]) as [$kind, $project]
   | ["\($kind)-\($index + 1)", $project, ($submit | todate), (1800 + 3600 * ($index | chance(2)) | round),
      ([$submit + 3600 * (4 + 20 * ($index | chance(3))), now - 600] | min | todate)] | @csv);

# These wait for the sun, so that the dashboard has a plan to show.
def patient_jobs:
  range(4) as $index
  | {name: "nightly-\($index + 1)", project: "research", command: ["sleep", "7200"], runtime_s: 7200,
     sites: ["solar"], deadline: (now + 16 * 3600 | todate)};

# The hosts share this machine, so a guest's memory goes through a socket beside libvirt's own.
def site($name; $model; $uri; $carbon; $price):
  {name: $name, carbon: $carbon, price: $price, cooling: {plant: "air-economizer"},
   weather: {file: "\($name).csv", synthetic: true},
   hosts: [{name: $name, model: $model, uri: $uri, accelerator: "emulation",
            migration_uri: ($uri | sub(".*socket="; "unix://") + "-migration")}]};

def fleet($uris):
  {currency: "EUR",
   policy: {revenue_per_core_ghz_hour: 0.05, operating_cost_per_core_hour: 0.002,
            carbon_tax_per_tonne: 50, balancer_mode: "approve", cross_site_migration: true,
            inventory_interval_s: 1},
   # The demo's VMs are so small that no move would outweigh the usual penalties.
   balancing: {round_interval_s: 2, move_penalty_wh: 0, downtime_penalty_wh_per_s: 0},
   workload: {jobs: {file: "history.csv"}},
   migration: {tls: false},
   network: {links: [["wind", "solar"], ["wind", "coal"], ["solar", "coal"]
                     | {between: ., gbit_per_s: 10, energy_kwh_per_gb: 0, common_network: true}]},
   server_models: {small: {cores: 2, memory_gib: 2, frequencies_ghz: [3], power_w: [20, 60]},
                   large: {cores: 4, memory_gib: 4, frequencies_ghz: [3], power_w: [40, 120]}},
   sites: [site("wind"; "small"; $uris[0]; day(150; 60; 0); day(70; 10; 0)),
           site("solar"; "small"; $uris[1]; day(200; 180; 8); day(65; 35; 8)),
           site("coal"; "large"; $uris[2]; day(780; 40; 12); day(60; 5; 12))]};

def job($name; $story; $script):
  {story: $story, request: {name: $name, command: ["sh", "-c", "sleep 2; " + $script],
                            runtime_s: 3}};

def jobs: [
  (job("cleanest"; "may run anywhere, and takes both cores of a site";
       "echo Hello from a VM with $(nproc) vCPUs and Linux $(uname -r)")
   | .request.cores_per_task = 2),
  job("overflow"; "may run anywhere, but the cleanest site is full";
      "echo 2^100 = $(echo 2^100 | bc)"),
  (job("pinned"; "is allowed only at coal"; "echo Job $SUNWARD_JOB_ID stays with its data")
   | .request.sites = ["coal"]),
  (job("urgent"; "would wait for the cleanest site, but its deadline is 40 s away";
       "factor 600851475143")
   | .request.deadline = (now + 40 | todate))
];

def three_digits: if . == 0 then 0 else pow(10; 2 - (fabs | log10 | floor)) as $scale
                                       | (. * $scale | round) / $scale end;

def report($story; $explanation; $logs):
  "Job \(.id), \(.name): \($story)",
  "  ran      at \(.site) on host \(.hosts | join(", ")), and \(.state)"
    + (if .reason then ". \(.reason)" else "" end),
  "  why      \($explanation.summary)",
  ($explanation.ruled_out[] | "           not \(.site): \(.detail)"),
  "  output   \($logs.stdout + $logs.stderr | rtrimstr("\n"))",
  (.figures // empty
   | "  carbon   \(.carbon_kg * 1e6 | three_digits) mg CO2e from"
     + " \(.energy_kwh * 3.6e6 | three_digits) J (synthetic signals, modelled power)",
     "  profit   \(.profit * 100 | three_digits) euro cents of"
     + " \(.revenue * 100 | three_digits) in revenue (synthetic signals)"),
  "";
