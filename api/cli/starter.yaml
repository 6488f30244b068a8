# A fleet for `sunward serve`. It runs as it is, on simulated hosts and made-up signals.
# Check each change with `sunward validate FILE`. Every key is in docs/configuration.md.

currency: EUR

policy:
  # What a tonne of carbon weighs in decisions. Nobody pays it; 0 plans for money alone.
  virtual_carbon_tax_per_tonne: 100
  # How long a job without a deadline may be delayed or slowed.
  default_slack_s: 0
  # What jobs earn, for the profit figures.
  revenue_per_core_ghz_hour: 0.02
  # observe recommends moves of web VMs, approve asks first, and auto acts.
  balancer_mode: observe

server_models:
  node:
    cores: 32
    memory_gib: 128
    frequencies_ghz: [1.6, 2.0, 2.4, 2.8]
    # Watts at evenly spaced loads from idle to full. With agents, Sunward fits its own curve.
    power_w: [110, 230, 360]

sites:
  - name: north
    # In g/kWh. For real values, name a file, as in {file: carbon.csv}, or a feed (docs/feeds.md).
    carbon: {daily: [140, 120, 90, 60, 80, 150], synthetic: true}
    # Per MWh, likewise, or a tariff (docs/forecasts.md).
    price: {constant: 95, synthetic: true}
    # Or a plant that follows the site's weather (docs/cooling.md).
    cooling: {pue: 1.2}
    hosts:
      # This makes north-1 to north-4. For real hosts, replace the driver by
      #   uri: "qemu+tls://{host}.example.org/system"
      - {name: north, model: node, count: 4, driver: simulated}

  - name: south
    carbon: {daily: [420, 380, 120, 40, 260, 450], synthetic: true}
    price: {daily: [110, 100, 40, 20, 90, 140], synthetic: true}
    cooling: {pue: 1.4}
    hosts:
      - {name: south, model: node, count: 4, driver: simulated}
