#pragma once

#include <span>
#include <vector>

#include "client/db/item.h"
#include "spec/problem/problem.h"
#include "sysdb/library/audit.h"

namespace tunefarm::client {

// `unsupported`: the format cannot hold such a problem.
enum class Verdict { miss, hit, unsupported };
constexpr auto enum_names(Verdict /*tag*/) { return names("miss", "hit", "unsupported"); }

// What a database has for one problem.
struct Covered {
  std::string problem;
  std::int64_t weight = 1;
  Verdict verdict = Verdict::miss;
  // Of the solver that would be chosen.
  std::optional<std::string> solver;
  std::optional<Millis> time;
  std::optional<std::string> config;
  std::optional<std::string> passed_over;  // Why the library would skip the best-ranked record, if it would.
};

// Misses come first, and the heaviest of them first. `deciding` is the table in which a record makes a hit.
std::vector<Covered> coverage(const miopen::Tables& tables, ItemKind deciding, std::span<const WeightedProblem> calls);
std::vector<Covered> coverage(const SystemDb& db, const library::RecordAudit& audit,
                              std::span<const WeightedProblem> calls);

}  // namespace tunefarm::client
