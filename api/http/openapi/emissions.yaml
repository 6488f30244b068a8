# The Carbon Aware SDK's routes, in its own style. Values are in g/kWh.
paths:
  /emissions/bylocation:
    get:
      operationId: getEmissionsByLocation
      summary: A site's carbon intensity
      parameters:
        - $ref: "#/components/parameters/locations"
        - $ref: "#/components/parameters/time"
        - {name: toTime, in: query, schema: {type: string, format: date-time}}
      responses:
        "200": {$ref: "#/components/responses/Ratings"}
        "204": {description: There is no data for that time.}
  /emissions/bylocations:
    get:
      operationId: getEmissionsByLocations
      summary: Several sites' carbon intensity
      parameters:
        - $ref: "#/components/parameters/locations"
        - $ref: "#/components/parameters/time"
        - {name: toTime, in: query, schema: {type: string, format: date-time}}
      responses:
        "200": {$ref: "#/components/responses/Ratings"}
        "204": {description: There is no data for that time.}
  /emissions/bylocations/best:
    get:
      operationId: getBestEmissions
      summary: The lowest of those values
      parameters:
        - $ref: "#/components/parameters/locations"
        - $ref: "#/components/parameters/time"
        - {name: toTime, in: query, schema: {type: string, format: date-time}}
      responses:
        "200": {$ref: "#/components/responses/Ratings"}
        "204": {description: There is no data for that time.}
  /emissions/forecasts/current:
    get:
      operationId: getEmissionsForecasts
      summary: The forecast now in force, by default for a day
      parameters:
        - $ref: "#/components/parameters/locations"
        - {name: dataStartAt, in: query, schema: {type: string, format: date-time}}
        - {name: dataEndAt, in: query, schema: {type: string, format: date-time}}
        - {name: windowSize, in: query, description: In minutes., schema: {type: integer, minimum: 0}}
      responses:
        "200": {$ref: "#/components/responses/EmissionsForecasts"}
  /emissions/forecasts/batch:
    post:
      operationId: batchEmissionsForecasts
      summary: Forecasts from what was known at earlier times
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: array
              maxItems: 100
              items:
                type: object
                required: [location, requestedAt]
                properties:
                  location: {type: string}
                  requestedAt: {$ref: "#/components/schemas/Time"}
                  dataStartAt: {$ref: "#/components/schemas/Time"}
                  dataEndAt: {$ref: "#/components/schemas/Time"}
                  windowSize: {type: integer, minimum: 0}
      responses:
        "200": {$ref: "#/components/responses/EmissionsForecasts"}
  /emissions/average-carbon-intensity:
    get:
      operationId: getAverageEmissions
      summary: The mean over a period
      parameters:
        - {name: location, in: query, required: true, schema: {type: string}}
        - {name: startTime, in: query, required: true, schema: {type: string, format: date-time}}
        - {name: endTime, in: query, required: true, schema: {type: string, format: date-time}}
      responses:
        "200": {$ref: "#/components/responses/AverageEmissions"}
  /emissions/average-carbon-intensity/batch:
    post:
      operationId: batchAverageEmissions
      summary: The means over several periods
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: array
              maxItems: 100
              items:
                type: object
                required: [location, startTime, endTime]
                properties:
                  location: {type: string}
                  startTime: {$ref: "#/components/schemas/Time"}
                  endTime: {$ref: "#/components/schemas/Time"}
      responses:
        "200": {$ref: "#/components/responses/AverageEmissionsList"}
  /locations:
    get:
      operationId: getLocations
      summary: The sites, by name
      responses:
        "200": {$ref: "#/components/responses/Locations"}
components:
  parameters:
    locations: {name: location, in: query, required: true, description: A site's name., schema: {type: array, items: {type: string}}}
    time: {name: time, in: query, description: By default now., schema: {type: string, format: date-time}}
  responses:
    Ratings:
      description: A value for each site and interval.
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/Rating"}}
    EmissionsForecasts:
      description: A forecast for each site or item.
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/EmissionsForecast"}}
    AverageEmissions:
      description: The mean.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/AverageEmissions"}
    AverageEmissionsList:
      description: A mean for each item.
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/AverageEmissions"}}
    Locations:
      description: Their coordinates are null.
      content:
        application/json:
          schema: {type: object, additionalProperties: {type: object}}
  schemas:
    Rating:
      type: object
      required: [location, time, rating, duration]
      properties:
        location: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        rating: {type: number}
        duration: {type: string, description: "Such as 01:00:00."}
        estimated: {type: boolean}
        synthetic: {type: boolean}
    AverageEmissions:
      type: object
      required: [location, startTime, endTime, carbonIntensity]
      properties:
        location: {type: string}
        startTime: {$ref: "#/components/schemas/Time"}
        endTime: {$ref: "#/components/schemas/Time"}
        carbonIntensity: {type: number}
        estimated: {type: boolean}
        synthetic: {type: boolean}
    EmissionsForecast:
      type: object
      required: [generatedAt, requestedAt, location, optimalDataPoints, forecastData]
      properties:
        generatedAt: {$ref: "#/components/schemas/Time"}
        requestedAt: {$ref: "#/components/schemas/Time"}
        location: {type: string}
        dataStartAt: {$ref: "#/components/schemas/Time"}
        dataEndAt: {$ref: "#/components/schemas/Time"}
        windowSize: {type: integer}
        synthetic: {type: boolean}
        optimalDataPoints: {type: array, items: {$ref: "#/components/schemas/ForecastPoint"}}
        forecastData: {type: array, items: {$ref: "#/components/schemas/ForecastPoint"}}
    ForecastPoint:
      type: object
      required: [location, timestamp, duration, value]
      properties:
        location: {type: string}
        timestamp: {$ref: "#/components/schemas/Time"}
        duration: {type: integer, description: In minutes.}
        value: {type: number}
