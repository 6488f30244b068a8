-- What there is one of in a database. Sites, hosts and server models are stored by name
-- throughout, since the configuration may change between runs.
CREATE TABLE installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    currency text,
    settled_until timestamptz, -- the ledger is complete up to here
    status json,
    policy_version bigint NOT NULL DEFAULT 0 -- the one that the core follows
);
INSERT INTO installation DEFAULT VALUES;

CREATE TABLE policy (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    overrides json NOT NULL DEFAULT '{}' CHECK (json_typeof(overrides) = 'object'),
    version bigint NOT NULL DEFAULT 0
);
INSERT INTO policy DEFAULT VALUES;

CREATE TABLE tokens (
    holder text PRIMARY KEY,
    hash bytea NOT NULL CHECK (length(hash) = 32)
);

CREATE TABLE hosts (
    name text PRIMARY KEY,
    up boolean NOT NULL,
    message text,
    since timestamptz NOT NULL
);

-- People's requests on their way to the core and back. A caller does not outlive a crash of the
-- database, so these need not either.
CREATE UNLOGGED TABLE calls (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    expires timestamptz NOT NULL,
    kind integer NOT NULL,
    body text NOT NULL, -- JSON
    taken boolean NOT NULL DEFAULT false,
    answer text, -- JSON
    refusal_code integer,
    refusal text,
    CONSTRAINT taken_before_answered CHECK (num_nonnulls(answer, refusal) <= taken::integer)
);
