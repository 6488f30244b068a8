paths:
  /v1/uploads:
    get:
      operationId: listUploads
      summary: List the uploads of the caller's projects, newest first
      parameters:
        - $ref: "#/components/parameters/file_project"
        - $ref: "#/components/parameters/history_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [uploads]
                properties:
                  uploads: {type: array, items: {$ref: "#/components/schemas/File"}}
  /v1/uploads/{name}:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "#/components/parameters/file_project"
    put:
      operationId: putUpload
      summary: Upload a file of up to 64 MiB
      description: >-
        Sending the same bytes again puts its expiry off. Other bytes replace it, unless a job that
        has not ended is to read it.
      requestBody:
        content:
          application/octet-stream: {}
      responses:
        "200": {$ref: "#/components/responses/File"}
    get:
      operationId: getUpload
      summary: Download an upload
      responses:
        "200":
          description: Its bytes.
          content:
            application/octet-stream: {}
    delete:
      operationId: deleteUpload
      summary: Delete an upload, unless a job that has not ended is to read it
      responses:
        "200": {$ref: "#/components/responses/File"}
  /v1/jobs/{id}/outputs:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getOutputs
      summary: List the outputs that a job returned, or download one
      parameters:
        - {name: name, in: query, description: The output's path., schema: {type: string}}
        - $ref: "#/components/parameters/history_limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page, or with `name` the bytes.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                required: [outputs]
                properties:
                  outputs: {type: array, items: {$ref: "#/components/schemas/File"}}
            application/octet-stream: {}
    delete:
      operationId: deleteOutput
      summary: Delete an output, unless a job that has not ended is to read it
      parameters:
        - {name: name, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/File"}
  /v1/stores:
    get:
      operationId: listStores
      summary: List the stores that the caller may use, and the limits on the API's own files
      responses:
        "200":
          description: The stores.
          content:
            application/json:
              schema:
                type: object
                required: [stores, api_site, file_limit_bytes, project_limit_gib, keep_s]
                properties:
                  api_site: {type: string}
                  file_limit_bytes: {type: integer}
                  project_limit_gib: {type: number}
                  keep_s: {type: integer}
                  stores:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        site: {type: string}
                        writable: {type: boolean}
                        file_limit_gib: {type: number}
  /v1/links:
    get:
      operationId: listLinks
      summary: How files move from each site to each, as configured and as learned
      responses:
        "200":
          description: The links, also those within a site.
          content:
            application/json:
              schema:
                type: object
                required: [links]
                properties:
                  currency: {type: string}
                  links: {type: array, items: {$ref: "#/components/schemas/Link"}}
components:
  parameters:
    file_project: {name: project, in: query, description: By default the token's only one., schema: {type: string}}
  responses:
    File:
      description: The file's description.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/File"}
  schemas:
    File:
      type: object
      required: [name, project, size_bytes, sha256, expires]
      properties:
        id: {type: integer}
        name: {type: string}
        project: {type: [string, "null"]}
        size_bytes: {type: integer}
        sha256: {type: string}
        created: {$ref: "#/components/schemas/Time"}
        expires: {$ref: "#/components/schemas/Time"}
    Link:
      type: object
      properties:
        from: {type: string}
        to: {type: string}
        gbit_per_s: {type: number, description: What planners use for one file.}
        configured_gbit_per_s: {type: number}
        learned_gbit_per_s: {type: [number, "null"]}
        transfers: {type: integer, description: That it has been learned from.}
        measured: {$ref: "#/components/schemas/Time"}
        latency_ms: {type: number}
        egress_price_per_gb: {type: number}
        energy_kwh_per_gb: {type: number}
    JobFile:
      type: object
      description: An input names one of upload, store and job. An output may name a store.
      properties:
        path: {type: [string, "null"], description: Below the working directory.}
        upload: {type: [string, "null"]}
        store: {type: [string, "null"]}
        job: {type: [string, "null"], description: An id or a step's name.}
        file: {type: [string, "null"], description: In the store or among the job's outputs.}
        size_bytes: {type: [number, "null"], minimum: 0, description: For planning.}
    JobSpec:
      properties:
        inputs: {type: [array, "null"], maxItems: 10000, items: {$ref: "#/components/schemas/JobFile"}}
        outputs: {type: [array, "null"], maxItems: 10000, items: {$ref: "#/components/schemas/JobFile"}}
        architecture: {type: [string, "null"]}
        labels: {type: [array, "null"], maxItems: 64, items: {type: string}}
        host_memory_gib: {type: [number, "null"], minimum: 0}
    Option:
      properties:
        transfer:
          type: object
          description: Of a job with files. The option's own figures include it.
          properties:
            duration_s: {type: number}
            size_gb: {type: number}
            energy_kwh: {type: number}
            egress_cost: {type: number}
    Figures:
      properties:
        network_energy_kwh: {type: number, description: The part of energy_kwh that moved files.}
