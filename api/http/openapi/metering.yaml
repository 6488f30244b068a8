paths:
  /v1/hosts/{name}/reports:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: postHostReport
      summary: Report a host's readings, and get its orders
      description: >
        For the host's agent token or an admin. An agent sends all keys, and a PDU or meter only
        `readings`. The reply comes once the report is committed, and a reading that is sent
        again is not counted again. The body may have 16 MiB.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/HostReport"}
            example: {readings: [{end: "2030-01-01T08:00:00Z", duration_s: 60, power_w: 310}]}
      responses:
        "200":
          description: All that the host should have in force.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/HostOrders"}
  /v1/server-models:
    get:
      operationId: listServerModels
      summary: The power curves in force, and how well they predict the hosts' readings
      responses:
        "200":
          description: All server models.
          content:
            application/json:
              schema:
                type: object
                required: [server_models]
                properties:
                  server_models: {type: array, items: {$ref: "#/components/schemas/ServerModel"}}
components:
  schemas:
    Measure: {type: [number, "null"], description: Null if unknown.}
    Figures:
      properties:
        measured: {type: boolean, description: Some of the IT energy was measured.}
        measured_share: {type: number, minimum: 0, maximum: 1, description: Of the IT energy.}
    Host:
      properties:
        metering:
          type: [object, "null"]
          description: Null until its agent or a meter has reported.
          properties:
            read_until: {type: [string, "null"], format: date-time}
            power_w: {$ref: "#/components/schemas/Measure"}
            measured_share: {$ref: "#/components/schemas/Measure"}
            agent_heard: {type: [string, "null"], format: date-time}
            agent_silent: {type: boolean}
            clock_skew_s: {$ref: "#/components/schemas/Measure"}
            sets_frequency: {type: boolean}
            ordered_package_limit_w: {$ref: "#/components/schemas/Measure"}
            package_limit_w: {$ref: "#/components/schemas/Measure"}
            abilities: {type: array, items: {$ref: "#/components/schemas/Ability"}}
            leases: {type: array, items: {$ref: "#/components/schemas/LeaseStatus"}}
    Ability:
      type: object
      required: [name, state]
      properties:
        name: {enum: [rapl, redfish, counters, cpufreq, power_limit]}
        state: {enum: [works, absent, broken]}
        detail: {$ref: "#/components/schemas/Text"}
        hint: {$ref: "#/components/schemas/Text"}
    LeaseStatus:
      type: object
      required: [job, state]
      properties:
        job: {type: string}
        state: {enum: [waiting, set, held, refused, failed]}
        cpus: {$ref: "#/components/schemas/Text"}
        frequency_ghz: {$ref: "#/components/schemas/Measure"}
        reason: {$ref: "#/components/schemas/Text"}
    HostReading:
      type: object
      required: [end]
      description: Needs `start` or `duration_s`, and from a meter `power_w` or `wall_j`.
      properties:
        number: {type: [number, "null"], description: Rises within the stream.}
        start: {type: string, format: date-time}
        end: {type: string, format: date-time}
        duration_s: {type: number, maximum: 86400}
        power_w: {$ref: "#/components/schemas/Measure"}
        wall_j: {$ref: "#/components/schemas/Measure"}
        package_j: {$ref: "#/components/schemas/Measure"}
        dram_j: {$ref: "#/components/schemas/Measure"}
        cpu_s: {$ref: "#/components/schemas/Measure"}
        utilisation: {$ref: "#/components/schemas/Measure"}
        frequency_ghz: {$ref: "#/components/schemas/Measure"}
        instructions: {$ref: "#/components/schemas/Measure"}
        cycles: {$ref: "#/components/schemas/Measure"}
        cache_misses: {$ref: "#/components/schemas/Measure"}
        domains:
          type: array
          items:
            type: object
            required: [uuid, cpu_s]
            properties:
              uuid: {type: string}
              cpu_s: {type: number}
              frequency_ghz: {$ref: "#/components/schemas/Measure"}
    HostReport:
      type: object
      required: [readings]
      properties:
        stream: {type: string, description: Names an agent's series of readings.}
        clock: {type: string, format: date-time}
        package_limit_w: {$ref: "#/components/schemas/Measure"}
        abilities: {type: array, items: {$ref: "#/components/schemas/Ability"}}
        leases: {type: array, items: {$ref: "#/components/schemas/LeaseStatus"}}
        readings: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/HostReading"}}
    HostOrders:
      type: object
      required: [term, valid_s, leases]
      properties:
        term:
          type: integer
          description: Rises with each new leader. While its orders are valid, an agent ignores an older term's.
        valid_s: {type: number}
        package_limit_w: {$ref: "#/components/schemas/Measure"}
        leases:
          type: array
          items:
            type: object
            properties:
              job: {type: string}
              cores: {type: integer}
              frequency_ghz: {type: number}
              domains: {type: array, items: {type: string}}
    PowerCurve:
      type: object
      properties:
        power_w: {type: array, items: {type: number}}
        dvfs_exponent: {type: number}
        migration_power_ratio: {type: number}
    ServerModel:
      allOf: [{$ref: "#/components/schemas/PowerCurve"}]
      type: object
      properties:
        name: {type: string}
        source: {enum: [configured, fitted]}
        configured: {$ref: "#/components/schemas/PowerCurve"}
        measured_migrations: {type: integer}
        fit:
          type: [object, "null"]
          description: The latest. Errors are mean absolute ratios on readings that it had not seen.
          properties:
            power_w: {type: array, items: {type: number}}
            dvfs_exponent: {type: number}
            samples: {type: integer}
            lowest_load: {type: number}
            highest_load: {type: number}
            estimator_inputs: {type: array, items: {type: string}}
            curve_error: {$ref: "#/components/schemas/Measure"}
            estimator_error: {$ref: "#/components/schemas/Measure"}
            configured_error: {$ref: "#/components/schemas/Measure"}
            better_than_configured: {type: boolean}
