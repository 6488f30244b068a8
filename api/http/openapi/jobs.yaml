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
        "201":
          description: The job or, for an array, the whole of it.
          content:
            application/json:
              schema:
                anyOf: [{$ref: "#/components/schemas/Job"}, {$ref: "#/components/schemas/Workflow"}]
    get:
      operationId: listJobs
      summary: List jobs, newest first
      parameters:
        - $ref: "#/components/parameters/state"
        - {name: name, in: query, description: Only jobs whose name begins so in either case., schema: {type: string, minLength: 1}}
        - {name: at_risk, in: query, description: Only open jobs that will end after their deadline., schema: {type: boolean}}
        - {name: workflow, in: query, description: Only the jobs of this workflow or array., schema: {type: integer, minimum: 1}}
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
  /v1/jobs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getJob
      summary: Read a job
      responses:
        "200": {$ref: "#/components/responses/Job"}
    delete:
      operationId: cancelJob
      summary: Cancel a job
      description: >-
        A waiting job is cancelled at once, and a running one when its VMs are gone. One that has
        ended stays as it is. Safe to repeat.
      responses:
        "200": {$ref: "#/components/responses/Job"}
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
  /v1/jobs/{id}/explanation:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getExplanation
      summary: Read why a job got its site, time and frequency
      responses:
        "200": {$ref: "#/components/responses/Explanation"}
components:
  responses:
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
  schemas:
    State: {enum: [queued, planned, running, suspended, succeeded, failed, cancelled]}
    JobSpec:
      type: object
      required: [command, runtime_s]
      properties:
        name: {type: [string, "null"], maxLength: 256}
        project: {type: [string, "null"]}
        command: {type: array, minItems: 1, maxItems: 4096, items: {type: string}}
        image: {type: [string, "null"]}
        runtime_s: {type: number, minimum: 0, description: An estimate at the top frequency.}
        runtime_s_by_model:
          type: [object, "null"]
          additionalProperties: {type: number, exclusiveMinimum: 0}
          description: Its runtime on the server models that are named, in place of runtime_s.
        time_limit_s: {type: [number, "null"], minimum: 1}
        tasks: {type: integer, minimum: 1, default: 1}
        cores_per_task: {type: integer, minimum: 1, default: 1}
        memory_gib: {type: number, minimum: 0, description: For each task.}
        cpu_bound: {type: number, minimum: 0, maximum: 1, default: 1}
        not_before: {$ref: "#/components/schemas/Time"}
        deadline: {$ref: "#/components/schemas/Time"}
        sites: {type: [array, "null"], minItems: 1, items: {type: string}}
        home_site: {type: [string, "null"]}
        after: {type: [array, "null"], items: {type: [integer, string]}, description: "Jobs, arrays or workflows that must succeed first."}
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
        outcome: {enum: [exited, cancelled, time_limit, boot_failed, lost, unreachable, staging_failed, null]}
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
