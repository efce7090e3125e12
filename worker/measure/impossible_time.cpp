#include "worker/measure/impossible_time.h"

#include "common/protocol/executor.h"

namespace tunefarm::worker {
namespace {

// One tick of the finest clocks, and a few cycles of any processor.
constexpr Millis one_tick{1e-6};
// 100 TB/s: several times what the caches of today's largest GPUs deliver.
constexpr double bytes_for_each_ms = 1e11;

Millis least_time(double written_bytes) { return std::max(one_tick, Millis{written_bytes / bytes_for_each_ms}); }

}  // namespace

double output_bytes(std::span<const Tensor> tensors) {
  double bytes = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.role == Role::output && !tensor.partial) bytes += static_cast<double>(tensor.bytes());
  }
  return bytes;
}

// One byte for each element, which holds whatever the types and casts.
double output_bytes(const ConvProblem& conv) {
  std::int64_t x = conv.n * conv.c;
  std::int64_t w = conv.k * (conv.c / conv.groups);
  std::int64_t y = conv.n * conv.k;
  for (const ConvAxis& axis : conv.axes) {
    x *= axis.in;
    w *= axis.filter;
    y *= axis.out();
  }
  if (conv.direction == Direction::forward) return static_cast<double>(y);
  return static_cast<double>(conv.direction == Direction::backward_data ? x : w);
}

bool is_possible(Millis time, double written_bytes) {
  return time > least_time(written_bytes) && time <= executor::longest_time;
}

Outcome reject_impossible_time(Outcome outcome, double written_bytes) {
  const auto* timing = std::get_if<Timing>(&outcome);
  if (timing == nullptr) return outcome;
  if (timing->verification == Verification::none) written_bytes = 0;
  for (const Millis sample : timing->samples) {
    if (is_possible(sample, written_bytes)) continue;
    return Rejection{Fault::impossible_time,
                     fmt::format("a run was timed at {:g} ms, but must take over {:g} ms and at most a year; check the "
                                 "timer and its unit",
                                 sample.count(), least_time(written_bytes).count())};
  }
  return outcome;
}

}  // namespace tunefarm::worker
