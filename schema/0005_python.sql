-- A solver in Python brings its packages, which extend the toolchain of the worker that runs it.
CREATE TABLE toolchain_extension (
  toolchain_id bigint NOT NULL REFERENCES toolchain,
  base_id bigint NOT NULL REFERENCES toolchain,
  PRIMARY KEY (toolchain_id, base_id)
);

-- An extended toolchain serves a target for as long as its base does.
CREATE OR REPLACE VIEW serving_toolchain AS
  WITH of_workers AS (
    SELECT target_id, toolchain_id FROM (
      SELECT d.target_id, w.toolchain_id, max(w.alive_until) AS alive_until,
             max(max(greatest(w.joined_at, least(w.alive_until, now()) - interval '1 minute')))
               OVER (PARTITION BY d.target_id) AS due
      FROM worker w JOIN worker_device wd ON wd.worker_id = w.id JOIN device d ON d.id = wd.device_id GROUP BY 1, 2) seen
    WHERE alive_until >= due)
  SELECT target_id, toolchain_id FROM of_workers
  UNION SELECT w.target_id, e.toolchain_id FROM of_workers w JOIN toolchain_extension e ON e.base_id = w.toolchain_id;

CREATE OR REPLACE FUNCTION is_harmful(status text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT status IN ('launch_failed', 'crashed', 'raised', 'out_of_bounds', 'input_changed', 'wrong_output') $$;

-- By this, a client that waited for a submitted campaign finds it again.
ALTER TABLE campaign ADD request_hash text;
