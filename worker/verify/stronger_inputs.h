#pragma once

#include <optional>
#include <string>
#include <vector>

#include "worker/verify/patterns.h"

// Which inputs configs are checked on besides the plain ones. These are chosen to show what uniform values in a small
// range hide. They never leave a stated range, and never replace a tensor's `fill` or `file`.
namespace tunefarm::executor {

// How to make one set of inputs.
struct InputRecipe {
  std::string name;                        // Follows "on" in a log: "all negative inputs".
  std::vector<std::optional<Draw>> draws;  // By tensor. Without one, a tensor keeps its plain elements.
  std::uint64_t salt = 0;                  // For the seed.
  bool is_exact = false;                   // Sums of these inputs, and of their products, have no rounding error.
  bool is_extreme = false;                 // Their magnitudes are beyond what FP16 can compute with.
  bool is_magnified = false;               // Some floats are far larger than the plain ones.
  bool is_optional = false;                // One of many alike, to be run for as long as there is time.
};

// Tells which inputs are fit for a primitive, by running its reference.
class InputTester {
 public:
  virtual ~InputTester() = default;
  virtual bool is_fit(const InputRecipe& recipe) = 0;
  // Makes them a set that configs are checked on. False if they are unfit, or cost too much.
  virtual bool adopt(const InputRecipe& recipe) = 0;
};

// Whether the manifest leaves the tensor's elements to chance.
bool is_random(const Tensor& tensor);

// Whether the draw gives integers that nobody asked for, and that are large enough for their sums to overflow.
bool is_wide_integer(const Tensor& tensor, const Draw& draw);

// A guess at how many terms go into an element of `output`.
double likely_reduction_length(const Tensor& output, std::int64_t largest_input);

// Has the tester adopt sets, the most telling first. `with_spikes` adds the many optional ones.
void choose_stronger_inputs(std::span<const Tensor> tensors, bool with_spikes, InputTester& tester);

}  // namespace tunefarm::executor
