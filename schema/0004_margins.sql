-- How sure a record's figures are. A margin is half the width of the 99% confidence interval of a logarithm. Records from
-- before this migration have none, because their trials do not say which samples were taken in the same round.
ALTER TABLE record
  ADD time_margin double precision,
  ADD speed_up_margin double precision;  -- Of default_time_ms / time_ms.

-- These two agree with `speed_up` in common/base/statistics.h.
CREATE FUNCTION speed_up(ratio double precision, margin double precision) RETURNS double precision
  LANGUAGE sql IMMUTABLE AS $$ SELECT CASE WHEN ln(ratio) BETWEEN 0 AND margin THEN 1 ELSE ratio END $$;

CREATE FUNCTION speed_up_uncertainty(ratio double precision, margin double precision) RETURNS double precision
  LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN ratio < 1 THEN ratio * (exp(margin) - 1) WHEN ln(ratio) > margin THEN ratio * (1 - exp(-margin))
              ELSE ratio * exp(margin) - 1 END $$;

-- So that it has the new columns.
CREATE OR REPLACE VIEW standing_record AS
  SELECT r.* FROM record r WHERE r.voided_at IS NULL AND NOT EXISTS (
    SELECT FROM record later WHERE later.search_id = r.search_id AND later.id > r.id AND later.voided_at IS NULL);

-- What it takes to set a record's time against one of another run. Two have equal `code` only where the same binary was
-- launched in the same way: a build alone says nothing of the grid. It is null for a command.
CREATE VIEW record_timing AS
  SELECT r.id AS record_id, r.search_id, r.time_margin, t.timing_mode,
         t.build_key || ' ' || v.content_hash || ' ' || t.toolchain_id || ' ' || r.config AS code
  FROM record r LEFT JOIN trial t ON t.id = r.trial_id LEFT JOIN search s ON s.id = r.search_id
       LEFT JOIN solver_version v ON v.id = s.solver_version_id;

-- Times of two solvers are not paired by round, so all that either is unsure of counts.
CREATE OR REPLACE VIEW finals_gain AS
  SELECT f.id AS finals_id, f.campaign_id, f.target_id, f.state, p.key AS problem, listed.position, listed.weight,
         f.before[1] AS before_ms, f.before[2]::bigint AS before_record_id,
         f.after[1] AS after_ms, f.after[2]::bigint AS after_record_id,
         CASE WHEN a.id = b.id THEN a.speed_up_margin
              ELSE sqrt(b.speed_up_margin ^ 2 + b.time_margin ^ 2 + a.time_margin ^ 2) END AS margin
  FROM (
    SELECT f.id, f.campaign_id, f.problem_id, f.target_id, f.state, min(ARRAY[r.time_ms, r.id]) AS after,
           min(ARRAY[r.default_time_ms, r.id]) FILTER (WHERE r.default_time_ms IS NOT NULL) AS before
    FROM finals f LEFT JOIN (search s JOIN standing_record r ON r.search_id = s.id) ON s.finals_id = f.id
    GROUP BY f.id) f
    JOIN problem p ON p.id = f.problem_id
    JOIN campaign_problem listed ON (listed.campaign_id, listed.problem_id) = (f.campaign_id, f.problem_id)
    LEFT JOIN record b ON b.id = f.before[2]::bigint LEFT JOIN record a ON a.id = f.after[2]::bigint;

CREATE OR REPLACE VIEW records AS
  SELECT r.id AS record_id, r.search_id, f.campaign_id, p.key AS problem, r.target_id, t.target, r.solver, r.config,
         r.time_ms, r.default_config, r.default_time_ms,
         speed_up(r.default_time_ms / r.time_ms, r.speed_up_margin) AS speed_up, r.workspace_bytes,
         r.verification, r.trial_id, EXISTS (SELECT FROM current_record c WHERE c.id = r.id) AS is_current, r.stored_at,
         speed_up_uncertainty(r.default_time_ms / r.time_ms, r.speed_up_margin) AS speed_up_uncertainty
  FROM standing_record r JOIN targets t USING (target_id) JOIN problem p ON p.id = r.problem_id
       JOIN search s ON s.id = r.search_id JOIN finals f ON f.id = s.finals_id;

CREATE OR REPLACE VIEW gains AS
  SELECT g.campaign_id, g.problem, g.target_id, t.target, g.weight, g.before_ms, g.after_ms, r.solver, r.config,
         speed_up(g.before_ms / g.after_ms, g.margin) AS speed_up,
         speed_up_uncertainty(g.before_ms / g.after_ms, g.margin) AS speed_up_uncertainty
  FROM finals_gain g JOIN targets t USING (target_id) LEFT JOIN record r ON r.id = g.after_record_id;
