-- Changes when the data is restored from a dump, and when a replica or a base backup is promoted.
CREATE FUNCTION present_home() RETURNS text LANGUAGE sql
RETURN concat_ws('/', (pg_control_system()).system_identifier, 'installation'::regclass::oid,
                 left(pg_walfile_name(pg_current_wal_lsn()), 8));

ALTER TABLE installation
    ADD term bigint NOT NULL DEFAULT 0, -- counts the times that a controller took the lead
    ADD home text, -- present_home() when a controller last looked
    ADD last_restored_job_id bigint NOT NULL DEFAULT 0; -- up to it, jobs may have run unrecorded
UPDATE installation SET home = present_home();
