#pragma once

#include "worker/verify/expectation.h"
#include "worker/verify/stronger_inputs.h"

namespace tunefarm::executor {

// By tensor: what it starts as, and null for an output. Sets share what they have in common.
using Inputs = std::vector<std::shared_ptr<const Memory>>;

enum class Pass { plain, exact, stronger };

// One set of inputs, and what the outputs must be on it.
struct InputSet {
  Pass pass = Pass::plain;
  InputRecipe recipe;
  Inputs inputs;
  std::vector<std::optional<Expectation>> outputs;  // By tensor; nothing for one that is not compared.
  bool knows_sensitivity = false;
};

// Throws Error if the data is not of the tensor's size.
Memory copy_data(const Tensor& tensor, const Bytes& given);

// The inputs that configs are timed on. Leaves each tensor's `content` empty, and unset if it was a draw.
InputSet plain_set(std::span<Tensor> tensors, std::uint64_t seed, const Pulse& pulse);

// The inputs of a recipe.
Inputs draw_inputs(std::span<const Tensor> tensors, const InputRecipe& recipe, const Inputs& plain, std::uint64_t seed,
                   const Pulse& pulse);

// The share by which `nudge` changes a value at most: a few steps of the coarsest type. 0 if it would change none.
double nudge_size(std::span<const Tensor> tensors);

// The inputs with each random float changed by a random share, within its stated range. `-size` with the same seed
// gives the opposite changes.
Inputs nudge(std::span<const Tensor> tensors, const Inputs& inputs, double size, std::uint64_t seed,
             const Pulse& pulse);

// The size of the smallest kind of random floats; 1 if there are none.
double ordinary_magnitude(std::span<const Tensor> tensors);

}  // namespace tunefarm::executor
