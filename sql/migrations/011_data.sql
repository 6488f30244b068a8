ALTER TYPE outcome ADD VALUE 'staging_failed';
