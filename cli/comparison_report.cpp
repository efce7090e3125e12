#include "cli/comparison_report.h"

#include <map>

#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

std::string troubles_of(const Pairing& pairing) {
  std::vector<std::string> troubles;
  for (const auto& [side, entrants] : {std::pair{"today's", &pairing.today}, {"the old", &pairing.old}}) {
    for (const Entrant& each : *entrants) {
      if (each.trouble)
        troubles.push_back(fmt::format("{} {} {}: {}", side, each.solver->id, each.config, *each.trouble));
      if (each.has_changed()) {
        troubles.push_back(fmt::format("the old {} {} now takes {:.4g} ms, so something that it uses has changed",
                                       each.solver->id, each.config, each.time->count()));
      }
    }
  }
  if (pairing.failure) troubles.push_back(shorten(*pairing.failure, 400));
  return join(troubles, "; ");
}

void add_side(std::vector<Cell>& row, const std::vector<Entrant>& entrants) {
  const Entrant* shown = fastest_of(entrants);
  if (shown == nullptr && !entrants.empty()) shown = &entrants.front();
  if (shown == nullptr) return row.resize(row.size() + 3);
  row.insert(row.end(), {shown->solver->id, shown->config, cell(shown->has_changed() ? shown->recorded : shown->time)});
}

}  // namespace

bool report_comparison(const std::vector<Pairing>& pairings, const ComparisonLimits& limits,
                       const FormatOptions& format) {
  Table table{{"problem", "verdict", "ratio", "ratio_error", "old_solver", "old_config", "old_time_ms", "solver",
               "config", "time_ms", "target", "remarks"}};
  std::map<Judgement, int> counts;
  for (const Pairing& pairing : pairings) {
    const Judgement judgement = judge(pairing, limits.most_slowdown);
    ++counts[judgement];
    const std::optional<Ratio> ratio = ratio_of(pairing);
    std::vector<Cell> row{pairing.problem, cell(judgement), ratio ? Cell{ratio->value} : Cell{},
                          ratio ? Cell{ratio->error} : Cell{}};
    add_side(row, pairing.old);
    add_side(row, pairing.today);
    row.insert(row.end(), {pairing.db->target.describe(), troubles_of(pairing)});
    table.add_row(std::move(row));
  }
  format.print(table);
  std::ignore = std::fflush(stdout);
  bool passed = true;
  std::vector<std::string> tally;
  for (const auto& [judgement, count] : counts) {
    tally.push_back(fmt::format("{} {}", count, name_of(judgement)));
    passed = passed && (!is_failure(judgement) || (judgement == Judgement::dropped && limits.allows_dropped));
  }
  log::info("the comparison {}, with a limit of {:g}%: {}", passed ? "passed" : "failed", 100 * limits.most_slowdown,
            join(tally, ", "));
  return passed;
}

}  // namespace tunefarm
