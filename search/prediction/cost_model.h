#pragma once

#include <optional>
#include <span>
#include <variant>

#include "spec/solver/instance.h"

// How one config's time on one target follows from its tiles and steps. The two forms are those of oneDNN's planner.
// Times are in nanoseconds.
namespace tunefarm {

// A block for each tile, run in waves. With L steps, W waves rounded up, and the last of them the share p full:
// surcharge + tau L (1 + 1 / (alpha L^beta)) (W + p (1 - 1 / (gamma W^delta))).
struct DataParallel {
  double tau = 1000;
  double alpha = 1;
  double beta = 1;
  double gamma = 2;
  double delta = 1;
  double surcharge = 0;       // For the launch, and any kernels beside the main one.
  std::int64_t resident = 1;  // Blocks that run at once.
  bool operator==(const DataParallel&) const = default;
};

// The steps of all tiles, spread evenly: fixed + step * tiles * steps.
struct StreamK {
  double fixed = 0;
  double step = 1;
  bool operator==(const StreamK&) const = default;
};

using CostCurve = std::variant<DataParallel, StreamK>;

double nanoseconds(const CostCurve& curve, CostShape shape);

struct CostPoint {
  CostShape shape;
  double nanoseconds = 0;  // Finite and above 0.
};

struct CostFit {
  CostCurve curve;
  std::size_t dropped = 0;
};

inline constexpr std::size_t fewest_cost_points = 4;

// Fits only the stream-K form, and drops no point. `points` must not be empty.
CostCurve fit_stream_k(std::span<const CostPoint> points);

// The form that explains the points best, fitted by coordinate descent on R^2, and then again without the points that
// it overestimates by more than a quarter. Nothing for too few points.
std::optional<CostFit> fit_cost(std::span<const CostPoint> points, int compute_units);

}  // namespace tunefarm
