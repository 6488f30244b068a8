paths:
  /v1/report:
    get:
      operationId: getReport
      summary: Report energy, Scope 2, SCI, water and money for every group of a period
      description: A project's token gets its own projects only.
      parameters:
        - name: period
          in: query
          description: Such as 2030, 2030-Q1, 2030-01, 2030-01-15, yesterday or last month.
          schema: {type: string, default: this month}
        - {name: from, in: query, description: "In place of period, a date or a time.", schema: {type: string}}
        - {name: to, in: query, description: "The end, which is left out; by default now.", schema: {type: string}}
        - {name: timezone, in: query, description: Where days begin., schema: {type: string, default: UTC}}
        - {name: group_by, in: query, schema: {enum: [site, project, job, vm], default: project}}
        - $ref: "#/components/parameters/site"
        - $ref: "#/components/parameters/ledger_project"
        - {name: format, in: query, schema: {enum: [json, csv], default: json}}
      responses:
        "200":
          description: All rows, which add up to the totals.
          content:
            text/csv: {}
            application/json:
              schema:
                type: object
                required: [from, to, complete, currency, timezone, rounded, group_by, totals, rows]
                properties:
                  from: {$ref: "#/components/schemas/Time"}
                  to: {$ref: "#/components/schemas/Time"}
                  complete: {type: boolean, description: The ledger covers the whole period.}
                  currency: {type: string}
                  timezone: {type: string}
                  rounded: {type: boolean, description: An edge was moved on to the next whole hour.}
                  ledger_start: {type: [string, "null"], format: date-time}
                  settled_until: {type: [string, "null"], format: date-time}
                  group_by: {enum: [site, project, job, vm]}
                  site: {$ref: "#/components/schemas/Text"}
                  projects: {type: [string, "null"], description: With commas between; null for all.}
                  totals:
                    description: Null if the period lies outside the ledger.
                    oneOf: [{$ref: "#/components/schemas/InventoryRow"}, {type: "null"}]
                  rows: {type: array, items: {$ref: "#/components/schemas/InventoryRow"}}
components:
  parameters:
    ledger_project: {name: project, in: query, description: Only this project's jobs., schema: {type: string}}
  schemas:
    InventoryRow:
      type: object
      description: A figure is null if it is unknown for any part of the row.
      required: [energy_kwh, scope2_location_kg, scope2_market_kg, sci_kg, water_l, measured_share]
      properties:
        kind: {enum: [site, project, job, vm, jobs, vms, migrations, idle]}
        site: {type: string}
        project: {$ref: "#/components/schemas/Text"}
        job: {type: [integer, "null"]}
        name: {$ref: "#/components/schemas/Text"}
        vm: {$ref: "#/components/schemas/Text"}
        vm_uuid: {$ref: "#/components/schemas/Text"}
        grid_energy_kwh: {type: number}
        contracted_energy_kwh: {type: [number, "null"]}
        scope2_location_kg: {type: [number, "null"], description: Never from a marginal signal.}
        scope2_location_basis: {$ref: "#/components/schemas/Text"}
        scope2_market_kg: {type: [number, "null"]}
        scope2_market_basis: {$ref: "#/components/schemas/Text"}
        embodied_kg: {type: [number, "null"]}
        core_hours: {type: number, description: Held by jobs and VMs.}
        sci_kg: {type: [number, "null"], description: carbon_kg and embodied_kg together.}
        sci_g_per_core_hour: {type: [number, "null"]}
        energy_kwh: {type: number, description: Of the facility.}
        it_energy_kwh: {type: number}
        network_energy_kwh: {type: number}
        onsite_energy_kwh: {type: number}
        carbon_kg: {type: number, description: "By the scheduling signal, as in the dashboards."}
        carbon_basis: {$ref: "#/components/schemas/Text"}
        water_l: {type: [number, "null"]}
        revenue: {type: number}
        energy_cost: {type: number}
        carbon_tax: {type: number}
        operating_cost: {type: number}
        sales_tax: {type: number}
        corporation_tax: {type: number}
        profit: {type: number}
        carbon_saved_kg: {type: number}
        cost_saved: {type: number}
        measured_share: {type: [number, "null"]}
        synthetic: {type: boolean}
        estimated: {type: boolean}
        measured: {type: boolean}
        modelled: {type: boolean}
        simulated: {type: boolean}
