-- The fleet that all controllers follow. Each version counts the changes to one layer of it.
CREATE TABLE world (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    configuration text, -- the file's text
    configuration_version bigint NOT NULL DEFAULT 0,
    fleet_version bigint NOT NULL DEFAULT 0, -- the configuration, or what amends it
    series_version bigint NOT NULL DEFAULT 0
);
INSERT INTO world DEFAULT VALUES;

-- The last file that each controller offered, so that a restart does not undo a later one.
CREATE TABLE offered_configurations (
    controller text PRIMARY KEY,
    digest bytea NOT NULL
);

-- Hosts that have joined through the API, and configured hosts that have left.
CREATE TABLE host_changes (
    name text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    joined text -- JSON; null for one that has left
);

CREATE TABLE series_points (
    site text,
    quantity text,
    start timestamptz,
    finish timestamptz NOT NULL,
    value float8 NOT NULL, -- g/kWh, the fleet's currency per MWh before any tariff, C or percent
    estimated boolean NOT NULL,
    source text NOT NULL,
    accounting text NOT NULL,
    basis text NOT NULL,
    issued timestamptz NOT NULL,
    PRIMARY KEY (site, quantity, start),
    CONSTRAINT is_an_interval CHECK (start < finish)
);

-- The last delivery that changed each series.
CREATE TABLE series (
    site text,
    quantity text,
    version bigint NOT NULL, -- the world's series_version
    source text NOT NULL,
    accounting text NOT NULL,
    basis text NOT NULL,
    issued timestamptz NOT NULL,
    received timestamptz NOT NULL,
    PRIMARY KEY (site, quantity)
);

-- Forecasts as they were issued, whatever has replaced them since.
CREATE TABLE series_forecasts (
    site text,
    quantity text,
    issued timestamptz,
    source text NOT NULL,
    accounting text NOT NULL,
    basis text NOT NULL,
    points text NOT NULL, -- JSON
    PRIMARY KEY (site, quantity, issued)
);

CREATE TABLE feeds (
    site text,
    signal text,
    digest text NOT NULL, -- of its settings; a feed with others starts afresh
    attempted timestamptz NOT NULL,
    succeeded timestamptz,
    due timestamptz NOT NULL,
    service_free timestamptz NOT NULL, -- until then its service gets no request from any feed
    failures integer NOT NULL CHECK (failures >= 0), -- in a row
    note text, -- on the last success
    error text,
    error_at timestamptz,
    PRIMARY KEY (site, signal)
);

-- Periods of the ledger that were priced with values which have changed since. The leader works
-- through them hour by hour, and on to the present, since later savings look back at them.
CREATE TABLE ledger_corrections (
    version bigint, -- the series_version that has the new values
    site text,
    quantity text,
    hour timestamptz NOT NULL, -- the next to correct
    finish timestamptz NOT NULL,
    PRIMARY KEY (version, site, quantity)
);
