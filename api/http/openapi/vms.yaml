paths:
  /v1/vms:
    get:
      operationId: listVms
      summary: List web VMs by name
      parameters:
        - {name: host, in: query, description: Only on this host., schema: {type: string}}
        - {name: site, in: query, description: Only at this site., schema: {type: string}}
        - $ref: "#/components/parameters/fleet_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [vms]
                properties:
                  vms: {type: array, items: {$ref: "#/components/schemas/Vm"}}
  /v1/vms/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getVm
      summary: Read a VM, by its name or its UUID
      responses:
        "200": {$ref: "#/components/responses/Vm"}
    patch:
      operationId: setVmRules
      summary: Change a VM's rules
      description: >-
        Rules that are left out stay. Null, an empty list or an empty text clears one.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/VmRules"}]
              unevaluatedProperties: false
      responses:
        "200": {$ref: "#/components/responses/Vm"}
  /v1/migrations:
    post:
      operationId: migrateVm
      summary: Move a VM while it runs
      description: >-
        A move that breaks a hard rule is refused with 409, and the detail names the rule.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [vm, to]
              properties:
                vm: {type: string, description: A name or a UUID.}
                to: {type: string, description: A host or else a site.}
      responses:
        "202": {$ref: "#/components/responses/Migration"}
    get:
      operationId: listMigrations
      summary: List migrations, newest first
      parameters:
        - {name: vm, in: query, description: Only this VM's., schema: {type: string}}
        - {name: kept_disks, in: query, description: Only those that left disks behind., schema: {type: boolean}}
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/history_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [migrations]
                properties:
                  migrations: {type: array, items: {$ref: "#/components/schemas/Migration"}}
  /v1/migrations/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getMigration
      summary: Read a migration and its progress
      responses:
        "200": {$ref: "#/components/responses/Migration"}
    delete:
      operationId: abortMigration
      summary: Abort a migration
      description: >-
        One that runs ends when its hosts confirm where the VM is, and may still succeed. One that
        has ended stays as it is. Safe to repeat.
      responses:
        "200": {$ref: "#/components/responses/Migration"}
  /v1/migrations/{id}/purge:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: purgeMigration
      summary: Delete the disks that a migration left on its source
      description: >-
        It waits until the VM's host has listed the VM again, and has ended when purge_wanted is
        false. If kept_disks remain, cause says why.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                force: {type: boolean, description: The VM is missing because it was deleted.}
      responses:
        "202": {$ref: "#/components/responses/Migration"}
  /v1/plans:
    get:
      operationId: listPlans
      summary: List the balancer's plans, newest first and without their moves
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/history_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [plans]
                properties:
                  plans: {type: array, items: {$ref: "#/components/schemas/Plan"}}
  /v1/plans/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getPlan
      summary: Read a plan with its moves and their reasons
      responses:
        "200": {$ref: "#/components/responses/Plan"}
  /v1/plans/{id}/approve:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: approvePlan
      summary: Let a pending plan's moves start
      responses:
        "200": {$ref: "#/components/responses/Plan"}
  /v1/plans/{id}/reject:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: rejectPlan
      summary: Drop a plan's moves that have not started
      responses:
        "200": {$ref: "#/components/responses/Plan"}
  /v1/balancer:
    get:
      operationId: getBalancer
      summary: Read the balancer's mode and whether it is paused
      responses:
        "200": {$ref: "#/components/responses/Balancer"}
    patch:
      operationId: changeBalancer
      summary: Set the mode, or pause or resume
      description: >-
        Give either mode or paused.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                mode: {$ref: "#/components/schemas/Mode"}
                paused: {type: boolean}
                pause_reason: {type: string, maxLength: 1000}
      responses:
        "200": {$ref: "#/components/responses/Balancer"}
components:
  responses:
    Vm:
      description: The VM.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Vm"}
    Migration:
      description: The migration.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Migration"}
    Plan:
      description: The plan.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Plan"}
    Balancer:
      description: The balancer's state.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Balancer"}
  schemas:
    VmRules:
      type: object
      properties:
        managed: {type: [boolean, "null"], description: Sunward moves only managed VMs.}
        pins: {$ref: "#/components/schemas/Texts"}
        sites: {$ref: "#/components/schemas/Texts"}
        affinity: {type: [array, "null"], maxItems: 1, items: {type: string}}
        anti_affinity: {$ref: "#/components/schemas/Texts"}
        users: {$ref: "#/components/schemas/Text"}
        max_latency_ms: {type: [number, "null"], minimum: 0}
    Vm:
      allOf: [{$ref: "#/components/schemas/VmRules"}]
      type: object
      required: [name, uuid, state, host, site, managed]
      properties:
        name: {type: string}
        uuid: {type: string, format: uuid}
        state: {enum: [running, paused, stopped, missing]}
        changed: {$ref: "#/components/schemas/Time"}
        host: {$ref: "#/components/schemas/Text"}
        site: {$ref: "#/components/schemas/Text"}
        also_on: {type: [string, "null"], description: A second host that runs it outside a move.}
        cpu_ghz: {type: number}
        used_ghz: {$ref: "#/components/schemas/Measure"}
        memory_gib: {type: number}
        disk_gib: {type: number}
        dirty_mib_per_s: {type: number}
        cpu_class: {$ref: "#/components/schemas/Text"}
        obstacle: {type: [string, "null"], description: What stops it from moving.}
        failed_hosts: {$ref: "#/components/schemas/Texts"}
        migration: {type: integer, description: The id of its open migration or 0.}
        moved: {$ref: "#/components/schemas/Time"}
    Migration:
      type: object
      required: [id, vm, from, to, state, progress]
      properties:
        id: {type: integer}
        vm: {type: string}
        vm_uuid: {type: string, format: uuid}
        from: {$ref: "#/components/schemas/Text"}
        to: {$ref: "#/components/schemas/Text"}
        state: {enum: [waiting, running, succeeded, failed, aborted]}
        progress: {type: number, minimum: 0, maximum: 1}
        origin: {enum: [balancer, person, drain]}
        plan: {type: integer, description: The id of its plan or 0.}
        reason: {$ref: "#/components/schemas/Text"}
        cause: {type: [string, "null"], description: Why it waits or is held up or did not arrive or a purge failed.}
        requested: {$ref: "#/components/schemas/Time"}
        started: {$ref: "#/components/schemas/Time"}
        deadline: {$ref: "#/components/schemas/Time"}
        ended: {$ref: "#/components/schemas/Time"}
        abort_wanted: {type: boolean}
        fenced: {type: [string, "null"], description: The host that was declared dead meanwhile.}
        copies_disk: {type: boolean}
        max_mib_per_s: {$ref: "#/components/schemas/Measure"}
        estimated_s: {$ref: "#/components/schemas/Measure"}
        total_bytes: {$ref: "#/components/schemas/Measure"}
        sent_bytes: {$ref: "#/components/schemas/Measure"}
        remaining_bytes: {$ref: "#/components/schemas/Measure"}
        duration_s: {$ref: "#/components/schemas/Measure"}
        downtime_s: {$ref: "#/components/schemas/Measure"}
        kept_disks: {$ref: "#/components/schemas/Texts"}
        purge_wanted: {type: boolean}
    Plan:
      type: object
      description: A list leaves out the moves.
      required: [id, state, gain, move_count]
      properties:
        id: {type: integer}
        state: {enum: [recommended, pending, running, done, rejected, expired, superseded]}
        created: {$ref: "#/components/schemas/Time"}
        expires: {$ref: "#/components/schemas/Time"}
        decided_by: {$ref: "#/components/schemas/Text"}
        gain: {type: number, description: Over payback_s and with the virtual carbon tax.}
        energy_saved_kwh: {type: number}
        carbon_saved_kg: {type: number}
        hosts_emptied: {type: integer}
        payback_s: {type: integer}
        currency: {type: string}
        synthetic: {type: boolean}
        move_count: {type: integer}
        moves: {type: [array, "null"], description: Null in a list., items: {$ref: "#/components/schemas/Move"}}
    Move:
      type: object
      properties:
        vm: {type: string}
        vm_uuid: {type: string, format: uuid}
        from: {$ref: "#/components/schemas/Text"}
        to: {$ref: "#/components/schemas/Text"}
        reason: {enum: [rule, overload, consolidate, cheaper, make_room]}
        explanation: {type: string}
        estimated_s: {$ref: "#/components/schemas/Measure"}
        estimated_downtime_s: {$ref: "#/components/schemas/Measure"}
        migration: {type: integer, description: Its id once it has started or 0.}
        skipped: {type: [string, "null"], description: Why it was dropped from a running plan.}
    Mode: {enum: [observe, approve, auto]}
    Balancer:
      type: object
      required: [mode, paused]
      properties:
        mode: {$ref: "#/components/schemas/Mode"}
        configured_mode: {$ref: "#/components/schemas/Mode"}
        paused: {type: boolean}
        pause_reason: {$ref: "#/components/schemas/Text"}
        failures_in_a_row: {type: integer}
        last_round: {$ref: "#/components/schemas/Time"}
        overload_ratio: {type: [number, "null"], description: Of the hosts with VMs in the last day.}
