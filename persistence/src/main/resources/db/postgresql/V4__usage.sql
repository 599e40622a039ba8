-- Once an application's use is in the daily totals: when its last container ended, and its part of
-- each day.
ALTER TABLE applications ADD COLUMN over_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE applications ADD COLUMN tallies BYTEA;
CREATE INDEX applications_by_span ON applications (over_at, submitted_at);

-- The totals of a UTC day, which outlive the applications. "facet" is "all", "name" or "tag", and
-- "digest" stands for the four columns after it, which can be too long for a key.
CREATE TABLE usage_days (
  facet TEXT NOT NULL,
  day INTEGER NOT NULL,
  digest TEXT NOT NULL,
  user_name TEXT NOT NULL,
  queue TEXT NOT NULL,
  viewers TEXT NOT NULL,
  label TEXT NOT NULL,
  tally BYTEA NOT NULL,
  PRIMARY KEY (facet, day, digest)
);

-- Up to this time, the retention may have removed applications.
CREATE TABLE history_horizon (removed_until BIGINT NOT NULL);
INSERT INTO history_horizon VALUES (0);
