-- When an attempt's command ended and the return of its outputs began, which is not billed.
ALTER TABLE attempts ADD COLUMN epilog_began timestamptz;
