paths:
  /v1/status:
    get:
      operationId: getStatus
      summary: Count what is open, and what needs attention
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema:
                type: object
                required: [time, settled_until, jobs_queued, jobs_planned, jobs_running, jobs_suspended,
                           jobs_at_risk, jobs_succeeded, jobs_failed, vms_running, vms_missing,
                           migrations_running, migrations_failed_last_hour, plans_pending,
                           tokens_expiring]
                properties:
                  time: {$ref: "#/components/schemas/Time"}
                  settled_until: {$ref: "#/components/schemas/Time"}
                additionalProperties: {type: integer}
  /metrics:
    get:
      operationId: getMetrics
      summary: Metrics for Prometheus
      responses:
        "200":
          description: Prometheus' text format.
          content:
            text/plain:
              schema: {type: string}
components:
  schemas:
    Site:
      properties:
        hosts_down: {type: integer, description: Those that do not answer and were not put to sleep.}
