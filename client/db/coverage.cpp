#include "client/db/coverage.h"

#include "miopen/files/files.h"
#include "spec/problem/conv_keys.h"
#include "sysdb/ranking.h"

namespace tunefarm::client {
namespace {

std::vector<Covered> cover_each(std::span<const WeightedProblem> calls,
                                const std::function<void(const Problem&, Covered&)>& look_up) {
  std::vector<Covered> all;
  for (const WeightedProblem& call : calls)
    look_up(call.problem, all.emplace_back(Covered{call.problem.key, call.weight}));
  std::ranges::sort(all, [](const Covered& a, const Covered& b) {
    return std::tie(a.verdict, b.weight, a.problem) < std::tie(b.verdict, a.weight, b.problem);
  });
  return all;
}

}  // namespace

std::vector<Covered> coverage(const miopen::Tables& tables, ItemKind deciding, std::span<const WeightedProblem> calls) {
  return cover_each(calls, [&](const Problem& problem, Covered& covered) {
    if (problem.primitive != conv_name) {
      covered.verdict = Verdict::unsupported;
      return;
    }
    const std::string shared_key = perf_key(from_find_key(problem.key));
    const auto record = tables.find.find(problem.key);
    if (deciding == ItemKind::find ? record != tables.find.end() : tables.perf.contains(shared_key)) {
      covered.verdict = Verdict::hit;
    }
    if (record == tables.find.end()) return;
    for (const miopen::FindItem& item : record->second) {
      if (!miopen::is_possible_time(item.time) || (covered.time && *covered.time <= item.time)) continue;
      covered.solver = item.solver;
      covered.time = item.time;
    }
    const auto* const tuned = miopen::find_item(tables.perf, shared_key, covered.solver.value_or(""));
    if (tuned != nullptr) covered.config = tuned->config;
  });
}

std::vector<Covered> coverage(const SystemDb& db, const library::RecordAudit& audit,
                              std::span<const WeightedProblem> calls) {
  std::map<std::string_view, std::vector<const Record*>> records;
  for (const Record& record : db.records) records[record.problem].push_back(&record);
  return cover_each(calls, [&](const Problem& problem, Covered& covered) {
    std::vector<const Record*>& ranked = records[problem.key];
    rank_records(std::span{ranked}, [](const Record* record) -> const Record& { return *record; });
    for (const Record* record : ranked) {
      if (std::optional<std::string> why = audit(*record)) {
        if (!covered.passed_over) covered.passed_over = fmt::format("{}: {}", record->solver, *why);
        continue;
      }
      covered.verdict = Verdict::hit;
      covered.solver = record->solver;
      covered.time = record->time;
      covered.config = record->config;
      return;
    }
  });
}

}  // namespace tunefarm::client
