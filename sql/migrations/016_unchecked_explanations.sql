-- An explanation is written in the transaction that updates its job. Checking the key again locks
-- the job's row and logs that, for every job that is placed.
ALTER TABLE explanations DROP CONSTRAINT explanations_job_id_fkey;
