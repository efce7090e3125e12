-- The configs of one of MIOpen's solvers for one problem. They follow no rule that could be stored in their place.
CREATE TABLE listed_space (
  search_id bigint PRIMARY KEY REFERENCES search,
  configs text[] NOT NULL
);

-- MIOpen's own search is now a survey job, and a benchmark job measures what it finds.
UPDATE search s SET stop = 'searched_whole'
FROM job j WHERE j.search_ids[1] = s.id AND j.finals_id = s.finals_id AND ':search' = ANY(j.configs) AND s.stop = 'complete';

-- A new attempt fences a worker that holds one as it was.
UPDATE job SET kind = 'survey', configs = '{:search}', search_ids = search_ids[1:1], attempt = attempt + 1
WHERE ':search' = ANY(configs) AND state <> 'done';
