paths:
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
  /v1/hosts/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getHost
      summary: Read a host
      responses:
        "200": {$ref: "#/components/responses/Host"}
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
components:
  responses:
    Host:
      description: The host.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Host"}
  schemas:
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
        driver: {enum: [libvirt, simulated, slurm]}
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
