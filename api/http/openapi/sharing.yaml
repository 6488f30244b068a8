components:
  schemas:
    JobSpec:
      properties:
        priority: {type: integer, minimum: -1000, maximum: 1000, default: 0}
        interactive: {type: boolean, default: false}
        reservation: {type: [string, "null"]}
