# Three days of made-up jobs on three made-up sites:
#   sunward simulate deploy/examples/three-sites.yaml --scheduler cpa,cpa-greedy,earliest
# The same file serves the API on simulated hosts:
#   sunward serve --config deploy/examples/three-sites.yaml --state /tmp/sunward
currency: EUR

policy:
  virtual_carbon_tax_per_tonne: 100
  revenue_per_core_ghz_hour: 0.005
  carbon_tax_per_tonne: 30
  host_sleep: true

server_models:
  node:
    cores: 16
    memory_gib: 64
    frequencies_ghz: [1.8, 2.2, 2.6, 3.0]
    power_w: [55, 120, 180]
    sleep_w: 4

sites:
  - name: hydro # always clean, but small
    carbon: {constant: 40, synthetic: true}
    price: {constant: 70, synthetic: true}
    cooling: {pue: 1.15}
    hosts:
      - {name: hydro, model: node, count: 2, driver: simulated}

  - name: solar # clean and cheap around noon
    carbon: {daily: [480, 490, 470, 330, 140, 70, 60, 110, 320, 510, 520, 500], synthetic: true}
    price: {daily: [95, 90, 95, 70, 25, -5, 0, 30, 110, 160, 130, 105], synthetic: true}
    cooling: {pue: 1.3}
    hosts:
      - {name: solar, model: node, count: 6, driver: simulated}

  - name: wind # changes with the weather
    carbon: {file: three-sites.wind.csv, synthetic: true}
    price: {constant: 85, synthetic: true}
    cooling: {pue: 1.2}
    hosts:
      - {name: wind, model: node, count: 6, driver: simulated}

workload:
  jobs: {file: three-sites.jobs.csv}
