#pragma once

#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/base/time.h"
#include "common/domain/target.h"
#include "search/prediction/trees.h"

namespace tunefarm {

enum class GuessMethod {
  cost_model,     // The portfolio's config with the least time by its curve.
  nearest_shape,  // The best config of the nearest tuned shape.
  efficiency,     // The default config, timed by the manifest's `efficiency`.
  trees,          // Of the configs that led for some shape, the one with the least lag by the trees.
};
constexpr auto enum_names(GuessMethod /*tag*/) { return names("cost_model", "nearest_shape", "efficiency", "trees"); }

struct KindModel {
  ProblemKind fields;
  double tuned_ms = 1;    // A best config takes about this, times work^growth.
  double default_ms = 1;  // The default takes about this, times work / efficiency.
  bool operator==(const KindModel&) const = default;
};

// A config of the portfolio.
struct ConfigCurve {
  std::size_t config = 0;
  CostCurve curve;
  std::vector<double> factors;  // Multiply its times, one for each kind.
  bool operator==(const ConfigCurve&) const = default;
};

struct KnownShape {
  std::size_t kind = 0;
  double work = 1;
  LogSizes sizes{};
  std::optional<std::size_t> config;  // Its best. Nothing if that was rejected for another shape.
  Millis time{};
  bool operator==(const KnownShape&) const = default;
};

inline constexpr std::size_t most_model_kinds = 64;
inline constexpr std::size_t most_model_curves = 16;
inline constexpr std::size_t most_model_shapes = 1024;
// Leaders other than the shapes' best are added only while a model has fewer configs.
inline constexpr std::size_t most_leading_configs = 256;

// What `tunefarm model` learned of one solver on one target. It travels in the system DB.
struct SolverModel {
  std::string solver;
  Hash solver_bundle;   // The version that was measured. The DB has it.
  Toolchain toolchain;  // Of the builds of its configs, which the DB has where one binary serves all shapes.

  // The method that did best on held-out shapes. The others are fallbacks.
  GuessMethod method = GuessMethod::nearest_shape;
  // The method whose predicted time ranks this solver against others, if it is more accurate than `method`.
  std::optional<GuessMethod> timed_by;
  double scale = 1;   // Multiplies predicted times, to remove their bias on held-out shapes.
  double growth = 1;  // Time grows as work^growth.
  std::vector<std::string> configs;
  std::vector<KindModel> kinds;
  std::vector<ConfigCurve> curves;
  std::vector<KnownShape> shapes;  // By kind, then work.
  std::vector<Tree> trees;
  bool operator==(const SolverModel&) const = default;
};

// All but the first three members, as JSON.
std::string encode_model(const SolverModel& model);

// Sets those members. Throws Error for a model that is damaged or past the limits above.
void decode_model(std::string_view text, SolverModel& model);

}  // namespace tunefarm
