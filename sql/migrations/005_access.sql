CREATE TYPE role AS ENUM ('admin', 'operator', 'submitter', 'viewer', 'agent');

-- Only the token in a controller's admin.token has a holder: that controller's id.
ALTER TABLE tokens
    DROP CONSTRAINT tokens_pkey,
    ALTER holder DROP NOT NULL,
    ADD UNIQUE (holder),
    ADD id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    ADD name text NOT NULL DEFAULT 'admin.token',
    ADD role role NOT NULL DEFAULT 'admin',
    ADD projects text, -- with commas between; null for all
    ADD host text,
    ADD created timestamptz NOT NULL DEFAULT now(),
    ADD expires timestamptz,
    ADD revoked timestamptz,
    ADD CONSTRAINT agent_has_host CHECK ((role = 'agent') = (host IS NOT NULL)),
    ADD CONSTRAINT scope_suits_role CHECK (projects IS NULL OR role IN ('submitter', 'viewer'));
ALTER TABLE tokens ALTER name DROP DEFAULT, ALTER role DROP DEFAULT;

-- Controllers keep the tokens in memory, and read them again when this has changed.
CREATE TABLE tokens_version (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    version bigint NOT NULL DEFAULT 1
);
INSERT INTO tokens_version DEFAULT VALUES;

CREATE FUNCTION count_token_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE tokens_version SET version = version + 1;
    RETURN NULL;
END $$;
CREATE TRIGGER counted AFTER INSERT OR UPDATE OR DELETE ON tokens
    EXECUTE FUNCTION count_token_change();

-- A row stands for `requests` requests that were alike and close in time.
CREATE TABLE audit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    time timestamptz NOT NULL,
    token_id bigint, -- null for a caller with no known token
    address text NOT NULL,
    method text NOT NULL,
    path text NOT NULL,
    status integer NOT NULL,
    requests integer NOT NULL CHECK (requests > 0),
    detail text
);

CREATE INDEX jobs_by_project ON jobs (project, id) WHERE project IS NOT NULL;

-- Each project has its own keys, so that none can learn of another's jobs through them.
UPDATE jobs SET idempotency_key = project || E'\n' || idempotency_key
    WHERE project IS NOT NULL AND idempotency_key IS NOT NULL;
