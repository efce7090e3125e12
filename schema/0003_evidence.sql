-- As system DBs write times.
CREATE FUNCTION iso_8601(moment timestamptz) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') $$;

-- Whether a config ran and did harm or computed wrongly, as against failing to start or to end in time. Pruning keeps
-- such trials.
CREATE FUNCTION is_harmful(status text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT status IN ('launch_failed', 'crashed', 'out_of_bounds', 'input_changed', 'wrong_output') $$;

UPDATE trial SET status = 'over_memory_limit'
WHERE status IN ('crashed', 'compile_failed') AND voided_at IS NULL
  AND log LIKE 'it used more than % MiB of memory; TUNEFARM\_EXECUTOR\_MEMORY sets that%';

-- Their finalists met weaker checks and no awkward shapes, so `run` must not show them in place of a new campaign.
UPDATE campaign SET fingerprint = 'checked before schema 3' WHERE fingerprint IS NOT NULL AND state = 'done';

-- Two projects may give their solvers one id and their primitives one name. Versions of one solver share a lineage.
ALTER TABLE solver_version ADD lineage bigint NOT NULL DEFAULT 0,
  ADD home text,  -- The file that it last came from.
  ADD project text;  -- A token for the first file of its lineage, by which system DBs tell projects apart.
ALTER TABLE latest_solver ADD lineage bigint NOT NULL DEFAULT 0,
  DROP CONSTRAINT latest_solver_pkey, ADD PRIMARY KEY (solver, primitive, lineage);

CREATE OR REPLACE VIEW record_version AS
  SELECT r.*, v.former_ids, v.content_hash, v.verification_hash,
         CASE WHEN latest.content_hash <> v.content_hash THEN 'source'
              WHEN latest.verification_hash <> v.verification_hash THEN 'verification' END AS change,
         coalesce(v.lineage, 0) AS lineage
  FROM record r LEFT JOIN search s ON s.id = r.search_id LEFT JOIN solver_version v ON v.id = s.solver_version_id
       LEFT JOIN latest_solver latest
              ON (latest.solver, latest.primitive, latest.lineage) = (v.solver, v.primitive, v.lineage);

CREATE OR REPLACE VIEW newest_record AS
  SELECT r.* FROM record_version r WHERE r.voided_at IS NULL AND r.id = (
    SELECT other.id FROM record_version other
    WHERE (other.problem_id, other.target_id, other.lineage) = (r.problem_id, r.target_id, r.lineage)
      AND other.voided_at IS NULL AND (other.solver = r.solver OR r.solver = ANY(other.former_ids))
    ORDER BY other.verification = 'none', other.change IS NOT NULL, other.id DESC LIMIT 1);

CREATE OR REPLACE VIEW current_record AS
  SELECT * FROM newest_record r WHERE NOT EXISTS (SELECT FROM broken_record b WHERE b.record_id = r.id);

CREATE OR REPLACE VIEW newest_model AS
  SELECT m.*, CASE WHEN is_old THEN 'source' WHEN EXISTS (
    SELECT FROM solver_trial t
    WHERE (t.content_hash, t.verification_hash, t.target_id, t.toolchain_id)
          = (m.content_hash, m.verification_hash, m.target_id, m.toolchain_id)
      AND t.status <> 'ok' AND t.config = ANY(m.configs)) THEN 'broke' END AS flaw
  FROM (
    SELECT DISTINCT ON (m.target_id, v.solver, v.lineage) m.id, m.target_id, m.toolchain_id, m.configs, v.solver,
           v.content_hash, v.verification_hash,
           (latest.content_hash, latest.verification_hash) <> (v.content_hash, v.verification_hash) AS is_old
    FROM model m JOIN solver_version v ON v.id = m.solver_version_id
         JOIN latest_solver latest USING (solver, primitive, lineage)
    ORDER BY m.target_id, v.solver, v.lineage, is_old, m.id DESC) m;

-- Exports read the trials themselves. `release_rejection` gets no more rows, and still has those of pruned trials.
DROP VIEW harmful_config;

-- What came of running a config on awkward shapes.
CREATE TABLE probe (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  target_id bigint NOT NULL REFERENCES target,
  content_hash text NOT NULL,
  verification_hash text NOT NULL,
  config text NOT NULL,
  fixed_fields text NOT NULL,  -- Those that no shape varied, as in 'dtype=fp32 taps=9'.
  status text NOT NULL,  -- 'ok', or the first fault.
  log text,
  worker_id bigint NOT NULL REFERENCES worker,
  toolchain_id bigint NOT NULL REFERENCES toolchain,
  stored_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX probe_by_config ON probe (target_id, content_hash, config);

-- The last of each config counts, unless a quarantine casts doubt on it.
CREATE VIEW standing_probe AS
  SELECT DISTINCT ON (target_id, content_hash, verification_hash, config, fixed_fields) * FROM probe p
  WHERE NOT EXISTS (SELECT FROM quarantine q WHERE q.worker_id = p.worker_id AND q.started_at >= p.stored_at)
  ORDER BY target_id, content_hash, verification_hash, config, fixed_fields, id DESC;
