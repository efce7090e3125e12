// How close the predicted solver comes to the fastest, on the times in MIOpen's find-dbs. A fifth of the keys is held
// out. MIOpen's solvers have no manifest, so the nearest shapes are all that their models have, and the solvers that a
// key lists count as the ones that apply.
// usage: bench-predict-miopen FIND_DB...

#include <cmath>

#include "miopen/files/files.h"
#include "search/prediction/training.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm {
namespace {

struct Timed {
  Problem problem;
  std::map<std::string, Millis> times;  // By solver.
  Millis best = Millis::max();
};

// In the order of their hashes. A key with one solver leaves nothing to choose, but its time still teaches.
std::vector<Timed> timed_keys(const fs::path& path) {
  std::map<Hash, Timed> by_hash;
  for (const auto& [key, items] : miopen::read_find_db(path, [](const auto&) {})) {
    if (!perf_key_for(key)) continue;
    Timed timed{Problem::from_key(key)};
    for (const miopen::FindItem& item : items) {
      if (!miopen::is_possible_time(item.time)) continue;
      timed.times[item.solver] = item.time;
      timed.best = std::min(timed.best, item.time);
    }
    if (!timed.times.empty()) by_hash.emplace(hash_of(key), std::move(timed));
  }
  std::vector<Timed> keys;
  for (auto& [hash, timed] : by_hash) keys.push_back(std::move(timed));
  return keys;
}

// The solver with the least cost is chosen.
using SolverCost = std::function<double(const Problem& problem, const std::string& solver)>;

SolverCost by_models(std::span<const Timed> seen) {
  std::map<std::string, std::vector<TunedShape>> shapes;
  for (const Timed& key : seen) {
    for (const auto& [solver, time] : key.times) shapes[solver].push_back({key.problem, "", {{"", time}}});
  }
  std::map<std::string, Predictor> predictors;
  for (const auto& [solver, its] : shapes) predictors.emplace(solver, fit_shapes(its, {}, {}, 1));
  return [predictors](const Problem& problem, const std::string& solver) {
    const auto found = predictors.find(solver);
    return found == predictors.end() ? HUGE_VAL : choose_config(found->second, {problem}).value().time.count();
  };
}

// One ranking for all shapes: by how far a solver is usually behind the fastest.
SolverCost by_usual_lag(std::span<const Timed> seen) {
  std::map<std::string, std::pair<double, int>> lags;
  for (const Timed& key : seen) {
    for (const auto& [solver, time] : key.times) lags[solver].first += std::log(time / key.best), ++lags[solver].second;
  }
  return [lags](const Problem& /*problem*/, const std::string& solver) {
    const auto found = lags.find(solver);
    return found == lags.end() ? HUGE_VAL : found->second.first / found->second.second;
  };
}

void report(const fs::path& path) {
  const std::vector<Timed> keys = timed_keys(path);
  const std::span<const Timed> seen = std::span{keys}.subspan(keys.size() / 5);
  std::vector<Timed> unseen{keys.begin(), keys.end() - std::ssize(seen)};
  std::erase_if(unseen, [](const Timed& key) { return key.times.size() < 2; });
  if (unseen.empty()) throw InputError{"{} has too few keys with a choice of solvers", path.string()};
  fmt::print("| {} | {} | {} |", path.filename().string(), seen.size(), unseen.size());
  for (const SolverCost& cost : {by_models(seen), by_usual_lag(seen)}) {
    double logs = 0;
    double fastest = 0;
    for (const Timed& key : unseen) {
      const Millis time = std::ranges::min_element(key.times, {}, [&](const auto& each) {
                            return cost(key.problem, each.first);
                          })->second;
      logs += std::log(key.best / time);
      fastest += time == key.best ? 1 : 0;
    }
    const auto count = static_cast<double>(unseen.size());
    fmt::print(" {:.3f} ({:.0f}%) |", std::exp(logs / count), 100 * fastest / count);
  }
  fmt::print("\n");
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) try {
  if (argc < 2) throw tunefarm::InputError{"usage: bench-predict-miopen FIND_DB..."};
  fmt::print("Share of the fastest solver's speed: geometric mean (keys where it is the fastest).\n\n");
  fmt::print("| File | Keys fitted | Held out, with a choice | Predicted | One ranking |\n|---|---|---|---|---|\n");
  for (const char* path : std::span{argv + 1, argv + argc}) tunefarm::report(path);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
