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
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/history_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [jobs]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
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
      parameters:
        - $ref: "#/components/parameters/fleet_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [hosts]
                properties:
                  hosts: {type: array, items: {$ref: "#/components/schemas/Host"}}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/hosts/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getHost
      summary: Read a host
      responses:
        "200": {$ref: "#/components/responses/Host"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
    patch:
      operationId: drainHost
      summary: Drain a host, put it back in use, or declare it dead
      description: >-
        A drained host gets no new work, and its managed VMs leave in any mode. Only a host that is
        down can be fenced: its VMs are forgotten, and its moves are settled without it.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              minProperties: 1
              maxProperties: 1
              properties:
                drained: {type: boolean}
                fenced: {const: true}
      responses:
        "200": {$ref: "#/components/responses/Host"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/vms:
    get:
      operationId: listVms
      summary: List web VMs by name
      parameters:
        - {name: host, in: query, description: Only on this host., schema: {type: string}}
        - {name: site, in: query, description: Only at this site., schema: {type: string}}
        - $ref: "#/components/parameters/fleet_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [vms]
                properties:
                  vms: {type: array, items: {$ref: "#/components/schemas/Vm"}}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/vms/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getVm
      summary: Read a VM, by its name or its UUID
      responses:
        "200": {$ref: "#/components/responses/Vm"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
    patch:
      operationId: setVmRules
      summary: Change a VM's rules
      description: >-
        Rules that are left out stay. Null, an empty list or an empty text clears one.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/VmRules"}]
              unevaluatedProperties: false
      responses:
        "200": {$ref: "#/components/responses/Vm"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/migrations:
    post:
      operationId: migrateVm
      summary: Move a VM while it runs
      description: >-
        A move that breaks a hard rule is refused with 409, and the detail names the rule.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [vm, to]
              properties:
                vm: {type: string, description: A name or a UUID.}
                to: {type: string, description: A host or else a site.}
      responses:
        "202": {$ref: "#/components/responses/Migration"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
    get:
      operationId: listMigrations
      summary: List migrations, newest first
      parameters:
        - {name: vm, in: query, description: Only this VM's., schema: {type: string}}
        - {name: kept_disks, in: query, description: Only those that left disks behind., schema: {type: boolean}}
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/history_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [migrations]
                properties:
                  migrations: {type: array, items: {$ref: "#/components/schemas/Migration"}}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/migrations/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getMigration
      summary: Read a migration and its progress
      responses:
        "200": {$ref: "#/components/responses/Migration"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
    delete:
      operationId: abortMigration
      summary: Abort a migration
      description: >-
        One that runs ends when its hosts confirm where the VM is, and may still succeed. One that
        has ended stays as it is. Safe to repeat.
      responses:
        "200": {$ref: "#/components/responses/Migration"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/migrations/{id}/purge:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: purgeMigration
      summary: Delete the disks that a migration left on its source
      description: >-
        It waits until the VM's host has listed the VM again, and has ended when purge_wanted is
        false. If kept_disks remain, cause says why.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                force: {type: boolean, description: The VM is missing because it was deleted.}
      responses:
        "202": {$ref: "#/components/responses/Migration"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/plans:
    get:
      operationId: listPlans
      summary: List the balancer's plans, newest first and without their moves
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/history_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [plans]
                properties:
                  plans: {type: array, items: {$ref: "#/components/schemas/Plan"}}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/plans/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getPlan
      summary: Read a plan with its moves and their reasons
      responses:
        "200": {$ref: "#/components/responses/Plan"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/plans/{id}/approve:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: approvePlan
      summary: Let a pending plan's moves start
      responses:
        "200": {$ref: "#/components/responses/Plan"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/plans/{id}/reject:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: rejectPlan
      summary: Drop a plan's moves that have not started
      responses:
        "200": {$ref: "#/components/responses/Plan"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
  /v1/balancer:
    get:
      operationId: getBalancer
      summary: Read the balancer's mode and whether it is paused
      responses:
        "200": {$ref: "#/components/responses/Balancer"}
        4XX: {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
    patch:
      operationId: changeBalancer
      summary: Set the mode, or pause or resume
      description: >-
        Give either mode or paused.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                mode: {$ref: "#/components/schemas/Mode"}
                paused: {type: boolean}
                pause_reason: {type: string, maxLength: 1000}
      responses:
        "200": {$ref: "#/components/responses/Balancer"}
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
        - $ref: "#/components/parameters/vm"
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
        - $ref: "#/components/parameters/vm"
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
    name: {name: name, in: path, required: true, schema: {type: string}}
    state: {name: state, in: query, description: One or more with commas between., schema: {type: string}}
    cursor: {name: cursor, in: query, description: The last page's next_cursor., schema: {type: string}}
    history_limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    fleet_limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
    from: {name: from, in: query, description: By default a day before the end., schema: {type: string, format: date-time}}
    to: {name: to, in: query, description: By default now., schema: {type: string, format: date-time}}
    step: {name: step, in: query, description: Seconds or a duration such as 6h or 1d., schema: {type: string}}
    group_by: {name: group_by, in: query, schema: {enum: [time, site, project, job, vm], default: time}}
    site: {name: site, in: query, description: Only this site., schema: {type: string}}
    job: {name: job, in: query, description: Only this job., schema: {type: integer, minimum: 1}}
    vm: {name: vm, in: query, description: Only this VM and its migrations., schema: {type: string}}
    limit:
      name: limit
      in: query
      description: By job or VM, so many of the largest get a group each and the rest share one.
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
    Host:
      description: The host.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Host"}
    Vm:
      description: The VM.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Vm"}
    Migration:
      description: The migration.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Migration"}
    Plan:
      description: The plan.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Plan"}
    Balancer:
      description: The balancer's state.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Balancer"}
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
              group_by: {enum: [time, site, project, job, vm]}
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
                      attainable: {type: [boolean, "null"], description: Null until it has been worked out.}
                      message: {type: [string, "null"]}
  schemas:
    Time: {type: [string, "null"], format: date-time}
    State: {enum: [queued, planned, running, succeeded, failed, cancelled]}
    Text: {type: [string, "null"]}
    Texts: {type: [array, "null"], items: {type: string}}
    Measure: {type: [number, "null"], description: Null while it is not known.}
    Page:
      type: object
      required: [next_cursor]
      properties:
        next_cursor: {type: [string, "null"], description: Only null means that the page is the last.}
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
        water_l: {type: number, description: Used by cooling.}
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
        kind: {enum: [site, project, job, vm, jobs, vms, migrations, idle, other]}
        site: {type: string}
        project: {type: [string, "null"]}
        job: {type: [integer, "null"]}
        vm: {$ref: "#/components/schemas/Text"}
        vm_uuid: {$ref: "#/components/schemas/Text"}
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
        pue: {type: number, description: In the present weather with every host on and the jobs' load.}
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
        power: {enum: ["on", going_to_sleep, asleep, waking, wake_failed]}
        power_error: {$ref: "#/components/schemas/Text"}
        known: {type: boolean, description: It has listed its domains since it came up or is surely off.}
        fenced: {type: boolean, description: It was declared dead and has not answered since.}
        drained: {type: boolean}
        waits_for: {type: [string, "null"], description: What holds up its drain.}
        vms: {type: array, items: {type: string}, description: The names of those that take room.}
        migrations: {type: array, items: {type: integer}, description: Those open to or from it.}
        staying:
          type: array
          description: While it is drained, the VMs that cannot leave.
          items:
            type: object
            properties:
              vm: {type: string}
              vm_uuid: {type: string}
              rule: {$ref: "#/components/schemas/Text"}
              why: {type: string}
    VmRules:
      type: object
      properties:
        managed: {type: [boolean, "null"], description: Sunward moves only managed VMs.}
        pins: {$ref: "#/components/schemas/Texts"}
        sites: {$ref: "#/components/schemas/Texts"}
        affinity: {type: [array, "null"], maxItems: 1, items: {type: string}}
        anti_affinity: {$ref: "#/components/schemas/Texts"}
        users: {$ref: "#/components/schemas/Text"}
        max_latency_ms: {type: [number, "null"], minimum: 0}
    Vm:
      allOf: [{$ref: "#/components/schemas/VmRules"}]
      type: object
      required: [name, uuid, state, host, site, managed]
      properties:
        name: {type: string}
        uuid: {type: string, format: uuid}
        state: {enum: [running, paused, stopped, missing]}
        changed: {$ref: "#/components/schemas/Time"}
        host: {$ref: "#/components/schemas/Text"}
        site: {$ref: "#/components/schemas/Text"}
        also_on: {type: [string, "null"], description: A second host that runs it outside a move.}
        cpu_ghz: {type: number}
        used_ghz: {$ref: "#/components/schemas/Measure"}
        memory_gib: {type: number}
        disk_gib: {type: number}
        dirty_mib_per_s: {type: number}
        cpu_class: {$ref: "#/components/schemas/Text"}
        obstacle: {type: [string, "null"], description: What stops it from moving.}
        failed_hosts: {$ref: "#/components/schemas/Texts"}
        migration: {type: integer, description: The id of its open migration or 0.}
        moved: {$ref: "#/components/schemas/Time"}
    Migration:
      type: object
      required: [id, vm, from, to, state, progress]
      properties:
        id: {type: integer}
        vm: {type: string}
        vm_uuid: {type: string, format: uuid}
        from: {$ref: "#/components/schemas/Text"}
        to: {$ref: "#/components/schemas/Text"}
        state: {enum: [waiting, running, succeeded, failed, aborted]}
        progress: {type: number, minimum: 0, maximum: 1}
        origin: {enum: [balancer, person, drain]}
        plan: {type: integer, description: The id of its plan or 0.}
        reason: {$ref: "#/components/schemas/Text"}
        cause: {type: [string, "null"], description: Why it waits or is held up or did not arrive or a purge failed.}
        requested: {$ref: "#/components/schemas/Time"}
        started: {$ref: "#/components/schemas/Time"}
        deadline: {$ref: "#/components/schemas/Time"}
        ended: {$ref: "#/components/schemas/Time"}
        abort_wanted: {type: boolean}
        fenced: {type: [string, "null"], description: The host that was declared dead meanwhile.}
        copies_disk: {type: boolean}
        max_mib_per_s: {$ref: "#/components/schemas/Measure"}
        estimated_s: {$ref: "#/components/schemas/Measure"}
        total_bytes: {$ref: "#/components/schemas/Measure"}
        sent_bytes: {$ref: "#/components/schemas/Measure"}
        remaining_bytes: {$ref: "#/components/schemas/Measure"}
        duration_s: {$ref: "#/components/schemas/Measure"}
        downtime_s: {$ref: "#/components/schemas/Measure"}
        kept_disks: {$ref: "#/components/schemas/Texts"}
        purge_wanted: {type: boolean}
    Plan:
      type: object
      required: [id, state, gain, move_count, moves]
      properties:
        id: {type: integer}
        state: {enum: [recommended, pending, running, done, rejected, expired, superseded]}
        created: {$ref: "#/components/schemas/Time"}
        expires: {$ref: "#/components/schemas/Time"}
        decided_by: {$ref: "#/components/schemas/Text"}
        gain: {type: number, description: Over payback_s and with the virtual carbon tax.}
        energy_saved_kwh: {type: number}
        carbon_saved_kg: {type: number}
        hosts_emptied: {type: integer}
        payback_s: {type: integer}
        currency: {type: string}
        synthetic: {type: boolean}
        move_count: {type: integer}
        moves: {type: [array, "null"], description: Null in a list., items: {$ref: "#/components/schemas/Move"}}
    Move:
      type: object
      properties:
        vm: {type: string}
        vm_uuid: {type: string, format: uuid}
        from: {$ref: "#/components/schemas/Text"}
        to: {$ref: "#/components/schemas/Text"}
        reason: {enum: [rule, overload, consolidate, cheaper, make_room]}
        explanation: {type: string}
        estimated_s: {$ref: "#/components/schemas/Measure"}
        estimated_downtime_s: {$ref: "#/components/schemas/Measure"}
        migration: {type: integer, description: Its id once it has started or 0.}
        skipped: {type: [string, "null"], description: Why it was dropped from a running plan.}
    Mode: {enum: [observe, approve, auto]}
    Balancer:
      type: object
      required: [mode, paused]
      properties:
        mode: {$ref: "#/components/schemas/Mode"}
        configured_mode: {$ref: "#/components/schemas/Mode"}
        paused: {type: boolean}
        pause_reason: {$ref: "#/components/schemas/Text"}
        failures_in_a_row: {type: integer}
        last_round: {$ref: "#/components/schemas/Time"}
        overload_ratio: {type: [number, "null"], description: Of the hosts with VMs in the last day.}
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
