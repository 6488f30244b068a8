paths:
  /v1/policy:
    get:
      operationId: getPolicy
      summary: Read the carbon policy
      responses:
        "200": {$ref: "#/components/responses/Policy"}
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
components:
  responses:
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
