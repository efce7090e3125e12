ALTER TABLE campaign
  ADD deadline_ms double precision,  -- Counted from submitted_at.
  ADD is_limited boolean GENERATED ALWAYS AS (budget_ms IS NOT NULL OR deadline_ms IS NOT NULL) STORED;

-- What the finals took that gave the problem its first record. The last finals are planned by it.
ALTER TABLE finals ADD first_pass_ms double precision;
