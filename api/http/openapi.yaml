openapi: 3.1.0
info:
  title: Sunward
  version: set when served
  description: >-
    Runs jobs where and when they cost the least money and carbon. Times are RFC 3339, units are in
    the names, and every error is an RFC 9457 problem document. A body may hold 1 MiB.
servers:
  - url: /
security:
  - token: []
paths:
  /v1/jobs:
    post:
      operationId: submitJob
      summary: Submit a job, or ask where it would run
      parameters:
        - name: dry_run
          in: query
          description: Store nothing, and answer with the explanation that the job would get.
          schema: {type: boolean, default: false}
        - name: Idempotency-Key
          in: header
          description: A repeat returns the same job. The same key with another job is refused.
          schema: {type: string, minLength: 1, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/JobSpec"}]
              unevaluatedProperties: false
      responses:
        "200": {$ref: "#/components/responses/Explanation"}
        "201": {$ref: "#/components/responses/Job"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
    get:
      operationId: listJobs
      summary: List jobs, newest first
      parameters:
        - {name: state, in: query, description: One or more with commas between., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - {name: cursor, in: query, description: The last page's next_cursor., schema: {type: string}}
      responses:
        "200":
          description: A page. Only a null next_cursor means that it is the last.
          content:
            application/json:
              schema:
                type: object
                required: [jobs, next_cursor]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next_cursor: {type: [string, "null"]}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getJob
      summary: Read a job
      responses:
        "200": {$ref: "#/components/responses/Job"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
    delete:
      operationId: cancelJob
      summary: Cancel a job
      description: >-
        A waiting job is cancelled at once, and a running one when its VMs are gone. One that has
        ended stays as it is. Safe to repeat.
      responses:
        "200": {$ref: "#/components/responses/Job"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}/logs:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getLogs
      summary: Read what one task has written so far
      parameters:
        - {name: task, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: stdout_offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: stderr_offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: raw, in: query, description: The exact bytes of this stream., schema: {enum: [stdout, stderr]}}
      responses:
        "200":
          description: The output from the offsets on.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Logs"}
            application/octet-stream: {}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}/explanation:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getExplanation
      summary: Read why a job got its site, time and frequency
      responses:
        "200": {$ref: "#/components/responses/Explanation"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/sites:
    get:
      operationId: listSites
      summary: List the sites as they are now
      responses:
        "200":
          description: All sites.
          content:
            application/json:
              schema:
                type: object
                required: [time, currency, sites]
                properties:
                  time: {$ref: "#/components/schemas/Time"}
                  currency: {type: string}
                  sites: {type: array, items: {$ref: "#/components/schemas/Site"}}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/hosts:
    get:
      operationId: listHosts
      summary: List the hosts as they are now
      responses:
        "200":
          description: All hosts.
          content:
            application/json:
              schema:
                type: object
                required: [hosts]
                properties:
                  hosts: {type: array, items: {$ref: "#/components/schemas/Host"}}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/dashboard/carbon:
    get:
      operationId: getCarbon
      summary: Sum the ledger over a period, with groups ranked by carbon
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/step"
        - $ref: "#/components/parameters/group_by"
        - $ref: "#/components/parameters/site"
        - $ref: "#/components/parameters/job"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Report"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/dashboard/profit:
    get:
      operationId: getProfit
      summary: Sum the ledger over a period, with groups ranked by revenue
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/step"
        - $ref: "#/components/parameters/group_by"
        - $ref: "#/components/parameters/site"
        - $ref: "#/components/parameters/job"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Report"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/policy:
    get:
      operationId: getPolicy
      summary: Read the carbon policy
      responses:
        "200": {$ref: "#/components/responses/Policy"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
    patch:
      operationId: changePolicy
      summary: Override the file's carbon policy
      description: Null removes an override, so that the file's value holds again.
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: {$ref: "#/components/schemas/CarbonPolicy"}
      responses:
        "200": {$ref: "#/components/responses/Policy"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      operationId: getHealth
      summary: Ask whether jobs are accepted
      security: []
      responses:
        "200":
          description: They are.
          content:
            application/json:
              schema: {type: object, properties: {status: {enum: [ok]}}}
        "503": {$ref: "#/components/responses/Problem"}
  /openapi.json:
    get:
      operationId: getOpenapi
      summary: Read this document
      security: []
      responses:
        "200":
          description: This document.
          content:
            application/json: {}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer, minimum: 1}}
    from: {name: from, in: query, description: By default a day before the end., schema: {type: string, format: date-time}}
    to: {name: to, in: query, description: By default now., schema: {type: string, format: date-time}}
    step: {name: step, in: query, description: Seconds or a duration such as 6h or 1d., schema: {type: string}}
    group_by: {name: group_by, in: query, schema: {enum: [time, site, project, job], default: time}}
    site: {name: site, in: query, description: Only this site., schema: {type: string}}
    job: {name: job, in: query, description: Only this job., schema: {type: integer, minimum: 1}}
    limit:
      name: limit
      in: query
      description: By job, so many of the largest get a group each and the rest share one.
      schema: {type: integer, minimum: 1, maximum: 10000, default: 100}
  responses:
    Problem:
      description: A refusal, which has changed nothing, or with 503 a request to try again.
      content:
        application/problem+json:
          schema:
            type: object
            required: [type, title, status, detail, field]
            properties:
              type: {type: string}
              title: {type: string}
              status: {type: integer}
              detail: {type: string}
              field: {type: [string, "null"], description: The key or parameter or header at fault.}
    Job:
      description: The job.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    Explanation:
      description: The scheduler's latest decision.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Explanation"}
    Report:
      description: Totals, and the groups and steps that add up to them.
      content:
        application/json:
          schema:
            type: object
            required: [from, to, step_s, widened, group_by, currency, synthetic, totals, groups, series]
            properties:
              from: {$ref: "#/components/schemas/Time"}
              to: {$ref: "#/components/schemas/Time"}
              step_s: {type: integer}
              widened: {type: boolean, description: The period or step was widened to whole hours.}
              group_by: {enum: [time, site, project, job]}
              currency: {type: string}
              synthetic: {type: boolean}
              totals: {$ref: "#/components/schemas/Figures"}
              groups: {type: array, items: {$ref: "#/components/schemas/ReportRow"}}
              series: {type: array, items: {$ref: "#/components/schemas/ReportRow"}}
    Policy:
      description: The policy and how it stands.
      content:
        application/json:
          schema:
            type: object
            required: [policy, overrides, in_force, status, currency, synthetic]
            properties:
              policy: {$ref: "#/components/schemas/CarbonPolicy"}
              overrides: {$ref: "#/components/schemas/CarbonPolicy"}
              in_force: {type: boolean, description: The scheduler follows the latest change.}
              currency: {type: string}
              synthetic: {type: boolean}
              status:
                type: [object, "null"]
                properties:
                  scheduler: {type: string}
                  virtual_carbon_tax_per_tonne: {type: number}
                  budget:
                    type: [object, "null"]
                    properties:
                      period_start: {$ref: "#/components/schemas/Time"}
                      period_end: {$ref: "#/components/schemas/Time"}
                      budget_kg: {type: number}
                      used_kg: {type: number}
                      projected_kg: {type: number}
                      attainable: {type: boolean}
                      message: {type: [string, "null"]}
  schemas:
    Time: {type: [string, "null"], format: date-time}
    State: {enum: [queued, planned, running, succeeded, failed, cancelled]}
    JobSpec:
      type: object
      required: [command, runtime_s]
      properties:
        name: {type: [string, "null"], maxLength: 256}
        project: {type: [string, "null"]}
        command: {type: array, minItems: 1, maxItems: 4096, items: {type: string}}
        image: {type: [string, "null"]}
        runtime_s: {type: number, minimum: 0, description: An estimate at the top frequency.}
        time_limit_s: {type: [number, "null"], minimum: 1}
        tasks: {type: integer, minimum: 1, default: 1}
        cores_per_task: {type: integer, minimum: 1, default: 1}
        memory_gib: {type: number, minimum: 0, description: For each task.}
        cpu_bound: {type: number, minimum: 0, maximum: 1, default: 1}
        not_before: {$ref: "#/components/schemas/Time"}
        deadline: {$ref: "#/components/schemas/Time"}
        sites: {type: [array, "null"], minItems: 1, items: {type: string}}
        home_site: {type: [string, "null"]}
        after: {type: [array, "null"], maxItems: 0}
    Job:
      allOf: [{$ref: "#/components/schemas/JobSpec"}]
      type: object
      required: [id, state, submitted, site, late, attempts, synthetic, figures]
      properties:
        id: {type: integer}
        state: {$ref: "#/components/schemas/State"}
        submitted: {$ref: "#/components/schemas/Time"}
        cancel_requested: {type: boolean}
        site: {type: [string, "null"]}
        hosts: {type: array, items: {type: string}}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        frequency_ghz: {type: [number, "null"]}
        exit_code: {type: [integer, "null"]}
        reason: {type: [string, "null"]}
        late: {type: boolean}
        attempts: {type: array, items: {$ref: "#/components/schemas/Attempt"}}
        synthetic: {type: boolean}
        currency: {type: string}
        figures: {oneOf: [{$ref: "#/components/schemas/Figures"}, {type: "null"}]}
    Attempt:
      type: object
      properties:
        number: {type: integer}
        site: {type: string}
        hosts:
          type: array
          items:
            type: object
            properties: {host: {type: string}, tasks: {type: integer}, cores: {type: integer}}
        frequency_ghz: {type: number}
        launched: {$ref: "#/components/schemas/Time"}
        started: {$ref: "#/components/schemas/Time"}
        exited: {$ref: "#/components/schemas/Time"}
        ended: {$ref: "#/components/schemas/Time"}
        outcome: {enum: [exited, cancelled, time_limit, boot_failed, lost, unreachable, null]}
        exit_code: {type: [integer, "null"]}
    Logs:
      type: object
      required: [stdout, stderr, stdout_offset, stderr_offset, complete]
      properties:
        id: {type: integer}
        state: {$ref: "#/components/schemas/State"}
        task: {type: integer}
        tasks: {type: integer}
        complete: {type: boolean, description: No more will come.}
        stdout: {type: string}
        stderr: {type: string}
        stdout_offset: {type: integer, description: Where to go on from.}
        stderr_offset: {type: integer}
    Explanation:
      type: object
      required: [summary, chosen, run_now, alternatives, ruled_out]
      properties:
        scheduler: {type: string}
        decided_at: {$ref: "#/components/schemas/Time"}
        summary: {type: string}
        virtual_carbon_tax_per_tonne: {type: number}
        currency: {type: string}
        synthetic: {type: boolean}
        chosen: {$ref: "#/components/schemas/Option"}
        run_now: {$ref: "#/components/schemas/Option"}
        alternatives: {type: array, items: {$ref: "#/components/schemas/Option"}}
        ruled_out:
          type: array
          items:
            type: object
            properties: {site: {type: string}, rule: {type: string}, detail: {type: string}}
    Option:
      type: [object, "null"]
      properties:
        site: {type: string}
        model: {type: string}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        frequency_ghz: {type: number}
        late: {type: boolean}
        energy_kwh: {type: number}
        carbon_kg: {type: number}
        cost: {type: number}
        revenue: {type: number}
        profit: {type: number}
        virtual_carbon_tax: {type: number}
        scarcity_cost: {type: number}
        profit_per_core_ghz_hour: {type: [number, "null"]}
    Figures:
      type: object
      properties:
        energy_kwh: {type: number, description: Of the facility.}
        it_energy_kwh: {type: number}
        carbon_kg: {type: number}
        revenue: {type: number}
        energy_cost: {type: number}
        carbon_tax: {type: number}
        operating_cost: {type: number}
        sales_tax: {type: number}
        corporation_tax: {type: number}
        profit: {type: number}
        carbon_saved_kg: {type: number}
        cost_saved: {type: number}
        synthetic: {type: boolean}
        estimated: {type: boolean}
        modelled: {type: boolean}
        simulated: {type: boolean}
    ReportRow:
      allOf: [{$ref: "#/components/schemas/Figures"}]
      type: object
      properties:
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        kind: {enum: [site, project, job, idle, other]}
        site: {type: string}
        project: {type: [string, "null"]}
        job: {type: [integer, "null"]}
    Site:
      type: object
      properties:
        name: {type: string}
        carbon:
          type: object
          properties: {g_per_kwh: {type: number}, synthetic: {type: boolean}, estimated: {type: boolean}}
        price:
          type: object
          properties: {per_mwh: {type: number}, synthetic: {type: boolean}, estimated: {type: boolean}}
        synthetic: {type: boolean}
        estimated: {type: boolean}
        pue: {type: number}
        cores: {type: integer}
        busy_cores: {type: integer}
        hosts: {type: integer}
        hosts_up: {type: integer}
    Host:
      type: object
      properties:
        name: {type: string}
        site: {type: string}
        model: {type: string}
        driver: {enum: [libvirt, simulated]}
        up: {type: boolean}
        since: {$ref: "#/components/schemas/Time"}
        message: {type: [string, "null"]}
        cores: {type: integer}
        busy_cores: {type: integer}
        memory_gib: {type: number}
    CarbonPolicy:
      type: object
      additionalProperties: false
      properties:
        virtual_carbon_tax_per_tonne: {type: [number, "null"], minimum: 0}
        carbon_budget_kg: {type: [number, "null"], minimum: 0}
        carbon_budget_period_s: {type: [integer, "null"], minimum: 3600}
        sites:
          type: [object, "null"]
          additionalProperties:
            type: [object, "null"]
            properties:
              virtual_carbon_tax_per_tonne: {type: [number, "null"], minimum: 0}
