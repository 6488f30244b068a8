paths:
  /v1/feeds:
    get:
      operationId: listFeeds
      summary: List the feeds, with their age and last error
      responses:
        "200":
          description: All feeds, by site.
          content:
            application/json:
              schema:
                type: object
                required: [feeds]
                properties:
                  feeds: {type: array, items: {$ref: "#/components/schemas/Feed"}}
  /v1/sites/{name}/series:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getSeries
      summary: Read a site's past and forecast signals in even steps
      parameters:
        - $ref: "#/components/parameters/series_from"
        - $ref: "#/components/parameters/series_to"
        - {name: step, in: query, description: A minute or more; by default 1h., schema: {type: string}}
      responses:
        "200":
          description: The mean of each step. What the site lacks is null.
          content:
            application/json:
              schema:
                type: object
                required: [site, time, step_s, series]
                properties:
                  site: {type: string}
                  currency: {type: string}
                  time: {$ref: "#/components/schemas/Time"}
                  step_s: {type: integer}
                  synthetic: {type: boolean}
                  accounting: {$ref: "#/components/schemas/Accounting"}
                  basis: {$ref: "#/components/schemas/Basis"}
                  series:
                    type: array
                    items:
                      type: object
                      properties:
                        start: {$ref: "#/components/schemas/Time"}
                        carbon_g_per_kwh: {type: number}
                        price_per_mwh: {type: number, description: With the tariff.}
                        generation_w: {$ref: "#/components/schemas/Measure"}
                        temperature_c: {$ref: "#/components/schemas/Measure"}
                        humidity_percent: {$ref: "#/components/schemas/Measure"}
                        pue: {type: number, description: With every host at half load.}
                        estimated: {type: boolean}
    put:
      operationId: putSeries
      summary: Deliver values of one of a site's series
      description: >-
        Values are in g/kWh, the fleet's currency per MWh before any tariff, W, C or percent. An
        actual value stands over an estimate, and otherwise the later issue stands. Carbon and prices
        for times that have passed correct the ledger.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [quantity, points]
              properties:
                quantity: {$ref: "#/components/schemas/Quantity"}
                source: {type: string, default: api}
                accounting: {$ref: "#/components/schemas/Accounting"}
                basis: {$ref: "#/components/schemas/Basis"}
                issued_at: {$ref: "#/components/schemas/Time"}
                points:
                  type: array
                  minItems: 1
                  maxItems: 200000
                  items: {$ref: "#/components/schemas/Point"}
      responses:
        "200":
          description: They are stored.
          content:
            application/json:
              schema:
                type: object
                properties:
                  points: {type: integer}
                  changed: {type: boolean, description: False if all were known or outranked.}
  /v1/sites/{name}/points:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getPoints
      summary: Read the delivered values of a series, with their source, kind and time of issue
      parameters:
        - {name: quantity, in: query, description: By default carbon., schema: {$ref: "#/components/schemas/Quantity"}}
        - $ref: "#/components/parameters/series_from"
        - $ref: "#/components/parameters/series_to"
        - name: issued_by
          in: query
          description: Gives the whole of the last forecast that was issued by then, as it was issued.
          schema: {type: string, format: date-time}
      responses:
        "200":
          description: The points, in order.
          content:
            application/json:
              schema:
                type: object
                required: [points]
                properties:
                  site: {type: string}
                  quantity: {$ref: "#/components/schemas/Quantity"}
                  points:
                    type: array
                    items:
                      allOf: [{$ref: "#/components/schemas/Point"}]
                      properties:
                        source: {type: string}
                        accounting: {$ref: "#/components/schemas/Accounting"}
                        basis: {$ref: "#/components/schemas/Basis"}
                        issued_at: {$ref: "#/components/schemas/Time"}
  /v1/hosts:
    post:
      operationId: joinHost
      summary: Let a host join the fleet
      description: A configured host that has left comes back with only its name.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name]
              properties:
                name: {type: string}
                site: {type: string}
                model: {type: string}
                driver: {enum: [libvirt, simulated, slurm]}
                uri: {type: string}
                peer_uri: {type: string}
                migration_uri: {type: string}
                accelerator: {enum: [auto, kvm, emulation]}
                rack: {type: string}
                storage: {type: string}
      responses:
        "201": {$ref: "#/components/responses/Host"}
  /v1/hosts/{name}:
    delete:
      operationId: removeHost
      summary: Let a host leave the fleet
      description: Refused with 409 while it holds a job, a VM or a move. The ledger keeps its part.
      responses:
        "200":
          description: It has left.
          content:
            application/json:
              schema:
                type: object
                properties: {name: {type: string}, left: {const: true}}
components:
  parameters:
    series_from: {name: from, in: query, description: By default a day ago., schema: {type: string, format: date-time}}
    series_to: {name: to, in: query, description: By default in two days., schema: {type: string, format: date-time}}
  schemas:
    Quantity: {enum: [carbon, price, generation, temperature, humidity]}
    Accounting: {enum: [average, marginal, null]}
    Basis: {enum: [lifecycle, direct, null]}
    Point:
      type: object
      required: [start, end, value]
      properties:
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        value: {type: number}
        estimated: {type: boolean, description: A forecast. All but prices are one if they lie ahead.}
    Site:
      properties:
        carbon:
          properties:
            accounting: {$ref: "#/components/schemas/Accounting"}
            basis: {$ref: "#/components/schemas/Basis"}
        feeds: {type: array, items: {$ref: "#/components/schemas/Feed"}}
    Feed:
      type: object
      properties:
        site: {type: string}
        signal: {enum: [carbon, price, generation, weather]}
        service: {type: string}
        zone: {$ref: "#/components/schemas/Text"}
        accounting: {$ref: "#/components/schemas/Accounting"}
        basis: {$ref: "#/components/schemas/Basis"}
        state: {enum: [waiting, ok, failing]}
        age_s: {type: [integer, "null"], description: Since the last success.}
        last_success: {$ref: "#/components/schemas/Time"}
        last_attempt: {$ref: "#/components/schemas/Time"}
        next_attempt: {$ref: "#/components/schemas/Time"}
        failures: {type: integer, description: In a row.}
        last_error: {$ref: "#/components/schemas/Text"}
        last_error_at: {$ref: "#/components/schemas/Time"}
        note: {$ref: "#/components/schemas/Text"}
        issued_at: {$ref: "#/components/schemas/Time"}
        covers_until: {$ref: "#/components/schemas/Time"}
