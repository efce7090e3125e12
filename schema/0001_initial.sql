-- Solvers, problems and targets: shared by all campaigns, and never changed once stored.

CREATE TABLE solver_version (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  bundle_hash text NOT NULL UNIQUE,
  solver text NOT NULL,
  former_ids text[] NOT NULL,
  primitive text NOT NULL,
  algorithm text NOT NULL,
  param_names text[] NOT NULL,  -- The order of the values in a perf config.
  content_hash text NOT NULL,
  verification_hash text NOT NULL,
  manifest_name text NOT NULL
);

CREATE TABLE solver_file (
  solver_version_id bigint NOT NULL REFERENCES solver_version,
  name text NOT NULL,
  content bytea NOT NULL,
  PRIMARY KEY (solver_version_id, name)
);

-- For each id that a solver has or had, the version that was submitted last.
CREATE TABLE latest_solver (
  solver text NOT NULL,
  primitive text NOT NULL,
  content_hash text NOT NULL,
  verification_hash text NOT NULL,
  PRIMARY KEY (solver, primitive)
);

CREATE TABLE problem (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  key text NOT NULL UNIQUE,
  primitive text NOT NULL
);

CREATE TABLE target (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  backend text NOT NULL,
  arch text NOT NULL,
  compute_units integer NOT NULL,  -- 0 for a target that was only named, to compile for.
  product text NOT NULL,
  warp_size integer NOT NULL,
  shared_bytes bigint NOT NULL,
  max_threads integer NOT NULL,
  UNIQUE (backend, arch, compute_units, product)
);

CREATE TABLE toolchain (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  compiler text NOT NULL,
  runtime text NOT NULL,
  UNIQUE (compiler, runtime)
);

-- Workers. One row for each process; a device keeps its row across processes.

-- One row: the CURVE key pair of whichever coordinator leads.
CREATE TABLE coordinator_key (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  public_key bytea NOT NULL,
  secret_key bytea NOT NULL
);

-- The allow-list. A revoked key's name may be used again.
CREATE TABLE worker_key (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL,
  public_key bytea NOT NULL UNIQUE,
  created_at timestamptz NOT NULL DEFAULT now(),
  revoked_at timestamptz
);
CREATE UNIQUE INDEX worker_key_name ON worker_key (name) WHERE revoked_at IS NULL;

CREATE TABLE worker (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  key_id bigint REFERENCES worker_key,  -- Null on a Unix socket, and with --insecure.
  token text NOT NULL,
  name text NOT NULL,
  host text NOT NULL,
  toolchain_id bigint NOT NULL REFERENCES toolchain,
  joined_at timestamptz NOT NULL DEFAULT now(),
  alive_until timestamptz NOT NULL,
  runs_commands boolean NOT NULL DEFAULT false,
  measures_only boolean NOT NULL DEFAULT false,  -- It takes only what another worker has compiled.
  faults bigint NOT NULL DEFAULT 0,  -- The jobs that it could not do since it last finished one.
  leaves_at timestamptz,  -- If it has a time limit.
  vouched_trial_id bigint NOT NULL DEFAULT 0  -- Its last trial that agreed with another worker's.
);
CREATE UNIQUE INDEX worker_identity ON worker (coalesce(key_id, 0), token);

-- A worker gets no job while it has one of these that is not lifted.
CREATE TABLE quarantine (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  worker_id bigint NOT NULL REFERENCES worker,
  reason text NOT NULL,
  voided_trials bigint NOT NULL,
  started_at timestamptz NOT NULL DEFAULT now(),
  lifted_at timestamptz
);

CREATE TABLE device (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  host text NOT NULL,
  uid text NOT NULL,
  target_id bigint NOT NULL REFERENCES target,
  UNIQUE (host, uid, target_id)
);

CREATE TABLE worker_device (
  worker_id bigint NOT NULL REFERENCES worker,
  device_id bigint NOT NULL REFERENCES device,
  PRIMARY KEY (worker_id, device_id)
);

-- Campaigns.

CREATE TABLE campaign (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL,
  fingerprint text,  -- Set by `run`, which resumes the campaign that has the same one.
  state text NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'paused', 'done', 'failed', 'cancelled')),
  strategy text NOT NULL,
  seed bigint NOT NULL,
  max_configs bigint,
  max_time_ms double precision,
  budget_ms double precision,
  priority bigint NOT NULL,
  stop_early boolean NOT NULL,
  run_timeout_ms double precision,
  compile_timeout_ms double precision NOT NULL,
  timing_mode text NOT NULL,
  racing text NOT NULL,
  max_workspace bigint,
  find_only boolean NOT NULL,
  compile_only boolean NOT NULL,
  revalidate boolean NOT NULL,
  compares boolean NOT NULL,  -- Made by `compare` or `model`, to time given configs. It makes no record.
  target_patterns text[] NOT NULL,
  waiting_for text[] NOT NULL,  -- The patterns that no worker has matched yet.
  spent_ms double precision NOT NULL DEFAULT 0,  -- Workers' time, finals included.
  recent_ms double precision NOT NULL DEFAULT 0,  -- The same, faded, as of charged_at. The least gets the next job.
  charged_at timestamptz NOT NULL DEFAULT now(),
  retry_after bigint,  -- Set by `retry`: what failed in the finals after this one is yet to be brought back.
  pruned boolean NOT NULL DEFAULT false,  -- Its trials are deleted, but for those that something needs.
  submitted_at timestamptz NOT NULL DEFAULT now(),
  ended_at timestamptz
);

-- What is left of an amount that fades over about a minute.
CREATE FUNCTION faded(amount double precision, as_of timestamptz) RETURNS double precision LANGUAGE sql STABLE AS $$
  SELECT greatest(amount, 1e-9) * exp(-least(greatest(extract(epoch FROM now() - as_of)::float / 60, 0), 50)) $$;

CREATE TABLE campaign_problem (
  campaign_id bigint NOT NULL REFERENCES campaign,
  position bigint NOT NULL,  -- From 1.
  problem_id bigint NOT NULL REFERENCES problem,
  weight bigint NOT NULL CHECK (weight > 0),
  tags text[] NOT NULL,
  PRIMARY KEY (campaign_id, position),
  UNIQUE (campaign_id, problem_id)
);

CREATE TABLE campaign_solver (
  campaign_id bigint NOT NULL REFERENCES campaign,
  solver_version_id bigint NOT NULL REFERENCES solver_version,
  PRIMARY KEY (campaign_id, solver_version_id)
);

-- Which of MIOpen's solvers a campaign wants; an empty list leaves all in. With no row, it gets no `miopen` target.
CREATE TABLE campaign_miopen (
  campaign_id bigint PRIMARY KEY REFERENCES campaign,
  solvers text[] NOT NULL,
  algorithms text[] NOT NULL,
  skip_algorithms text[] NOT NULL,
  dynamic_only boolean NOT NULL
);

CREATE TABLE campaign_target (
  demand_id bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  campaign_id bigint NOT NULL REFERENCES campaign,
  target_id bigint NOT NULL REFERENCES target,
  planned_problems bigint NOT NULL DEFAULT 0,  -- Problems up to this position have their searches.
  PRIMARY KEY (campaign_id, target_id)
);

-- One problem on one target: it waits for its searches, and is then confirmed by a finals job.
CREATE TABLE finals (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  campaign_id bigint NOT NULL REFERENCES campaign,
  problem_id bigint NOT NULL REFERENCES problem,
  target_id bigint NOT NULL REFERENCES target,
  state text NOT NULL CHECK (state IN ('pending', 'done', 'no_solver')),
  reason text,  -- Why no solver applies.
  over_workspace text[] NOT NULL,  -- Solvers that apply but need too much workspace, so the best may not be optimal.
  runs_commands boolean NOT NULL,  -- One of its solvers is a program, which not every worker allows.
  UNIQUE (problem_id, target_id, campaign_id)
);
CREATE INDEX finals_by_campaign ON finals (campaign_id, state);

-- An open search has configs left to hand out; a draining one only waits for its jobs.
CREATE TABLE search (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  finals_id bigint NOT NULL REFERENCES finals,
  solver_version_id bigint NOT NULL REFERENCES solver_version,
  demand_id bigint,  -- Of its campaign and target, so that no claim steps over the searches of others.
  state text NOT NULL CHECK (state IN ('open', 'draining', 'done', 'failed')),
  reason text,  -- Why it failed.
  confirmed boolean NOT NULL DEFAULT false,  -- Finals have chosen its winner.
  default_config text,
  planned bigint,  -- Configs to try; null while the number of valid ones is unknown.
  passed bigint NOT NULL DEFAULT 0,
  rejected bigint NOT NULL DEFAULT 0,
  spent_ms double precision NOT NULL DEFAULT 0,  -- Workers' time, which max_time bounds.
  stop text,  -- Why it handed out no more configs.
  best_ms double precision,  -- Across devices, so only for steering.
  expected_gain double precision,  -- By its model: the share of best_ms that one more config saves.
  value double precision,  -- Under a budget: what more configs are worth. At 0 it waits; with none it goes first.
  baseline boolean NOT NULL DEFAULT false,  -- In a comparison: it is of the old DB's side.
  pinned_build text,  -- The old DB's code, which is run in place of compiling.
  UNIQUE (finals_id, solver_version_id, baseline),
  CHECK (state <> 'open' OR demand_id IS NOT NULL)
);
CREATE INDEX open_search ON search (demand_id, value DESC NULLS FIRST, id) WHERE state = 'open';
CREATE INDEX search_by_solver ON search (solver_version_id, id);

CREATE FUNCTION set_demand() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    SELECT demand_id INTO NEW.demand_id FROM finals f JOIN campaign_target USING (campaign_id, target_id)
    WHERE f.id = NEW.finals_id;
    RETURN NEW;
  END $$;
CREATE TRIGGER has_demand BEFORE INSERT ON search FOR EACH ROW EXECUTE FUNCTION set_demand();

-- The queue.
CREATE TABLE job (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  finals_id bigint NOT NULL REFERENCES finals,
  kind text NOT NULL CHECK (kind IN ('compile', 'benchmark', 'finals', 'survey')),
  search_ids bigint[] NOT NULL,  -- One for each config.
  configs text[] NOT NULL,
  deferred boolean NOT NULL,  -- Its configs use scratch memory, so it waits until its search is draining.
  state text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'leased', 'done', 'cancelled', 'set_aside')),
  has_trials boolean NOT NULL DEFAULT false,
  attempt bigint NOT NULL DEFAULT 0,  -- Rises with every lease, and fences the earlier ones.
  failures bigint NOT NULL DEFAULT 0,
  failed_by bigint[] NOT NULL DEFAULT '{}',  -- The workers that said they could not do it.
  reason text,  -- Why it was set aside.
  twin_id bigint,  -- A straggler and its copy name each other. Of two trials of a config, the later is stored void.
  needs_ms double precision,  -- The time that a worker must have left, if one was turned away for that.
  outlasted_ms double precision,  -- The longest that a worker held it before handing it back.
  shunned_worker_id bigint REFERENCES worker,  -- Finals wait a while for a worker other than this.
  queued_at timestamptz NOT NULL DEFAULT now(),
  worker_id bigint REFERENCES worker,
  leased_at timestamptz,
  lease_ends_at timestamptz,
  overdue_at timestamptz,  -- From when it is a straggler; null if it may not be duplicated.
  CHECK (cardinality(search_ids) = cardinality(configs))
);
CREATE INDEX job_by_finals ON job (finals_id, state);
CREATE INDEX queued_job ON job (id) WHERE state = 'queued';
CREATE INDEX leased_job ON job (worker_id) WHERE state = 'leased';
CREATE INDEX long_job ON job (needs_ms) WHERE state = 'queued' AND needs_ms IS NOT NULL;
CREATE INDEX set_aside_job ON job (finals_id) WHERE state = 'set_aside';

-- What `retry` brings back. A search that could not even be planned would only fail again.
CREATE VIEW retriable_search AS
  SELECT s.id AS search_id, s.finals_id, f.campaign_id FROM search s JOIN finals f ON f.id = s.finals_id
  WHERE s.stop = 'broke_off' OR (s.state = 'failed' AND s.planned IS DISTINCT FROM 0) OR EXISTS (
    SELECT FROM job j WHERE j.finals_id = f.id AND s.id = ANY(j.search_ids)
                        AND (s.state = 'failed' OR j.state = 'set_aside'));

-- Results. Trials and records are only ever added, until `prune` deletes old trials.

CREATE TABLE trial (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  job_id bigint NOT NULL,
  search_id bigint NOT NULL,
  config text NOT NULL,
  purpose text NOT NULL CHECK (purpose IN ('search', 'anchor', 'final')),
  status text NOT NULL,  -- 'ok', or the fault.
  time_ms double precision CHECK (time_ms > 0 AND time_ms < 'Infinity'),
  samples_ms double precision[],
  verification text,
  error double precision,  -- The worst element's, as a share of its tolerance.
  repeatable boolean,  -- Whether several runs gave the same bits. Only finals look.
  log text,
  spent_ms double precision NOT NULL,  -- By the worker's own clock: its share of the compile, verifying and timing.
  seed bigint NOT NULL,  -- Of the inputs; the bits of an unsigned number.
  timing_mode text NOT NULL,
  build_key text,  -- Not a reference, because builds can be pruned.
  worker_id bigint NOT NULL,
  device_id bigint,
  toolchain_id bigint NOT NULL,
  stored_at timestamptz NOT NULL DEFAULT now(),
  voided_at timestamptz,
  UNIQUE (search_id, config, job_id),
  CHECK ((status = 'ok') = (time_ms IS NOT NULL))
);

-- In place of five foreign keys, which are checked row by row, and would take most of the time of storing a trial.
CREATE FUNCTION check_new_trials() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET enable_sort = off AS $$
  BEGIN
    IF EXISTS (
      SELECT FROM (SELECT DISTINCT job_id, search_id, worker_id, device_id, toolchain_id FROM added) t
      WHERE ((SELECT id FROM job WHERE id = job_id), (SELECT id FROM search WHERE id = search_id),
             (SELECT id FROM worker WHERE id = t.worker_id), (SELECT id FROM device WHERE id = device_id),
             (SELECT id FROM toolchain WHERE id = t.toolchain_id))
            IS DISTINCT FROM (job_id, search_id, worker_id, device_id, toolchain_id))
    THEN RAISE foreign_key_violation USING MESSAGE = 'a trial names a job, search, worker, device or toolchain that is not there';
    END IF;
    RETURN NULL;
  END $$;
CREATE TRIGGER is_linked AFTER INSERT ON trial REFERENCING NEW TABLE AS added EXECUTE FUNCTION check_new_trials();

-- A trial of an earlier search that this one counts as its own.
CREATE TABLE reused_trial (
  search_id bigint NOT NULL REFERENCES search,
  trial_id bigint NOT NULL REFERENCES trial,
  PRIMARY KEY (search_id, trial_id)
);
CREATE INDEX reuse_by_trial ON reused_trial (trial_id);

-- Every trial that counts for a search.
CREATE VIEW search_trial AS
  SELECT t.search_id AS for_search_id, false AS reused, t.* FROM trial t WHERE t.voided_at IS NULL
  UNION ALL
  SELECT r.search_id, true, t.* FROM reused_trial r JOIN trial t ON t.id = r.trial_id WHERE t.voided_at IS NULL;

CREATE TABLE record (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  problem_id bigint NOT NULL REFERENCES problem,
  target_id bigint NOT NULL REFERENCES target,
  solver text NOT NULL,
  config text NOT NULL,
  time_ms double precision NOT NULL,
  default_config text,
  default_time_ms double precision,
  workspace_bytes bigint NOT NULL,
  origin text NOT NULL CHECK (origin IN ('measured', 'imported')),
  verification text NOT NULL,
  trial_id bigint UNIQUE REFERENCES trial,  -- The final trial that confirmed it.
  toolchain_id bigint REFERENCES toolchain,  -- That trial's, so that finding the stale records reads no trial.
  search_id bigint REFERENCES search,
  stored_at timestamptz NOT NULL DEFAULT now(),
  voided_at timestamptz,  -- With its trial.
  CHECK ((trial_id IS NULL) = (toolchain_id IS NULL))
);
CREATE INDEX record_by_problem ON record (problem_id, target_id, solver, id);
CREATE INDEX record_by_search ON record (search_id);

-- A search may have several records, after a first pass or a quarantine, and the last counts.
CREATE VIEW standing_record AS
  SELECT r.* FROM record r WHERE r.voided_at IS NULL AND NOT EXISTS (
    SELECT FROM record later WHERE later.search_id = r.search_id AND later.id > r.id AND later.voided_at IS NULL);

-- Each record's solver version, if it was measured, and how the latest version differs from it.
CREATE VIEW record_version AS
  SELECT r.*, v.former_ids, v.content_hash, v.verification_hash,
         CASE WHEN latest.content_hash <> v.content_hash THEN 'source'
              WHEN latest.verification_hash <> v.verification_hash THEN 'verification' END AS change
  FROM record r LEFT JOIN search s ON s.id = r.search_id LEFT JOIN solver_version v ON v.id = s.solver_version_id
       LEFT JOIN latest_solver latest ON (latest.solver, latest.primitive) = (v.solver, v.primitive);

-- Of a solver's records, under this id or a later one, the newest counts: the one before it ran in the same finals.
-- But one whose output was checked goes before one whose output was not, and then one of the latest source before others.
CREATE VIEW newest_record AS
  SELECT r.* FROM record_version r WHERE r.voided_at IS NULL AND r.id = (
    SELECT other.id FROM record_version other
    WHERE (other.problem_id, other.target_id) = (r.problem_id, r.target_id) AND other.voided_at IS NULL
      AND (other.solver = r.solver OR r.solver = ANY(other.former_ids))
    ORDER BY other.verification = 'none', other.change IS NOT NULL, other.id DESC LIMIT 1);

-- A record that was current when a later campaign came to its problem, target and solver.
CREATE TABLE recheck (
  finals_id bigint NOT NULL REFERENCES finals,
  record_id bigint NOT NULL REFERENCES record,
  solver_version_id bigint NOT NULL REFERENCES solver_version,  -- The campaign's.
  obstacle text,  -- Why that version cannot run the record's config.
  trial_id bigint REFERENCES trial,  -- That rejected the record's config.
  PRIMARY KEY (finals_id, record_id)
);
CREATE INDEX recheck_by_trial ON recheck (trial_id) WHERE trial_id IS NOT NULL;
CREATE INDEX failed_recheck ON recheck (record_id) WHERE obstacle IS NOT NULL OR trial_id IS NOT NULL;

-- The rechecks that failed.
CREATE VIEW breakage AS
  SELECT k.finals_id, k.record_id, k.solver_version_id, coalesce(k.obstacle, t.status) AS reason, k.trial_id
  FROM recheck k LEFT JOIN trial t ON t.id = k.trial_id
  WHERE (k.obstacle IS NOT NULL OR k.trial_id IS NOT NULL) AND t.voided_at IS NULL;

-- A record may be listed several times. What other source broke is whole again once the record's own is the latest.
CREATE VIEW broken_record AS
  SELECT b.record_id
  FROM breakage b JOIN solver_version breaker ON breaker.id = b.solver_version_id
       JOIN record_version own ON own.id = b.record_id
  WHERE own.content_hash IS NULL OR own.change IS NOT NULL
     OR (own.content_hash, own.verification_hash) = (breaker.content_hash, breaker.verification_hash);

CREATE VIEW current_record AS
  SELECT * FROM newest_record r WHERE NOT EXISTS (SELECT FROM broken_record b WHERE b.record_id = r.id);

-- The toolchains that serve each target. One has left if a worker joined after its last one went, or if the others have
-- outlasted it by a minute: a cluster that is shut down does not stop all at once.
CREATE VIEW serving_toolchain AS
  SELECT target_id, toolchain_id FROM (
    SELECT d.target_id, w.toolchain_id, max(w.alive_until) AS alive_until,
           max(max(greatest(w.joined_at, least(w.alive_until, now()) - interval '1 minute')))
             OVER (PARTITION BY d.target_id) AS due
    FROM worker w JOIN worker_device wd ON wd.worker_id = w.id JOIN device d ON d.id = wd.device_id GROUP BY 1, 2) seen
  WHERE alive_until >= due;

CREATE VIEW stale_record AS
  SELECT * FROM (
    SELECT r.id AS record_id,
           CASE WHEN r.id IN (SELECT record_id FROM broken_record) THEN 'broke' WHEN r.change IS NOT NULL THEN r.change
                WHEN serving.toolchain_id IS NULL THEN 'toolchain' END AS reason
    FROM record_version r
         LEFT JOIN serving_toolchain serving ON (serving.target_id, serving.toolchain_id) = (r.target_id, r.toolchain_id)
    WHERE r.trial_id IS NOT NULL
  ) judged WHERE reason IS NOT NULL;

-- Compiled code. All of it can be made again.

CREATE TABLE code_object (
  hash text PRIMARY KEY,
  compressed bytea NOT NULL,  -- zstd
  stored_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE code_object ALTER compressed SET STORAGE EXTERNAL;

CREATE TABLE build (
  key text PRIMARY KEY,  -- The hash of source, options, macros, processor and compiler.
  object_hash text NOT NULL REFERENCES code_object ON DELETE CASCADE
);
CREATE INDEX build_by_object ON build (object_hash);

CREATE TABLE build_kernel (
  build_key text NOT NULL REFERENCES build ON DELETE CASCADE,
  position integer NOT NULL,
  symbol text NOT NULL,
  registers integer NOT NULL,
  shared_bytes bigint NOT NULL,
  scratch_bytes bigint NOT NULL,
  max_threads integer NOT NULL,
  PRIMARY KEY (build_key, position)
);

-- The result of a compile-only search.
CREATE TABLE compiled_config (
  search_id bigint NOT NULL REFERENCES search,
  config text NOT NULL,
  build_key text NOT NULL,
  PRIMARY KEY (search_id, config)
);

-- Imports. Each is part of a campaign that searched nothing, and holds what MIOpen's files said of one target.

CREATE TABLE import (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  campaign_id bigint NOT NULL REFERENCES campaign,
  target_id bigint NOT NULL REFERENCES target,
  base_name text NOT NULL,  -- What MIOpen's file names start with.
  files text[] NOT NULL,
  UNIQUE (campaign_id, target_id)
);

-- Apart from `record`, because it has no trial and may lack a time or a config. A million come at once, and checking a
-- foreign key would cost more than storing them.
CREATE TABLE imported_record (
  import_id bigint NOT NULL,
  position bigint NOT NULL,
  time_ms double precision CHECK (time_ms > 0 AND time_ms < 'Infinity'),
  workspace_bytes bigint,
  problem text NOT NULL,
  solver text NOT NULL,
  algorithm text,
  config text,
  PRIMARY KEY (import_id, position),
  CHECK (num_nulls(time_ms, workspace_bytes, algorithm) IN (0, 3) AND num_nonnulls(time_ms, config) > 0)
);

-- A row of a kernel db, as MIOpen stores it.
CREATE TABLE imported_kernel (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  import_id bigint NOT NULL REFERENCES import,
  name text NOT NULL,
  arguments text NOT NULL,
  blob bytea NOT NULL,
  md5 text NOT NULL,
  uncompressed_size bigint NOT NULL
);
ALTER TABLE imported_kernel ALTER blob SET STORAGE EXTERNAL;
CREATE INDEX kernel_by_import ON imported_kernel (import_id, id);

-- Models for unseen shapes. They are only ever added.

CREATE TABLE model (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  target_id bigint NOT NULL REFERENCES target,
  solver_version_id bigint NOT NULL REFERENCES solver_version,
  toolchain_id bigint NOT NULL REFERENCES toolchain,
  content text NOT NULL,  -- As in a system DB.
  configs text[] NOT NULL,  -- That it may guess.
  build_keys text[] NOT NULL,  -- Theirs, for a dynamic solver.
  stored_at timestamptz NOT NULL DEFAULT now()
);

-- What was measured of each solver's code, whichever version of its manifest asked.
CREATE VIEW solver_trial AS
  SELECT v.content_hash, v.verification_hash, f.target_id, f.problem_id, f.campaign_id, t.*
  FROM trial t JOIN search s ON s.id = t.search_id JOIN finals f ON f.id = s.finals_id
       JOIN solver_version v ON v.id = s.solver_version_id
  WHERE t.voided_at IS NULL AND NOT s.baseline;

-- For each target and solver, the last model of the latest source, or else the last of all, and why it is unfit to use.
CREATE VIEW newest_model AS
  SELECT m.*, CASE WHEN is_old THEN 'source' WHEN EXISTS (
    SELECT FROM solver_trial t
    WHERE (t.content_hash, t.verification_hash, t.target_id, t.toolchain_id)
          = (m.content_hash, m.verification_hash, m.target_id, m.toolchain_id)
      AND t.status <> 'ok' AND t.config = ANY(m.configs)) THEN 'broke' END AS flaw
  FROM (
    SELECT DISTINCT ON (m.target_id, v.solver) m.id, m.target_id, m.toolchain_id, m.configs, v.solver, v.content_hash,
           v.verification_hash,
           (latest.content_hash, latest.verification_hash) <> (v.content_hash, v.verification_hash) AS is_old
    FROM model m JOIN solver_version v ON v.id = m.solver_version_id JOIN latest_solver latest USING (solver, primitive)
    ORDER BY m.target_id, v.solver, is_old, m.id DESC) m;

-- The configs that an application must not guess.
CREATE VIEW harmful_config AS
  SELECT DISTINCT target_id, content_hash, config FROM solver_trial
  WHERE status IN ('crashed', 'out_of_bounds', 'input_changed', 'wrong_output');

-- Releases.

CREATE TABLE release (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL UNIQUE,
  base_id bigint REFERENCES release,
  campaign_ids bigint[] NOT NULL,
  allow_slower boolean NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE release_record (
  release_id bigint NOT NULL REFERENCES release,
  record_id bigint NOT NULL REFERENCES record,
  PRIMARY KEY (release_id, record_id)
);

-- What harmful_config held, for the release's solvers, when it was made.
CREATE TABLE release_rejection (
  release_id bigint NOT NULL REFERENCES release,
  target_id bigint NOT NULL REFERENCES target,
  content_hash text NOT NULL,
  config text NOT NULL
);
CREATE INDEX rejection_by_release ON release_rejection (release_id, target_id);

CREATE TABLE release_model (
  release_id bigint NOT NULL REFERENCES release,
  model_id bigint NOT NULL REFERENCES model,
  PRIMARY KEY (release_id, model_id)
);

-- A release has all of an import's kernels, and its records but those that are omitted.
CREATE TABLE release_import (
  release_id bigint NOT NULL REFERENCES release,
  import_id bigint NOT NULL REFERENCES import,
  layer bigint NOT NULL,  -- Where two imports clash, the higher one has its way.
  PRIMARY KEY (release_id, import_id)
);

CREATE TABLE release_omission (
  release_id bigint NOT NULL,
  import_id bigint NOT NULL,
  position bigint NOT NULL,
  keeps_config boolean NOT NULL,  -- Only its time is omitted, for that of a record that names no config.
  PRIMARY KEY (release_id, import_id, position)
);

CREATE VIEW release_member AS
  SELECT m.release_id, r.target_id, p.key AS problem, r.solver, r.config, r.time_ms, r.workspace_bytes, r.origin,
         r.id AS record_id, NULL::bigint AS import_id, NULL::bigint AS position
  FROM release_record m JOIN record r ON r.id = m.record_id JOIN problem p ON p.id = r.problem_id
  UNION ALL
  SELECT m.release_id, i.target_id, r.problem, r.solver, r.config, CASE WHEN o.position IS NULL THEN r.time_ms END,
         CASE WHEN o.position IS NULL THEN r.workspace_bytes END, 'imported', NULL, r.import_id, r.position
  FROM release_import m JOIN import i ON i.id = m.import_id JOIN imported_record r ON r.import_id = i.id
       LEFT JOIN release_omission o ON (o.release_id, o.import_id, o.position) = (m.release_id, r.import_id, r.position)
  WHERE o.keeps_config IS NOT false;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN RAISE EXCEPTION 'the rows of % are never changed', TG_TABLE_NAME; END $$;
CREATE TRIGGER immutable BEFORE UPDATE OR DELETE ON release EXECUTE FUNCTION refuse_change();
CREATE TRIGGER immutable BEFORE UPDATE OR DELETE ON release_record EXECUTE FUNCTION refuse_change();
CREATE TRIGGER immutable BEFORE UPDATE OR DELETE ON release_model EXECUTE FUNCTION refuse_change();
CREATE TRIGGER immutable BEFORE UPDATE OR DELETE ON model EXECUTE FUNCTION refuse_change();
CREATE TRIGGER immutable BEFORE UPDATE OR DELETE ON release_rejection EXECUTE FUNCTION refuse_change();
CREATE TRIGGER immutable BEFORE UPDATE OR DELETE ON release_import EXECUTE FUNCTION refuse_change();
CREATE TRIGGER immutable BEFORE UPDATE OR DELETE ON release_omission EXECUTE FUNCTION refuse_change();
CREATE TRIGGER immutable BEFORE UPDATE OR DELETE ON imported_record EXECUTE FUNCTION refuse_change();
