# A made-up day of 24 web VMs, spread over two sites. One is sunny at noon, the other windy at night.
#   sunward simulate deploy/examples/web-vms.yaml --balancer mlgga,ffd,none
currency: EUR
policy:
  host_sleep: true
  cross_site_migration: true
  revenue_per_vm_ghz_hour: 0.004
network:
  host_gbit_per_s: 10
  links:
    - {between: [sunny, windy], gbit_per_s: 10, latency_ms: 20}
server_models:
  node:
    cores: 8
    memory_gib: 64
    frequencies_ghz: [2.5]
    power_w: [110, 190, 250]
    sleep_w: 8
    wake_s: 120
sites:
  - name: sunny
    carbon: {daily: [520, 520, 260, 70, 60, 240, 500, 520], synthetic: true}
    price: {daily: [130, 130, 80, 25, 20, 80, 150, 140], synthetic: true}
    cooling: {pue: 1.3}
    hosts:
      - {name: sunny, model: node, count: 4}
  - name: windy
    carbon: {daily: [90, 100, 260, 380, 400, 340, 160, 100], synthetic: true}
    price: {daily: [40, 45, 90, 130, 135, 120, 70, 45], synthetic: true}
    cooling: {pue: 1.15}
    hosts:
      - {name: windy, model: node, count: 4}
workload:
  vms: {file: web-vms.csv, usage: web-vms-usage.csv}
