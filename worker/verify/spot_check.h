#pragma once

#include "worker/verify/input_set.h"

namespace tunefarm::executor {

// Compares the corners and some other elements of what a built-in primitive's reference gave with the primitive's
// definition, computed here in double precision. Passes any other primitive.
std::optional<Rejection> spot_check(const Checks& checks, std::span<const Tensor> tensors, const InputSet& set,
                                    std::uint64_t seed, const Pulse& pulse);

}  // namespace tunefarm::executor
