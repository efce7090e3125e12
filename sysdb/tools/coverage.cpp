#include "sysdb/tools/coverage.h"

#include "common/problem/conv_keys.h"
#include "sysdb/miopen/files.h"

namespace tunefarm::tools {
namespace {

// Whether the solver is the fastest so far.
bool take_if_faster(Covered& covered, const std::string& solver, Millis time) {
  if (!miopen::is_possible_time(time) || (covered.time && *covered.time <= time)) return false;
  covered.solver = solver;
  covered.time = time;
  return true;
}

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
    for (const miopen::FindItem& item : record->second) take_if_faster(covered, item.solver, item.time);
    const auto* const tuned = miopen::find_item(tables.perf, shared_key, covered.solver.value_or(""));
    if (tuned != nullptr) covered.config = tuned->config;
  });
}

std::vector<Covered> coverage(const SystemDb& db, std::span<const WeightedProblem> calls) {
  std::map<std::string_view, std::vector<const Record*>> records;
  for (const Record& record : db.records) records[record.problem].push_back(&record);
  return cover_each(calls, [&](const Problem& problem, Covered& covered) {
    for (const Record* record : records[problem.key]) {
      covered.verdict = Verdict::hit;
      if (take_if_faster(covered, record->solver, record->time)) covered.config = record->config;
    }
  });
}

}  // namespace tunefarm::tools
