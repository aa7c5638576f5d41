CREATE TABLE weir_runs (
  id         TEXT PRIMARY KEY,
  flow       TEXT NOT NULL,
  number     BIGINT NOT NULL,
  attempt    BIGINT NOT NULL,
  status     TEXT NOT NULL,
  started_by TEXT NOT NULL,
  params     BYTEA NOT NULL,
  file       BYTEA,
  started    BIGINT NOT NULL,
  ended      BIGINT NOT NULL DEFAULT 0,
  threads    BIGINT NOT NULL DEFAULT 1,
  done       BIGINT NOT NULL DEFAULT 0,
  dropped    BIGINT NOT NULL DEFAULT 0,
  error      TEXT NOT NULL DEFAULT '',
  UNIQUE (flow, number)
);

CREATE TABLE weir_run_checkpoints (
  run      TEXT NOT NULL,
  thread   BIGINT NOT NULL, -- 0 for the flow's own steps
  progress BYTEA,
  proposed BYTEA,           -- the next one, while something outside the store commits
  PRIMARY KEY (run, thread)
);

CREATE TABLE weir_run_failures (
  run   TEXT NOT NULL,
  id    TEXT NOT NULL,
  time  BIGINT NOT NULL,
  item  TEXT NOT NULL,
  code  TEXT NOT NULL,
  text  TEXT NOT NULL,
  place TEXT NOT NULL,
  PRIMARY KEY (run, id)
);

CREATE TABLE weir_run_files (
  run        TEXT NOT NULL,
  connection TEXT NOT NULL,
  name       TEXT NOT NULL,
  records    BIGINT NOT NULL,
  size       BIGINT NOT NULL,
  PRIMARY KEY (run, connection, name)
);

-- Writes to weir_state that a run has staged, and that have not taken effect.
CREATE TABLE weir_staged (
  layer    BYTEA NOT NULL, -- begins with the run's id
  state    TEXT NOT NULL,
  key      BYTEA NOT NULL,
  long_key BYTEA,
  expires  BIGINT NOT NULL,
  value    BYTEA,          -- NULL forgets the key
  PRIMARY KEY (layer, state, key)
);
