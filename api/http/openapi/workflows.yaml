paths:
  /v1/workflows:
    post:
      operationId: submitWorkflow
      summary: Submit many jobs at once, all or none
      description: >-
        A batch, a graph, or a record in WfFormat 1.5. The limits are 64 MiB, 500,000 jobs with
        the tasks of arrays, 5,000,000 links and 16 levels.
      parameters:
        - name: dry_run
          in: query
          description: Check it, and store nothing.
          schema: {type: boolean, default: false}
        - name: Idempotency-Key
          in: header
          description: A repeat returns the same workflow. The same key with another is refused.
          schema: {type: string, minLength: 1, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
                - $ref: "#/components/schemas/WorkflowSpec"
                - {type: array, minItems: 1, items: {type: object}}
                - {type: object, description: WfFormat 1.5., required: [workflow], properties: {workflow: {type: object}}}
      responses:
        "200": {$ref: "#/components/responses/Explanation"}
        "201": {$ref: "#/components/responses/Workflow"}
    get:
      operationId: listWorkflows
      summary: List workflows and arrays, newest first
      parameters:
        - $ref: "#/components/parameters/history_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [workflows]
                properties:
                  workflows: {type: array, items: {$ref: "#/components/schemas/Workflow"}}
  /v1/workflows/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getWorkflow
      summary: Read how far a workflow or array has come
      responses:
        "200": {$ref: "#/components/responses/Workflow"}
    delete:
      operationId: cancelWorkflow
      summary: Cancel all of its jobs that have not ended
      responses:
        "200": {$ref: "#/components/responses/Workflow"}
components:
  responses:
    Workflow:
      description: The workflow or array.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Workflow"}
  schemas:
    JobSpec:
      properties:
        array: {type: [string, "null"], description: "Indices and a limit, as in 0-99:2%4. The reply is then a Workflow."}
        script: {type: [string, "null"], description: "Runs in place of the command's first word."}
        env: {type: [object, "null"], additionalProperties: {type: string}}
    Job:
      properties:
        workflow: {type: [integer, "null"], description: The workflow or array that it is part of.}
        array_index: {type: [integer, "null"]}
        parents: {type: array, items: {type: integer}, description: The jobs that must succeed first. Not in lists.}
    WorkflowSpec:
      type: object
      description: Any other key of a job is a default for those in the list.
      required: [jobs]
      properties:
        name: {type: [string, "null"]}
        after: {type: [array, "null"], items: {type: [string, integer]}}
        not_before: {$ref: "#/components/schemas/Time"}
        deadline: {$ref: "#/components/schemas/Time"}
        jobs: {type: array, minItems: 1, items: {type: object, description: "A job, or such a list again."}}
    Workflow:
      type: object
      required: [id, kind, state, submitted, job_count, counts]
      properties:
        id: {type: integer, description: No job has the same.}
        kind: {enum: [array, workflow]}
        state: {$ref: "#/components/schemas/State"}
        name: {type: [string, "null"]}
        project: {type: [string, "null"]}
        submitted: {$ref: "#/components/schemas/Time"}
        deadline: {$ref: "#/components/schemas/Time"}
        critical_path_s: {type: number}
        job_count: {type: integer}
        counts: {type: object, additionalProperties: {type: integer}, description: Of its jobs in each state.}
        ids: {type: array, items: {type: integer}, description: "Of its jobs, as they were written. Only on submission."}
