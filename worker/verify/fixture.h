#pragma once

#include "worker/verify/input_set.h"
#include "worker/verify/workspace.h"

namespace tunefarm::executor {

// The outputs of the last run of a config or a reference.
class Outputs {
 public:
  virtual ~Outputs() = default;
  // Copies what the tensor at this position holds now into `copy`, which has its size.
  virtual void read(std::size_t tensor, Memory& copy) const = 0;
};

// One problem's memory on a device, and the checks of what a program did to it. A check repairs whatever it finds, so
// that the next program is judged fairly.
class Fixture final : public Outputs {
 public:
  // The tensors and the pulse must outlive it. Throws Error, before allocating, if the device has too little memory.
  // With no checker, all checks are made on the host.
  Fixture(Device& device, Checker* checker, std::span<const Tensor> tensors, const Pulse& pulse);

  // The device memory that these take. A double, because the sizes are the user's and their sum may overflow.
  static double footprint(std::span<const Tensor> tensors);

  // For all later runs. They stay at the same addresses, so that a kernel cannot tell that they have changed.
  void load(const Inputs& inputs);
  // Changes with each `load` and `bind`.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  // The program's launches on these tensors and on a workspace of just the size that it declares. Valid until the
  // next call.
  std::vector<KernelCall> bind(const Runnable& program);

  // What an input holds.
  [[nodiscard]] std::span<const std::byte> content_of(const std::string& tensor) const;

  // Poisons the outputs, the workspace and the guard bands, and restores the tensors that are changed in place.
  void reset(Poison poison);

  // Checks the guard bands and the inputs.
  std::optional<Rejection> check_memory();
  void read(std::size_t tensor, Memory& copy) const override;

  [[nodiscard]] Checker* checker() const { return checker_; }
  [[nodiscard]] Stretch stretch_of(std::size_t tensor) const { return buffers_[tensor].content(); }

  // The time that programs have spent loading and running, since someone last set it to 0.
  Millis running{};

 private:
  bool is_intact_on_device();
  [[nodiscard]] std::size_t position_of(const std::string& tensor) const;
  void write(std::size_t tensor);
  std::optional<std::string> take_changes(std::size_t tensor);

  Checker* checker_;
  std::span<const Tensor> tensors_;
  const Pulse& pulse_;
  Workspace workspace_;
  std::vector<GuardedBuffer> buffers_;
  Inputs inputs_;
  std::uint64_t version_ = 0;
};

}  // namespace tunefarm::executor
