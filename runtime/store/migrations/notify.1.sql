-- The errors that a notification has still to tell of.
CREATE TABLE weir_untold (
  seq          BIGINT NOT NULL,
  notification TEXT NOT NULL,
  flow         TEXT NOT NULL,
  noted        BIGINT NOT NULL,
  PRIMARY KEY (notification, flow, seq)
);
CREATE INDEX weir_untold_seq ON weir_untold (seq);

CREATE TABLE weir_watches (
  notification  TEXT NOT NULL,
  flow          TEXT NOT NULL,
  last_mail     BIGINT NOT NULL,
  spent         BIGINT NOT NULL,
  spent_at      BIGINT NOT NULL,
  trouble       TEXT NOT NULL,
  trouble_since BIGINT NOT NULL,
  admin_told    BIGINT NOT NULL,
  PRIMARY KEY (notification, flow)
);

CREATE TABLE weir_tasks (
  id           TEXT PRIMARY KEY,
  notification TEXT NOT NULL,
  flow         TEXT NOT NULL,
  assignee     TEXT NOT NULL,
  subject      TEXT NOT NULL,
  opened       BIGINT NOT NULL
);

CREATE TABLE weir_notify_overrides (
  notification TEXT NOT NULL,
  flow         TEXT NOT NULL,
  name         TEXT NOT NULL,
  value        TEXT NOT NULL,
  who          TEXT NOT NULL,
  time         BIGINT NOT NULL,
  PRIMARY KEY (notification, flow, name)
);
