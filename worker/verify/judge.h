#pragma once

#include <variant>

#include "worker/verify/comparison.h"
#include "worker/verify/reference_driver.h"

namespace tunefarm::executor {

// Decides whether the outputs of a run are right.
class Judge {
 public:
  // All of these must outlive it.
  Judge(std::span<const Tensor> tensors, const InputSet& plain, const Pulse& pulse);

  // What the fixture's checker finds for all the outputs of a run that was on `set`; nothing if it cannot compare them.
  // Its digests are not those of `digest`.
  [[nodiscard]] std::optional<Checker::Finding> screen(const InputSet& set, const Tolerance& tolerance,
                                                       const Fixture& fixture) const;

  // Copies the outputs of a run that was on `set`. The members below look at that copy.
  void collect(const InputSet& set, const Outputs& outputs);

  // Equal for runs whose outputs have the same bits. Call it before `compare`, which sorts those whose order is free.
  [[nodiscard]] std::uint64_t digest(const InputSet& set) const;

  struct Failure {
    std::string log;
    bool may_be_rounding = false;  // It might pass, were the set's sensitivity known.
  };
  // The largest error as a share of what is allowed, if all outputs pass; 0 if none is expected.
  std::variant<double, Failure> compare(const InputSet& set, const Tolerance& tolerance);

  // The same, but a failure that may be rounding is judged again, with the sensitivity that `reference` then finds.
  std::variant<double, Failure> compare(InputSet& set, const Tolerance& tolerance, ReferenceDriver& reference,
                                        std::uint64_t seed);

  // Whether the tolerance says that a kernel keeps values in fewer bits than its outputs have.
  [[nodiscard]] bool admits_narrow_types(const Tolerance& tolerance) const;

 private:
  [[nodiscard]] Bounds bounds(const InputSet& set, std::size_t tensor, const Tolerance& tolerance) const;

  std::span<const Tensor> tensors_;
  const InputSet& plain_;
  const Pulse& pulse_;
  std::int64_t largest_input_ = 0;
  std::vector<Memory> outputs_;  // By tensor.
};

}  // namespace tunefarm::executor
