-- A user DB of format 1, with a choice for the solver in system_1.tfdb.sql. Never change this file.
PRAGMA application_id = 1413895492;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE choice (
  backend TEXT NOT NULL,
  arch TEXT NOT NULL,
  compute_units INTEGER NOT NULL,
  product TEXT NOT NULL,
  problem TEXT NOT NULL,
  callables TEXT NOT NULL,
  workspace_limit INTEGER NOT NULL,
  need_code INTEGER NOT NULL,
  winner TEXT NOT NULL,
  content_hash TEXT,
  config TEXT,
  time_ms REAL NOT NULL,
  chosen_at TEXT NOT NULL,
  PRIMARY KEY (backend, arch, compute_units, product, problem, callables, workspace_limit, need_code)
) WITHOUT ROWID;
INSERT INTO choice VALUES('hip','gfx90a',104,'','rowsum rows=512 cols=1024','',-1,0,'RowSum','b4a69bbe8cd3478de63a2be46f9f9580f6c80cfd','64,4',0.25,'2026-01-02T03:04:05Z');
COMMIT;
