paths:
  /v1/caller:
    get:
      operationId: getCaller
      summary: Who this token is for, and what it may do
      responses:
        "200":
          description: The token's holder.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Caller"}
  /v1/tokens:
    get:
      operationId: listTokens
      summary: List tokens, newest first, without their secrets
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/fleet_limit"
      responses:
        "200":
          description: A page of tokens.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - required: [tokens]
                    properties:
                      tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
    post:
      operationId: createToken
      summary: Create a token, whose secret only this reply shows
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Caller"}
      responses:
        "201": {$ref: "#/components/responses/Token"}
  /v1/tokens/{id}:
    delete:
      operationId: revokeToken
      summary: Revoke a token; other controllers follow within a second
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200": {$ref: "#/components/responses/Token"}
  /v1/audit:
    get:
      operationId: listAudit
      summary: Who changed what and who was denied, newest first
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/history_limit"
      responses:
        "200":
          description: A page of the audit log.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - required: [audit]
                    properties:
                      audit: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
components:
  responses:
    Token:
      description: The token.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Token"}
  schemas:
    Caller:
      type: object
      required: [name, role]
      properties:
        name: {type: string, minLength: 1, maxLength: 200}
        role: {enum: [viewer, submitter, operator, admin, agent]}
        projects: {$ref: "#/components/schemas/Texts", description: Null for all. Only for a viewer or a submitter.}
        host: {$ref: "#/components/schemas/Text", description: The one that an agent speaks for.}
        expires: {$ref: "#/components/schemas/Time", description: By default a year from now.}
    Token:
      allOf:
        - $ref: "#/components/schemas/Caller"
        - required: [id, state, created, revoked]
          properties:
            id: {type: integer}
            state: {enum: [valid, expired, revoked]}
            created: {$ref: "#/components/schemas/Time"}
            revoked: {$ref: "#/components/schemas/Time"}
            token: {type: string, description: The secret.}
    AuditEntry:
      type: object
      required: [id, time, token_id, caller, address, method, path, status, requests, detail]
      properties:
        id: {type: integer}
        time: {$ref: "#/components/schemas/Time"}
        token_id: {type: [integer, "null"]}
        caller: {$ref: "#/components/schemas/Text"}
        address: {type: string}
        method: {type: string}
        path: {type: string}
        status: {type: integer}
        requests: {type: integer, description: How many like requests this entry stands for.}
        detail: {$ref: "#/components/schemas/Text", description: What was made or an operator's body.}
