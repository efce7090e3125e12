-- So that a campaign's rejections are found without reading the trials that passed.
CREATE INDEX rejected_trial ON trial (search_id, status, id) WHERE status <> 'ok' AND voided_at IS NULL;

-- For each problem and target of a campaign: the fastest of the solvers' defaults, and the fastest of their records.
-- The least of the pairs (time, id) finds a record with no sort.
CREATE VIEW finals_gain AS
  SELECT f.id AS finals_id, f.campaign_id, f.target_id, f.state, p.key AS problem, listed.position, listed.weight,
         f.before[1] AS before_ms, f.before[2]::bigint AS before_record_id,
         f.after[1] AS after_ms, f.after[2]::bigint AS after_record_id
  FROM (
    SELECT f.id, f.campaign_id, f.problem_id, f.target_id, f.state, min(ARRAY[r.time_ms, r.id]) AS after,
           min(ARRAY[r.default_time_ms, r.id]) FILTER (WHERE r.default_time_ms IS NOT NULL) AS before
    FROM finals f LEFT JOIN (search s JOIN standing_record r ON r.search_id = s.id) ON s.finals_id = f.id
    GROUP BY f.id) f
    JOIN problem p ON p.id = f.problem_id
    JOIN campaign_problem listed ON (listed.campaign_id, listed.problem_id) = (f.campaign_id, f.problem_id);

-- The views with plural names are for users, and docs/sql.md describes them. They may gain columns, but lose none.

-- The name is that of Target::describe.
CREATE VIEW targets AS
  SELECT id AS target_id,
         CASE WHEN backend IN ('hip', 'cuda') THEN split_part(arch, ':', 1)
              WHEN backend = 'miopen' THEN 'miopen:' || split_part(arch, ':', 1) ELSE backend || ' ' || arch END
           || CASE WHEN backend IN ('hip', 'cuda', 'miopen') AND compute_units > 0 THEN ':' || compute_units ELSE '' END
           || CASE WHEN product = '' THEN '' ELSE ' (' || product || ')' END AS target,
         backend, arch, compute_units, product
  FROM target;

CREATE VIEW campaigns AS
  SELECT c.id AS campaign_id, c.name AS campaign, c.state, c.strategy,
         (SELECT count(*) FROM campaign_problem WHERE campaign_id = c.id) AS problems,
         tally.searches, tally.passed, tally.rejected, c.spent_ms, c.submitted_at, c.ended_at
  FROM campaign c,
       LATERAL (SELECT count(*) AS searches, coalesce(sum(s.passed), 0)::bigint AS passed,
                       coalesce(sum(s.rejected), 0)::bigint AS rejected
                FROM finals f JOIN search s ON s.finals_id = f.id WHERE f.campaign_id = c.id) tally;

CREATE VIEW searches AS
  SELECT s.id AS search_id, f.campaign_id, p.key AS problem, f.target_id, t.target, v.solver, s.state, s.stop, s.reason,
         s.default_config, s.planned, s.passed, s.rejected, s.spent_ms
  FROM search s JOIN finals f ON f.id = s.finals_id JOIN problem p ON p.id = f.problem_id
       JOIN targets t USING (target_id) JOIN solver_version v ON v.id = s.solver_version_id;

CREATE VIEW trials AS
  SELECT t.id AS trial_id, s.id AS search_id, f.campaign_id, p.key AS problem, f.target_id, named.target, v.solver,
         t.config,
         CASE WHEN cardinality(v.param_names) = cardinality(string_to_array(t.config, ','))
              THEN jsonb_object(v.param_names, string_to_array(t.config, ',')) END AS params,
         t.purpose, t.status, t.time_ms, t.samples_ms, t.timing_mode, t.reused AS is_reused, t.worker_id,
         d.uid AS device, t.log,
         t.stored_at
  FROM search_trial t JOIN search s ON s.id = t.for_search_id JOIN finals f ON f.id = s.finals_id
       JOIN problem p ON p.id = f.problem_id JOIN targets named USING (target_id)
       JOIN solver_version v ON v.id = s.solver_version_id LEFT JOIN device d ON d.id = t.device_id;

CREATE VIEW records AS
  SELECT r.id AS record_id, r.search_id, f.campaign_id, p.key AS problem, r.target_id, t.target, r.solver, r.config,
         r.time_ms, r.default_config, r.default_time_ms, r.default_time_ms / r.time_ms AS speed_up, r.workspace_bytes,
         r.verification, r.trial_id, EXISTS (SELECT FROM current_record c WHERE c.id = r.id) AS is_current, r.stored_at
  FROM standing_record r JOIN targets t USING (target_id) JOIN problem p ON p.id = r.problem_id
       JOIN search s ON s.id = r.search_id JOIN finals f ON f.id = s.finals_id;

CREATE VIEW gains AS
  SELECT g.campaign_id, g.problem, g.target_id, t.target, g.weight, g.before_ms, g.after_ms, r.solver, r.config
  FROM finals_gain g JOIN targets t USING (target_id) LEFT JOIN record r ON r.id = g.after_record_id;

CREATE VIEW release_records AS
  SELECT r.name AS release, m.problem, m.target_id, t.target, m.solver, m.config, m.time_ms, m.workspace_bytes, m.origin,
         m.record_id
  FROM release_member m JOIN release r ON r.id = m.release_id JOIN targets t USING (target_id);

CREATE VIEW workers AS
  SELECT w.id AS worker_id, w.name AS worker, w.host, c.compiler, c.runtime,
         (SELECT count(*) FROM worker_device WHERE worker_id = w.id) AS devices, w.alive_until > now() AS is_alive,
         (SELECT reason FROM quarantine WHERE worker_id = w.id AND lifted_at IS NULL ORDER BY id LIMIT 1) AS quarantine,
         w.joined_at
  FROM worker w JOIN toolchain c ON c.id = w.toolchain_id;
