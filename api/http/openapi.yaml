# What all routes share. /openapi.json merges in the files of openapi/, one for each area.
# Roles, and the replies 4XX and 503, are added from the table of routes.
openapi: 3.1.0
info:
  title: Sunward
  version: set when served
  description: >-
    Runs jobs where and when they cost the least money and carbon. Times are RFC 3339, units are in
    the names, and every error is an RFC 9457 problem document. A body may hold 1 MiB.
servers:
  - url: /
security:
  - token: []
paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Ask whether jobs are accepted
      responses:
        "200":
          description: They are.
          content:
            application/json:
              schema: {type: object, properties: {status: {enum: [ok]}}}
  /openapi.json:
    get:
      operationId: getOpenapi
      summary: Read this document
      responses:
        "200":
          description: This document.
          content:
            application/json:
              schema: {type: object}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer, minimum: 1}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    state: {name: state, in: query, description: One or more with commas between., schema: {type: string}}
    cursor: {name: cursor, in: query, description: The last page's next_cursor., schema: {type: string}}
    history_limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    fleet_limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
    from: {name: from, in: query, description: By default a day before the end., schema: {type: string, format: date-time}}
    to: {name: to, in: query, description: By default now., schema: {type: string, format: date-time}}
    step: {name: step, in: query, description: Seconds or a duration such as 6h or 1d., schema: {type: string}}
    group_by: {name: group_by, in: query, schema: {enum: [time, site, project, job, vm], default: time}}
    site: {name: site, in: query, description: Only this site., schema: {type: string}}
    job: {name: job, in: query, description: Only this job., schema: {type: integer, minimum: 1}}
    vm: {name: vm, in: query, description: Only this VM and its migrations., schema: {type: string}}
    limit:
      name: limit
      in: query
      description: By job or VM, so many of the largest get a group each and the rest share one.
      schema: {type: integer, minimum: 1, maximum: 10000, default: 100}
  responses:
    Problem:
      description: A refusal, which has changed nothing, or with 503 a request to try again.
      content:
        application/problem+json:
          schema:
            type: object
            required: [type, title, status, detail, field]
            properties:
              type: {type: string}
              title: {type: string}
              status: {type: integer}
              detail: {type: string}
              field: {type: [string, "null"], description: The key or parameter or header at fault.}
  schemas:
    Time: {type: [string, "null"], format: date-time}
    Text: {type: [string, "null"]}
    Texts: {type: [array, "null"], items: {type: string}}
    Measure: {type: [number, "null"], description: Null while it is not known.}
    Page:
      type: object
      required: [next_cursor]
      properties:
        next_cursor: {type: [string, "null"], description: Only null means that the page is the last.}
