ALTER TABLE campaign
  ADD command text,  -- For a shell, to submit it again: without its limits, and with any password hidden.
  ADD resumed_at timestamptz;  -- Its pace is measured from here, so that a pause does not count.

ALTER TABLE search
  ADD space_size double precision,
  ADD is_space_counted boolean NOT NULL DEFAULT false;  -- Otherwise its size includes the configs that are not valid.

UPDATE search s SET space_size = cardinality(l.configs), is_space_counted = true FROM listed_space l WHERE l.search_id = s.id;
