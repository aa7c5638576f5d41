-- A row is a pack of one flow's trips.
CREATE TABLE weir_trips (
  id       TEXT PRIMARY KEY,
  flow     TEXT NOT NULL,
  earliest BIGINT NOT NULL,
  latest   BIGINT NOT NULL,
  trips    BIGINT NOT NULL,
  audited  BIGINT NOT NULL, -- 1 if any trip has bodies
  counts   BYTEA NOT NULL,  -- by event and outcome
  hashes   BYTEA NOT NULL,  -- four bytes for each business id
  data     BYTEA NOT NULL
);
CREATE INDEX weir_trips_latest ON weir_trips (latest, trips);
