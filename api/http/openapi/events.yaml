paths:
  /v1/events:
    get:
      operationId: followEvents
      summary: Follow changes of state as server-sent events
      description: >-
        An event's kind is job, migration, plan or host, and its data has `time`, `state`, and `id`
        or `name`. One of kind gap says that older ones, kept for a day, are gone.
      parameters:
        - {name: after, in: query, description: An event's id. By default the newest., schema: {type: integer, minimum: 0}}
        - {name: Last-Event-ID, in: header, description: The same., schema: {type: integer, minimum: 0}}
      responses:
        "200":
          description: A stream that lasts until the token or the controller ends.
          content:
            text/event-stream:
              schema: {type: string}
