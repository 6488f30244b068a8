ALTER TYPE outcome ADD VALUE 'staging_failed';

-- The part of energy_j that the wide-area network used.
ALTER TABLE ledger ADD network_j bigint NOT NULL DEFAULT 0;
ALTER TABLE ledger_by_site ADD network_j bigint NOT NULL DEFAULT 0;

-- Uploads, and the outputs that jobs returned.
CREATE TABLE files (
    id bigserial PRIMARY KEY,
    project text COLLATE "C" NOT NULL, -- '' for none
    job_id bigint NOT NULL, -- 0 for an upload
    name text COLLATE "C" NOT NULL,
    size_bytes bigint NOT NULL CHECK (size_bytes >= 0),
    sha256 text NOT NULL,
    created timestamptz NOT NULL,
    expires timestamptz NOT NULL,
    UNIQUE (job_id, project, name)
);
CREATE INDEX files_by_project ON files (project) INCLUDE (size_bytes);
CREATE INDEX files_by_expiry ON files (expires);

CREATE TABLE file_chunks (
    file_id bigint REFERENCES files ON DELETE CASCADE,
    start_offset bigint,
    bytes bytea NOT NULL CHECK (length(bytes) > 0),
    PRIMARY KEY (file_id, start_offset)
);
-- Most large files are compressed already, and trying costs more than storing them.
ALTER TABLE file_chunks ALTER bytes SET STORAGE EXTERNAL;

-- What real transfers have shown of each direction of a link: sums in which the older count less.
CREATE TABLE link_histories (
    from_site text,
    to_site text,
    size_bytes float8 NOT NULL CHECK (size_bytes > 0),
    duration_s float8 NOT NULL CHECK (duration_s > 0),
    transfers bigint NOT NULL,
    measured timestamptz NOT NULL,
    PRIMARY KEY (from_site, to_site)
);
