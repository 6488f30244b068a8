-- The new value cannot be used until this transaction has committed.
ALTER TYPE job_state ADD VALUE 'suspended' AFTER 'running';

-- JSON: the size, progress and pending change of a job that is reshaped, saved, moved or retried.
ALTER TABLE jobs ADD COLUMN course text;
