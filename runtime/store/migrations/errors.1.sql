-- Narrow, so that a search can read all of it. What is large is in weir_error_messages.
CREATE TABLE weir_errors (
  seq         BIGINT PRIMARY KEY,
  id          TEXT NOT NULL UNIQUE,
  status      TEXT NOT NULL,
  time        BIGINT NOT NULL,
  flow        TEXT NOT NULL,
  flow_name   TEXT NOT NULL,
  queue       TEXT NOT NULL,
  error_queue TEXT NOT NULL,
  business_id TEXT NOT NULL,
  class       TEXT NOT NULL,
  code        TEXT NOT NULL,
  at          TEXT NOT NULL,
  retry_of    TEXT NOT NULL,
  origin      BIGINT NOT NULL, -- the seq of this message's first error
  place       BIGINT NOT NULL, -- errors are retried in the order of (place, seq)
  hold        BYTEA,           -- a hash of flow and order key, until it is settled
  queued      BIGINT NOT NULL, -- 1 while the error queue has a copy
  adopted     BIGINT NOT NULL, -- 1 if it was found in the error queue
  fingerprint BYTEA,           -- of an adopted message that carries no error id
  version     BIGINT NOT NULL, -- of all errors, when the status last changed
  changed     BIGINT NOT NULL,
  changed_by  TEXT NOT NULL
);
CREATE INDEX weir_errors_business_id ON weir_errors (business_id);
CREATE INDEX weir_errors_cause ON weir_errors (flow, queue, code, at, status, time);
CREATE INDEX weir_errors_origin ON weir_errors (origin);
CREATE INDEX weir_errors_place ON weir_errors (place, seq);
CREATE INDEX weir_errors_holds ON weir_errors (flow, place) WHERE hold IS NOT NULL;
CREATE INDEX weir_errors_blockers ON weir_errors (hold, place) WHERE hold IS NOT NULL AND status <> 'retrying';
CREATE INDEX weir_errors_queued ON weir_errors (error_queue, status) WHERE queued = 1;
CREATE INDEX weir_errors_fingerprint ON weir_errors (fingerprint, seq) WHERE fingerprint IS NOT NULL;

CREATE TABLE weir_error_messages (
  seq        BIGINT PRIMARY KEY,
  order_key  BYTEA NOT NULL,
  size       BIGINT NOT NULL,
  text       TEXT NOT NULL,
  details    BYTEA NOT NULL,
  cause      BYTEA NOT NULL, -- what a search for text reads beside the body, in lower case
  properties BYTEA NOT NULL,
  body       BYTEA NOT NULL,
  edited     BYTEA
);

-- For each block of errors, a Bloom filter of the text in them.
CREATE TABLE weir_error_text (block BIGINT PRIMARY KEY, filter BYTEA NOT NULL);
