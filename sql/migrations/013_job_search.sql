-- A workflow's jobs get their search name when the core takes them in, so that a large one is
-- accepted sooner.
ALTER TABLE jobs
    ADD search_name text COLLATE "C" GENERATED ALWAYS AS (
        CASE WHEN workflow_id IS NULL OR state <> 'new' THEN lower(spec::json ->> 'name') END) STORED,
    ADD held_cores integer; -- or those planned for it; written by the core
CREATE INDEX jobs_by_name ON jobs (search_name) INCLUDE (id, state, project)
    WHERE search_name IS NOT NULL;

UPDATE jobs SET held_cores = coalesce((spec::json ->> 'tasks')::numeric, 1)
                             * coalesce((spec::json ->> 'cores_per_task')::numeric, 1)
    WHERE state < 'succeeded';

CREATE INDEX attempts_by_end ON attempts (ended) WHERE ended IS NOT NULL;
