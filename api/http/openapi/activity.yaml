paths:
  /:
    get:
      operationId: getDashboard
      summary: The dashboard
      responses:
        "200": {description: Its page., content: {text/html: {}}}
  /assets/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getAsset
      summary: A script, style sheet or picture of the dashboard
      responses:
        "200": {description: The file., content: {"*/*": {}}}
  /v1/power:
    get:
      operationId: getPower
      summary: Read what each site draws now
      description: A host counts with its last five minutes' latest reading, or else by its model.
      responses:
        "200":
          description: All sites.
          content:
            application/json:
              schema:
                type: object
                required: [time, sites]
                properties:
                  time: {$ref: "#/components/schemas/Time"}
                  sites:
                    type: array
                    items:
                      allOf: [{$ref: "#/components/schemas/Sources"}]
                      required: [name, it_power_w, power_w]
                      properties:
                        name: {type: string}
                        it_power_w: {type: number}
                        power_w: {type: number, description: With cooling and losses.}
  /v1/load:
    get:
      operationId: getLoad
      summary: Read the jobs' past and planned IT power, by site and hour
      parameters:
        - $ref: "#/components/parameters/activity_from"
        - $ref: "#/components/parameters/activity_to"
      responses:
        "200":
          description: The mean of each hour. A project's token sees its own jobs only.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Sources"}]
                required: [from, to, sites]
                properties:
                  from: {$ref: "#/components/schemas/Time"}
                  to: {$ref: "#/components/schemas/Time"}
                  sites:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        series:
                          type: array
                          items:
                            type: object
                            required: [start, used_w, planned_w]
                            properties:
                              start: {$ref: "#/components/schemas/Time"}
                              used_w: {type: number, description: From the ledger.}
                              planned_w: {type: number, description: From where the ledger ends.}
  /v1/timeline:
    get:
      operationId: getTimeline
      summary: List where and when jobs ran, run and will run
      description: The last runs that ended in the period, and the first that are open or planned in it.
      parameters:
        - $ref: "#/components/parameters/activity_from"
        - $ref: "#/components/parameters/activity_to"
        - {name: limit, in: query, description: Of each of the two., schema: {type: integer, minimum: 1, maximum: 1000, default: 500}}
      responses:
        "200":
          description: The runs, by their start.
          content:
            application/json:
              schema:
                type: object
                required: [from, to, truncated, runs]
                properties:
                  from: {$ref: "#/components/schemas/Time"}
                  to: {$ref: "#/components/schemas/Time"}
                  truncated: {type: boolean, description: The limit has left some out.}
                  runs:
                    type: array
                    items:
                      type: object
                      required: [job, state, site, start, end]
                      properties:
                        job: {type: integer}
                        name: {$ref: "#/components/schemas/Text"}
                        state: {$ref: "#/components/schemas/State"}
                        site: {type: string}
                        start: {$ref: "#/components/schemas/Time"}
                        end: {$ref: "#/components/schemas/Time"}
                        frequency_ghz: {type: number}
                        cores: {type: [integer, "null"]}
                        late: {type: boolean}
components:
  parameters:
    activity_from: {name: from, in: query, description: By default a day ago., schema: {type: string, format: date-time}}
    activity_to: {name: to, in: query, description: By default in a day. The period is 31 days at most., schema: {type: string, format: date-time}}
  schemas:
    Sources:
      type: object
      description: Where some of the power comes from.
      properties:
        measured: {type: boolean}
        modelled: {type: boolean}
        simulated: {type: boolean}
