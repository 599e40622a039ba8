-- The first three tables are akka-persistence-jdbc's.
CREATE TABLE event_journal (
  ordering INTEGER PRIMARY KEY AUTOINCREMENT,
  deleted BOOLEAN NOT NULL DEFAULT 0,
  persistence_id TEXT NOT NULL,
  sequence_number BIGINT NOT NULL,
  writer TEXT NOT NULL,
  write_timestamp BIGINT NOT NULL,
  adapter_manifest TEXT NOT NULL,
  event_payload BLOB NOT NULL,
  event_ser_id INTEGER NOT NULL,
  event_ser_manifest TEXT NOT NULL,
  meta_payload BLOB,
  meta_ser_id INTEGER,
  meta_ser_manifest TEXT,
  UNIQUE (persistence_id, sequence_number)
);

CREATE TABLE event_tag (
  event_id BIGINT NOT NULL,
  tag TEXT NOT NULL,
  PRIMARY KEY (event_id, tag)
);
CREATE INDEX event_tag_by_tag ON event_tag (tag);

CREATE TABLE snapshot (
  persistence_id TEXT NOT NULL,
  sequence_number BIGINT NOT NULL,
  created BIGINT NOT NULL,
  snapshot_ser_id INTEGER NOT NULL,
  snapshot_ser_manifest TEXT NOT NULL,
  snapshot_payload BLOB NOT NULL,
  meta_ser_id INTEGER,
  meta_ser_manifest TEXT,
  meta_payload BLOB,
  PRIMARY KEY (persistence_id, sequence_number)
);

CREATE TABLE cluster (
  only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
  first_epoch BIGINT NOT NULL,
  last_application INTEGER NOT NULL,
  access_version INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE signing_keys (
  purpose TEXT NOT NULL,
  id INTEGER NOT NULL,
  secret BLOB NOT NULL,
  created_at BIGINT NOT NULL,
  active_at BIGINT NOT NULL,
  PRIMARY KEY (purpose, id)
);

-- What is known of users' tokens. Their passwords are not stored.
CREATE TABLE user_tokens (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  user_name TEXT NOT NULL,
  renewer TEXT NOT NULL,
  issuer TEXT NOT NULL,
  parent INTEGER NOT NULL,
  issued_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  max_date BIGINT NOT NULL
);
CREATE INDEX user_tokens_by_user ON user_tokens (user_name);

-- The delegation tokens that running applications hold, and that the managers renew.
CREATE TABLE application_tokens (
  digest TEXT NOT NULL,
  app INTEGER NOT NULL,
  token BLOB NOT NULL,
  added_at BIGINT NOT NULL,
  renew_at BIGINT NOT NULL,
  cancel INTEGER NOT NULL,
  PRIMARY KEY (digest, app)
);

CREATE TABLE applications (
  number INTEGER PRIMARY KEY,
  version BIGINT NOT NULL,
  retired INTEGER NOT NULL,
  awake INTEGER NOT NULL,
  state TEXT NOT NULL,
  user_name TEXT NOT NULL,
  queue TEXT NOT NULL,
  name TEXT NOT NULL,
  type TEXT NOT NULL,
  submitted_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL,
  summary BLOB NOT NULL,
  flow_name TEXT NOT NULL,
  flow_run BIGINT NOT NULL,
  has_timeline INTEGER NOT NULL
);
CREATE INDEX applications_awake ON applications (awake);
CREATE INDEX applications_by_flow ON applications (user_name, flow_name, flow_run, number);
CREATE INDEX applications_with_timeline ON applications (has_timeline, ended_at);
CREATE INDEX applications_live ON applications (retired, number);
CREATE INDEX applications_by_state ON applications (state, number);
CREATE INDEX applications_by_user ON applications (user_name, number);
CREATE INDEX applications_by_queue ON applications (queue, number);
CREATE INDEX applications_by_end ON applications (ended_at);

CREATE TABLE application_tags (
  tag TEXT NOT NULL,
  number INTEGER NOT NULL,
  PRIMARY KEY (tag, number)
);
CREATE INDEX application_tags_by_number ON application_tags (number);

CREATE TABLE log_uploads (
  app INTEGER NOT NULL,
  node TEXT NOT NULL,
  status TEXT NOT NULL,
  message TEXT NOT NULL,
  PRIMARY KEY (app, node)
);

CREATE TABLE nodes (
  id TEXT PRIMARY KEY,
  registered_at BIGINT NOT NULL
);

CREATE TABLE timeline_entities (
  app INTEGER NOT NULL,
  type TEXT NOT NULL,
  id TEXT NOT NULL,
  id_prefix BIGINT NOT NULL,
  created_at BIGINT,
  sub_app_user TEXT,
  PRIMARY KEY (app, type, id)
) WITHOUT ROWID;
CREATE INDEX timeline_entities_in_order ON timeline_entities (app, type, id_prefix, id);
CREATE INDEX timeline_entities_by_user ON timeline_entities (sub_app_user, type, id_prefix, id, app)
  WHERE sub_app_user IS NOT NULL;

-- Every part of an entity is a cell, so that merging two writes is one upsert for each.
CREATE TABLE timeline_cells (
  app INTEGER NOT NULL,
  type TEXT NOT NULL,
  id TEXT NOT NULL,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  at BIGINT NOT NULL,
  detail TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (app, type, id, kind, name, at, detail)
) WITHOUT ROWID;

-- How far each journal has been turned into timeline entities. Attempt 0 is the application.
CREATE TABLE timeline_offsets (
  app INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  sequence_number BIGINT NOT NULL,
  PRIMARY KEY (app, attempt)
);
