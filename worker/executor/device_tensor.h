#pragma once

#include "worker/executor/comparison.h"
#include "worker/executor/guarded_buffer.h"

namespace tunefarm::executor {

// What outputs and the workspace hold before a run: NaN or -1, and then a large positive number. One value is not
// enough, since any integer may be a right answer, and a maximum passes over NaN.
enum class Poison { first, second };
constexpr std::byte byte_of(Poison poison) { return poison == Poison::first ? std::byte{0xFF} : std::byte{0x5A}; }

// What the floating inputs hold that the manifest leaves to chance.
enum class Inputs { uniform, signs };

// One tensor on the device, with this process's copies of what it starts as and what it must become.
class DeviceTensor {
 public:
  // An input with no content is filled from `seed` and `number`, its position among the problem's tensors.
  DeviceTensor(Device& device, Tensor tensor, Inputs inputs, std::uint64_t seed, std::size_t number, Pulse pulse);

  [[nodiscard]] const Tensor& tensor() const { return tensor_; }
  GuardedBuffer& buffer() { return buffer_; }
  // What it starts as; empty for an output.
  [[nodiscard]] std::span<const std::byte> content() const { return {initial_.get(), initial_ ? tensor_.bytes() : 0}; }
  [[nodiscard]] bool has_expectation() const { return expected_ != nullptr; }
  // Empty if there is no expectation.
  [[nodiscard]] std::span<const std::byte> expected() const {
    return {expected_.get(), expected_ ? tensor_.bytes() : 0};
  }
  // Of the expected floats. Zeros, which may be sums of no terms, count only if there is nothing else.
  [[nodiscard]] double least_magnitude() const { return least_magnitude_; }

  // Undoes what a correct kernel does.
  void reset(Poison poison);

  // What a kernel changed in an input, if anything. Repairs it.
  std::optional<std::string> take_changes();

  // Keeps the output of a reference that ran on the first poison. Returns true if that leaves it open which elements
  // were written: then call `confirm_unwritten` after a run on the second.
  bool adopt_as_expected();
  void confirm_unwritten();
  // Why the expected output cannot be compared with, if so.
  [[nodiscard]] std::optional<std::string> expectation_flaw() const;

  [[nodiscard]] Comparison compare(const Tolerance& tolerance, std::int64_t largest_input) const;
  // Of the bits that it holds now, less the elements that are not compared.
  [[nodiscard]] std::uint64_t digest() const;

 private:
  // Not zeroed: for a large tensor that would be long without a pulse.
  using Memory = std::unique_ptr<std::byte[]>;

  // Moves the bytes out of `given`. Throws Error unless they are as many as the tensor has.
  [[nodiscard]] Memory take(std::optional<Bytes>& given) const;
  void read_pieces(const std::function<void(std::size_t offset, std::span<const std::byte>)>& visit) const;
  void survey_floats(std::size_t offset, std::span<const std::byte> piece);
  void ignore(std::size_t index);

  Tensor tensor_;
  Inputs inputs_;
  Pulse pulse_;
  GuardedBuffer buffer_;
  Memory initial_;
  Memory expected_;
  std::vector<bool> ignored_;  // Unwritten or NaN in the reference; empty if none is.
  long double sum_of_squares_ = 0;
  std::int64_t finite_ = 0;
  double least_magnitude_ = 0;
};

}  // namespace tunefarm::executor
