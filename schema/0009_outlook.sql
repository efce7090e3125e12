ALTER TABLE campaign
  ADD command text,  -- For a shell, to submit it again with other limits.
  ADD problem_options text,  -- Those that narrowed its problems, which the command lacks too.
  ADD resumed_at timestamptz;  -- Its pace is measured from here, so that a pause does not count.

ALTER TABLE search
  ADD reused_ms double precision NOT NULL DEFAULT 0,  -- What its reused trials took in their own searches.
  ADD space_size double precision,
  ADD is_space_counted boolean NOT NULL DEFAULT false;  -- Otherwise its size includes the configs that are not valid.

UPDATE search s SET space_size = cardinality(l.configs), is_space_counted = true FROM listed_space l WHERE l.search_id = s.id;
