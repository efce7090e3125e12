#pragma once

#include <variant>

#include "worker/executor/device_tensor.h"
#include "worker/executor/workspace.h"

namespace tunefarm::executor {

// One problem's memory on a device, and the checks of what a program did to it. A check repairs whatever it finds, so
// that the next program is judged fairly.
class Fixture {
 public:
  // Throws Error, before allocating, if the device has too little memory.
  Fixture(Device& device, Workspace& workspace, const std::vector<Tensor>& tensors, Inputs inputs, std::uint64_t seed,
          const Pulse& pulse);

  // The device memory that these take. A double, because the sizes are the user's and their sum may overflow.
  static double footprint(const std::vector<Tensor>& tensors);

  [[nodiscard]] std::span<const DeviceTensor> tensors() const { return tensors_; }

  // The program's launches on these tensors and on a workspace of just the size that it declares. Valid until the
  // workspace is resized.
  std::vector<KernelCall> bind(const Runnable& program);

  // What an input holds.
  [[nodiscard]] std::span<const std::byte> content_of(const std::string& tensor);

  // Poisons the outputs and the workspace, and restores the tensors that are changed in place.
  void reset(Poison poison);

  // Checks the guard bands and the inputs.
  std::optional<Rejection> check_memory();

  // Takes the outputs of the last run, which was on the first poison, for the expected ones where none were given.
  // Calls `run_again`, for a run on the second, if it must tell unwritten integers from written ones.
  std::optional<Rejection> adopt_outputs(const std::function<void()>& run_again);
  // Why an expected output cannot be compared with, if so.
  [[nodiscard]] std::optional<Rejection> check_expectations() const;
  [[nodiscard]] bool checks_every_output() const;

  // The largest error as a share of the tolerance; 0 if no outputs are expected.
  [[nodiscard]] std::variant<double, Rejection> check_outputs(const Tolerance& tolerance) const;
  // Equal for runs whose outputs have the same bits.
  [[nodiscard]] std::uint64_t digest_outputs() const;

  // Whether every output has an element in which the exact pass would show a dropped term.
  [[nodiscard]] bool shows_dropped_terms(double slack) const;

 private:
  DeviceTensor& find(const std::string& name);
  std::uint64_t address_of(const std::string& buffer);

  Workspace& workspace_;
  std::vector<DeviceTensor> tensors_;
  std::int64_t largest_input_ = 0;
};

}  // namespace tunefarm::executor
