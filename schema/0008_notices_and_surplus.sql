-- The coordinator listens on 'campaigns', and whoever follows one campaign on 'campaign_ID'. The payload is 'state' if
-- the campaign is new, steered or ended, and else 'progress'.
CREATE FUNCTION announce_campaign() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF (NEW.state, NEW.retry_after) IS DISTINCT FROM (OLD.state, OLD.retry_after) THEN
    PERFORM pg_notify('campaigns', 'state'), pg_notify('campaign_' || NEW.id, 'state');
  ELSE
    PERFORM pg_notify('campaign_' || NEW.id, 'progress');
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER announces AFTER INSERT OR UPDATE ON campaign FOR EACH ROW EXECUTE FUNCTION announce_campaign();

-- Planning, and a problem that ends on reused trials, take no worker's time, so they leave the campaign's row alone.
CREATE FUNCTION announce_progress() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('campaign_' || NEW.campaign_id, 'progress');
  RETURN NULL;
END $$;
CREATE TRIGGER announces AFTER INSERT OR UPDATE OF state ON finals FOR EACH ROW EXECUTE FUNCTION announce_progress();

-- What the problem's latest finals after the first pass took. The next are planned by it.
ALTER TABLE finals ADD last_pass_ms double precision;

-- Its spent_ms when its searches last got back what the finals had left.
ALTER TABLE campaign ADD extended_at_ms double precision;

-- The time that MIOpen's whole search is given.
ALTER TABLE job ADD allowed_ms double precision;
