components:
  schemas:
    JobSpec:
      properties:
        shape: {oneOf: [{$ref: "#/components/schemas/Shape"}, {type: "null"}]}
        preemptible: {type: boolean, default: false, description: It may be saved and resumed.}
        migratable: {type: boolean, default: false, description: It may be moved live.}
        rerunnable:
          type: boolean
          default: false
          description: It may be run again while an earlier attempt might still be running.
        retries:
          type: integer
          minimum: 0
          maximum: 100
          default: 3
          description: How often it is run again after being lost with a host.
    Shape:
      type: object
      description: The sizes that a job can run at. Its lists have one item for each.
      required: [kind]
      additionalProperties: false
      properties:
        kind: {enum: [rigid, moldable, evolving, malleable]}
        tasks: {type: array, maxItems: 16, items: {type: integer, minimum: 1}}
        cores_per_task: {type: array, maxItems: 16, items: {type: integer, minimum: 1}}
        speedup: {type: array, maxItems: 16, items: {type: number, minimum: 0.001}}
        runtime_s: {type: array, maxItems: 16, items: {type: number, minimum: 1}}
    Explanation:
      properties:
        size:
          type: object
          description: The size chosen for the start, if it is not the job's own.
          properties: {tasks: {type: integer}, cores_per_task: {type: integer}}
        legs:
          type: array
          description: The rest of a job that pauses, moves, or changes its size or speed.
          items:
            type: object
            required: [state, start, end]
            properties:
              state: {enum: [running, suspended]}
              start: {$ref: "#/components/schemas/Time"}
              end: {$ref: "#/components/schemas/Time"}
              tasks: {type: integer}
              cores_per_task: {type: integer}
              frequency_ghz: {type: number}
