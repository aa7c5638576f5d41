CREATE TABLE weir_state (
  state    TEXT NOT NULL,
  key      BYTEA NOT NULL,
  long_key BYTEA, -- the whole key, where the index holds only its start and hash
  expires  BIGINT NOT NULL,
  value    BYTEA NOT NULL,
  PRIMARY KEY (state, key)
);
CREATE INDEX weir_state_expires ON weir_state (expires) WHERE expires > 0;
