paths:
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
        - $ref: "#/components/parameters/ledger_project"
        - $ref: "#/components/parameters/job"
        - $ref: "#/components/parameters/vm"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Report"}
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
        - $ref: "#/components/parameters/ledger_project"
        - $ref: "#/components/parameters/job"
        - $ref: "#/components/parameters/vm"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Report"}
components:
  responses:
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
  schemas:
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
