-- A ledger of format 1, with made-up rows. Never edit it: a new format gets a new file.
BEGIN TRANSACTION;
CREATE TABLE abandoned (id TEXT PRIMARY KEY);
INSERT INTO "abandoned" VALUES('d');
CREATE TABLE jobs (label TEXT PRIMARY KEY, origin TEXT NOT NULL, file TEXT NOT NULL, name TEXT, holds TEXT);
INSERT INTO "jobs" VALUES('label','o m','file',NULL,'{"c": 0.5}');
CREATE TABLE responses (id TEXT NOT NULL, status TEXT NOT NULL, text TEXT NOT NULL, model TEXT NOT NULL,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, usd REAL, engine TEXT, raw TEXT, UNIQUE (id));
INSERT INTO "responses" VALUES('a','ok','Made-up text.','m-1',3,4,0.25,NULL,'{}');
CREATE TABLE served (origin TEXT PRIMARY KEY, model TEXT NOT NULL);
INSERT INTO "served" VALUES('o m','m-1');
CREATE TABLE set_aside (id TEXT NOT NULL, status TEXT NOT NULL, text TEXT NOT NULL, model TEXT NOT NULL,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, usd REAL, engine TEXT, raw TEXT, origin TEXT NOT NULL, UNIQUE (id, model));
INSERT INTO "set_aside" VALUES('b','ok','Made-up text.','m-2',3,4,0.5,NULL,'{}','o m');
CREATE TABLE spending (answered REAL NOT NULL, unanswered REAL NOT NULL);
INSERT INTO "spending" VALUES(0.75,0.5);
COMMIT;
PRAGMA user_version = 1;
