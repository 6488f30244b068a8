policy: {host_sleep: true, carbon_budget_kg: 5, scheduler: sjf+easy}
server_models:
  m: &m {cores: 8, memory_gib: 32, frequencies_ghz: [1, 2], power_w: [50, 99], wake_s: 9}
  n: {<<: *m, cores: 4}
images: {i: {qcow2: x}}
sites:
  - name: a
    carbon: {daily: [1, 2], synthetic: true}
    price: {constant: 5, surcharge_ratio: 0.1}
    weather: {constant: {temperature_c: 20, humidity_percent: 50}}
    cooling: {plant: chiller}
    power_cap_w: 900
    hosts:
      - {name: h, model: m, count: 2, uri: "test:{host}", rack: r, storage: s}
      - {name: g, model: n, driver: simulated}
