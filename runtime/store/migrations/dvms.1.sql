CREATE TABLE weir_dvm_edits (
  version   BIGINT PRIMARY KEY,
  identity  BYTEA NOT NULL UNIQUE, -- a hash of all the rest, so that a repeat is recognised
  dvm       TEXT NOT NULL,
  row_key   BYTEA NOT NULL,
  in_effect BIGINT NOT NULL,
  edit      BYTEA NOT NULL
);
CREATE UNIQUE INDEX weir_dvm_edits_in_effect ON weir_dvm_edits (dvm, row_key) WHERE in_effect = 1;
CREATE INDEX weir_dvm_edits_history ON weir_dvm_edits (dvm, version);

CREATE TABLE weir_dvm_misses (
  dvm         TEXT NOT NULL,
  column_name TEXT NOT NULL,
  code        TEXT NOT NULL,
  misses      BIGINT NOT NULL,
  earliest    BIGINT NOT NULL,
  latest      BIGINT NOT NULL,
  PRIMARY KEY (dvm, column_name, code)
);
