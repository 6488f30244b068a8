-- What a job's saving was measured against, so that it can be measured again with later signals.
ALTER TABLE ledger
    ADD baseline_from_s integer, -- the part of the job's work; NULL if the row has none
    ADD baseline_to_s integer,
    ADD baseline_core_s float8 NOT NULL DEFAULT 0,
    ADD baseline_it_j bigint NOT NULL DEFAULT 0, -- the row's energy then, which meters may change
    ADD baseline_transfer_g float8 NOT NULL DEFAULT 0, -- of moving the job's files
    ADD baseline_transfer_cost float8 NOT NULL DEFAULT 0; -- energy and carbon tax
