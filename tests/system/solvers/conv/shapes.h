#pragma once

#include "common/base/random.h"
#include "spec/problem/conv.h"

namespace tunefarm::test {

inline constexpr std::array directions{Direction::forward, Direction::backward_data, Direction::backward_weights};
inline constexpr std::array float_types{ConvType::fp32, ConvType::fp16, ConvType::bf16};

// A small 2-D or 3-D problem in any mix of layouts. Pointwise, 3x3 and depthwise ones are common, and the filter may
// be longer than the padded image.
ConvProblem random_conv(Random& random, Direction direction, ConvType type);

// `usual`, unless TUNEFARM_TEST_SHAPES asks for a longer run.
std::uint64_t shapes_to_try(std::uint64_t usual);

}  // namespace tunefarm::test
