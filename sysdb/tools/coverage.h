#pragma once

#include <span>
#include <vector>

#include "common/problem/problem.h"
#include "sysdb/tools/item.h"

namespace tunefarm::tools {

// `unsupported`: the format cannot hold such a problem.
enum class Verdict { miss, hit, unsupported };
constexpr auto enum_names(Verdict /*tag*/) { return names("miss", "hit", "unsupported"); }

// What a database has for one problem.
struct Covered {
  std::string problem;
  std::int64_t weight = 1;
  Verdict verdict = Verdict::miss;
  // Of the fastest solver with a possible time.
  std::optional<std::string> solver;
  std::optional<Millis> time;
  std::optional<std::string> config;
};

// Misses come first, and the heaviest of them first. `deciding` is the table in which a record makes a hit.
std::vector<Covered> coverage(const miopen::Tables& tables, ItemKind deciding, std::span<const WeightedProblem> calls);
std::vector<Covered> coverage(const SystemDb& db, std::span<const WeightedProblem> calls);

}  // namespace tunefarm::tools
