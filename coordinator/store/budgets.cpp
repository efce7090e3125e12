#include "coordinator/store/budgets.h"

namespace tunefarm::store {
namespace {

constexpr auto add_spent_time_sql = R"(
  UPDATE campaign c SET spent_ms = spent_ms + ms, recent_ms = faded(recent_ms, charged_at) + ms, charged_at = now()
  FROM (SELECT id, sum(ms) AS ms FROM unnest($1::bigint[], $2::float[]) AS each (id, ms) GROUP BY id) spent
  WHERE c.id = spent.id)";

constexpr auto finals_status_sql = R"(
  SELECT c.budget_ms IS NOT NULL AND NOT c.compile_only, c.strategy = 'model' AND c.stop_early, listed.weight,
         c.budget_ms IS NOT NULL AND EXISTS (
           SELECT FROM search s JOIN standing_record r ON r.search_id = s.id WHERE s.finals_id = f.id),
         c.budget_ms IS NOT NULL AND EXISTS (
           SELECT FROM job WHERE finals_id = f.id AND kind = 'finals' AND state IN ('queued', 'leased'))
  FROM finals f JOIN campaign c ON c.id = f.campaign_id
       JOIN campaign_problem listed ON (listed.campaign_id, listed.problem_id) = (c.id, f.problem_id)
  WHERE f.id = $1)";

constexpr auto over_budget_sql = R"(
  SELECT f.id, s.id FROM campaign c JOIN finals f ON f.campaign_id = c.id JOIN search s ON s.finals_id = f.id
  WHERE c.state = 'running' AND coalesce(c.id = $1, c.fingerprint IS NULL) AND c.spent_ms >= c.budget_ms
    AND f.state = 'pending' AND s.state = 'open' AND (s.best_ms IS NOT NULL OR s.passed > 0 OR s.rejected >= $3)
  LIMIT $2)";

}  // namespace

void add_spent_time(sql::Transaction& tx, CampaignId campaign, Millis spent) {
  tx.defer(add_spent_time_sql, campaign, spent);
}

void set_expected_gain(sql::Transaction& tx, SearchId search, double gain) {
  tx.run("UPDATE search SET expected_gain = $2 WHERE id = $1", search, gain);
}

void set_value(sql::Transaction& tx, SearchId search, std::optional<double> value) {
  tx.run("UPDATE search SET value = $2 WHERE id = $1", search, value);
}

FinalsStatus finals_status(sql::Transaction& tx, FinalsId finals) {
  using T = FinalsStatus;
  return tx.run(finals_status_sql, finals)
      .as(&T::has_budget, &T::drops_solvers, &T::weight, &T::has_record, &T::finals_are_out)
      .at(0);
}

std::vector<OverBudget> searches_over_budget(sql::Transaction& tx, Only only, int most) {
  return tx.run(over_budget_sql, only, most, tries_for_a_record).as(&OverBudget::finals, &OverBudget::search);
}

}  // namespace tunefarm::store
