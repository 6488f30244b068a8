# Prometheus rules, for a scrape job named sunward. Every controller reports the same figures.
groups:
  - name: sunward
    rules:
      - alert: SunwardUnreachable
        expr: max(up{job="sunward"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No controller answers, or their database is away. VMs run on, and no job starts.
      - alert: SunwardNotLeading
        # A large fleet settles less often, but at least each hour.
        expr: time() - max(sunward_ledger_settled_timestamp_seconds) > 3900
        labels: {severity: critical}
        annotations:
          summary: The ledger has stood still for over an hour, so no controller leads.
      - alert: SunwardHostsDown
        expr: max by (site) (sunward_hosts_down) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} host(s) at {{ $labels.site }} do not answer."
      - alert: SunwardFeedFailing
        expr: max by (site, signal) (sunward_feed_failures) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.signal }} feed of {{ $labels.site }} has failed for an hour."
      - alert: SunwardSignalsEstimated
        expr: max by (site) (sunward_signals_estimated) == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.site }} has had no carbon or price data for six hours."
      - alert: SunwardJobsAtRisk
        expr: max(sunward_jobs_at_risk) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} job(s) will end after their deadline."
      - alert: SunwardVmsMissing
        expr: max(sunward_vms{state="missing"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} web VM(s) are on no host."
      - alert: SunwardMigrationsFailing
        expr: max(sunward_migrations_recently_failed) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} migrations failed in the last hour."
      - alert: SunwardTokensExpiring
        expr: max(sunward_tokens_expiring) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} token(s) expire within two weeks; replace and revoke them."
      - alert: SunwardPlanWaiting
        expr: max(sunward_plans_pending) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: A plan waits for approval.
