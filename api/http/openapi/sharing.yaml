paths:
  /v1/projects:
    get:
      operationId: listProjects
      summary: List the projects that are configured or have had jobs, with their use
      responses:
        "200":
          description: The projects, by name.
          content:
            application/json:
              schema:
                type: object
                required: [projects, currency]
                properties:
                  projects: {type: array, items: {$ref: "#/components/schemas/Project"}}
                  currency: {type: string}
  /v1/projects/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getProject
      summary: Read a project and its use
      responses:
        "200":
          description: The project.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Project"}
  /v1/reservations:
    get:
      operationId: listReservations
      summary: List the reservations that have not ended
      responses:
        "200":
          description: The reservations.
          content:
            application/json:
              schema:
                type: object
                required: [reservations]
                properties:
                  reservations: {type: array, items: {$ref: "#/components/schemas/Reservation"}}
    post:
      operationId: createReservation
      summary: Reserve cores in advance
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Reservation"}
      responses:
        "201": {$ref: "#/components/responses/Reservation"}
  /v1/reservations/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getReservation
      summary: Read a reservation
      responses:
        "200": {$ref: "#/components/responses/Reservation"}
    delete:
      operationId: deleteReservation
      summary: Give a reservation up
      responses:
        "200": {$ref: "#/components/responses/Reservation"}
components:
  responses:
    Reservation:
      description: The reservation.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Reservation"}
  schemas:
    JobSpec:
      properties:
        priority: {type: integer, minimum: -1000, maximum: 1000, default: 0}
        interactive: {type: boolean, default: false}
        reservation: {type: [string, "null"]}
    Figures:
      properties:
        onsite_energy_kwh: {type: number, description: The part that sites generated themselves.}
    Use:
      type: object
      properties:
        core_hours: {type: [number, "null"]}
        carbon_kg: {type: [number, "null"]}
        cost: {type: [number, "null"], description: "Electricity, carbon tax and operating cost."}
        billed: {type: [number, "null"]}
    Project:
      type: object
      required: [name, used, budget, waiting_jobs, running_jobs, running_cores]
      properties:
        name: {type: [string, "null"], description: Null stands for the jobs without a project.}
        priority: {type: integer}
        share: {type: number}
        rate_ratio: {type: number}
        max_cores: {type: [integer, "null"]}
        max_jobs: {type: [integer, "null"]}
        max_interactive_cores: {type: [number, "null"], description: Null for those of the largest host.}
        budget: {$ref: "#/components/schemas/Use"}
        budget_period: {enum: [day, week, month, year]}
        period_start: {$ref: "#/components/schemas/Time"}
        period_end: {$ref: "#/components/schemas/Time"}
        used: {$ref: "#/components/schemas/Use"}
        recent_core_hours: {type: number, description: What fair share goes by.}
        waiting_jobs: {type: integer}
        running_jobs: {type: integer}
        running_cores: {type: integer}
    Reservation:
      type: object
      required: [name, site, cores, start, end]
      properties:
        name: {type: string}
        project: {type: [string, "null"]}
        site: {type: string}
        model: {type: [string, "null"]}
        cores: {type: integer, minimum: 1}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        notice_s: {type: integer, minimum: 0, default: 900}
