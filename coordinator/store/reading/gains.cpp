#include "coordinator/store/reading/gains.h"

#include <cmath>
#include <map>

#include "coordinator/store/releases.h"

namespace tunefarm::store::reading {
namespace {

constexpr auto campaign_gains_sql = R"(
  SELECT g.target_id, g.problem, g.weight, g.finals_id, g.state, g.margin,
         b.solver, b.default_config, g.before_ms, b.search_id, a.solver, a.config, g.after_ms, a.search_id
  FROM finals_gain g LEFT JOIN record b ON b.id = g.before_record_id LEFT JOIN record a ON a.id = g.after_record_id
  WHERE g.campaign_id = $1 ORDER BY g.target_id, g.position)";

constexpr auto failed_finals_sql = R"(
  SELECT f.id FROM finals f JOIN search s ON s.finals_id = f.id
  WHERE f.campaign_id = $1 AND (s.state = 'failed' OR s.stop = 'broke_off') ORDER BY 1)";

constexpr auto fastest_members_sql = R"(
  WITH fastest AS (
    SELECT DISTINCT ON (m.target_id, m.problem COLLATE "C") m.* FROM release_member m LEFT JOIN record_timing r USING (record_id)
    WHERE release_id = $1 AND m.time_ms IS NOT NULL
    ORDER BY m.target_id, m.problem COLLATE "C", r.timing_mode IS NOT DISTINCT FROM 'warm', m.time_ms, m.solver),
  weights AS (
    SELECT DISTINCT ON (p.id) p.key AS problem, listed.weight
    FROM campaign_problem listed JOIN problem p ON p.id = listed.problem_id JOIN campaign c ON c.id = listed.campaign_id
    WHERE c.id = $2 OR ($2 IS NULL AND NOT c.compares) ORDER BY p.id, c.id DESC)
  SELECT m.target_id, m.problem, coalesce(w.weight, 1), r.timing_mode, r.time_margin, r.code, m.solver, m.config,
         m.time_ms, r.search_id
  FROM fastest m LEFT JOIN weights w USING (problem) LEFT JOIN record_timing r USING (record_id)
  WHERE $2 IS NULL OR w.weight IS NOT NULL)";

std::optional<Gain::Side> read_side(sql::Row& row) {
  std::optional<std::string> solver;
  std::optional<Millis> time;
  Gain::Side side;
  row.read(solver, side.config, time, side.search);
  if (!time) return std::nullopt;
  side.solver = solver.value();
  side.time = *time;
  return side;
}

struct Member {
  TargetId target{};
  std::int64_t weight = 1;
  std::optional<TimingMode> timing_mode;
  std::optional<double> time_margin;
  std::optional<std::string> code;
  Gain::Side side;
};

// By target group and problem.
using Members = std::map<std::pair<TargetId, std::string>, Member>;

Members fastest_members(sql::Transaction& tx, ReleaseId release, Only workload) {
  const TargetGroups groups = target_groups(tx);
  Members members;
  for (sql::Row& row : tx.run(fastest_members_sql, release, workload)) {
    Member member;
    std::string problem;
    row.read(member.target, problem, member.weight, member.timing_mode, member.time_margin, member.code);
    member.side = read_side(row).value();
    Member& kept = members.try_emplace({groups.at(member.target), problem}, member).first->second;
    if (member.side.time < kept.side.time) kept = member;
  }
  return members;
}

}  // namespace

std::vector<Gain> campaign_gains(sql::Transaction& tx, CampaignId campaign) {
  const std::vector<FinalsId> failed = tx.values<FinalsId>(failed_finals_sql, campaign);
  std::vector<Gain> gains;
  for (sql::Row& row : tx.run(campaign_gains_sql, campaign)) {
    Gain& gain = gains.emplace_back();
    row.read(gain.target, gain.problem, gain.weight, gain.finals, gain.state, gain.margin);
    gain.has_failed_search = std::ranges::binary_search(failed, gain.finals.value());
    gain.before = read_side(row);
    gain.after = read_side(row);
  }
  return gains;
}

std::vector<Gain> release_gains(sql::Transaction& tx, ReleaseId before, ReleaseId after, Only workload) {
  Members old_members = fastest_members(tx, before, workload);
  std::vector<Gain> gains;
  for (const auto& [key, now] : fastest_members(tx, after, workload)) {
    gains.push_back({.target = now.target, .problem = key.second, .weight = now.weight, .after = now.side});
    const auto old = old_members.extract(key);
    if (old && old.mapped().target == now.target && old.mapped().timing_mode == now.timing_mode) {
      const Member& then = old.mapped();
      Gain& gain = gains.back();
      gain.before = then.side;
      gain.is_same_code = now.code && then.code == now.code;
      if (then.time_margin && now.time_margin) gain.margin = std::hypot(*then.time_margin, *now.time_margin);
    }
  }
  for (const auto& [key, old] : old_members) {
    gains.push_back({.target = old.target, .problem = key.second, .weight = old.weight, .before = old.side});
  }
  std::ranges::sort(gains, {}, [](const Gain& gain) { return std::tie(gain.target, gain.problem); });
  return gains;
}

}  // namespace tunefarm::store::reading
