-- What the core keeps beside its jobs: each project's use, the reservations that were made through
-- the API, and each site's peak in its billing period.
CREATE TABLE standings (
    kind text CHECK (kind IN ('project', 'reservation', 'peak')),
    name text COLLATE "C",
    record text NOT NULL, -- JSON
    PRIMARY KEY (kind, name)
) WITH (fillfactor = 50);

-- The part of energy_j that the site generated itself.
ALTER TABLE ledger ADD COLUMN onsite_j bigint NOT NULL DEFAULT 0;
ALTER TABLE ledger_by_site ADD COLUMN onsite_j bigint NOT NULL DEFAULT 0;
