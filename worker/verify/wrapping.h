#pragma once

#include <array>

#include "worker/verify/input_set.h"

// An integer that overflows inside a reference leaves no trace, as a float's infinity does, and a kernel with a wider
// sum would be blamed for it. It shows in that outputs which grow with a power of the inputs stop doing so.
namespace tunefarm::executor {

inline constexpr std::array shrinking_bits{4, 5};

// The set's inputs, with its wide integers divided by 2^bits. Nothing if it has none.
std::optional<Inputs> shrink_integers(std::span<const Tensor> tensors, const InputSet& set, int bits,
                                      const Pulse& pulse);

// `small` and `smaller` come from the inputs of `full`, shrunk by each of `shrinking_bits`.
bool shows_wrapping(const Expectation& full, const Expectation& small, const Expectation& smaller, const Pulse& pulse);

}  // namespace tunefarm::executor
