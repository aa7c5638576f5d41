CREATE TABLE weir_counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL);

CREATE TABLE weir_settings (name TEXT PRIMARY KEY, value BYTEA NOT NULL);

CREATE TABLE weir_leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, expires BIGINT NOT NULL);

CREATE TABLE weir_pauses (flow TEXT PRIMARY KEY, who TEXT NOT NULL, time BIGINT NOT NULL);

CREATE TABLE weir_audit (
  seq     BIGINT PRIMARY KEY,
  time    BIGINT NOT NULL,
  who     TEXT NOT NULL,
  action  TEXT NOT NULL,
  subject TEXT NOT NULL,
  detail  TEXT NOT NULL
);
