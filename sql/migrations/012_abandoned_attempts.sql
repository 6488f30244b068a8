-- Attempts that were stopped without waiting for silent hosts. A job's course forgets that with its
-- next attempt, but such a host may answer again at any time, and is then cleared of them.
CREATE TABLE abandoned_attempts (
    job_id bigint,
    number integer,
    PRIMARY KEY (job_id, number)
);

CREATE FUNCTION note_abandoned_attempt() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO abandoned_attempts VALUES (NEW.id, NEW.attempt) ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;

CREATE TRIGGER note_abandoned_attempt AFTER UPDATE OF course ON jobs FOR EACH ROW
    WHEN (NEW.course::jsonb @> '{"abandons": true}')
    EXECUTE FUNCTION note_abandoned_attempt();
