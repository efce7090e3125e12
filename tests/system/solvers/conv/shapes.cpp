#include "tests/system/solvers/conv/shapes.h"

#include <span>
#include <vector>

#include "common/base/files.h"
#include "common/base/text.h"

namespace tunefarm::test {
namespace {

enum class Filter { pointwise, three_wide, any };

std::int64_t up_to(Random& random, std::int64_t most) { return 1 + static_cast<std::int64_t>(random.below(most)); }

ConvAxis random_axis(Random& random, Filter filter, std::int64_t longest) {
  ConvAxis axis{.in = up_to(random, longest)};
  if (filter != Filter::three_wide && random.below(2) == 0) axis.stride = up_to(random, 3);
  if (filter == Filter::pointwise) return axis;
  axis.filter = filter == Filter::three_wide ? 3 : up_to(random, 5);
  axis.pad = up_to(random, 4) - 1;
  if (filter == Filter::any && random.below(2) == 0) axis.dilation = up_to(random, 3);
  return axis;
}

}  // namespace

ConvProblem random_conv(Random& random, Direction direction, ConvType type) {
  ConvProblem conv{.n = up_to(random, 3), .spatial_dim = random.below(3) == 0 ? 3 : 2, .direction = direction};
  const std::int64_t channels = std::array{1, 8, 40, 80}.at(random.below(4));
  conv.groups = random.below(2) == 0 ? 1 : up_to(random, channels > 8 ? 3 : 20);
  conv.c = conv.groups * up_to(random, channels);
  conv.k = conv.groups * up_to(random, channels);
  const Filter filter = std::array{Filter::pointwise, Filter::three_wide, Filter::any, Filter::any}.at(random.below(4));
  for (std::size_t i = conv.first_axis(); i < 3; ++i) {
    conv.axes.at(i) = random_axis(random, filter, i == 0 ? 4 : conv.spatial_dim == 3 ? 10 : 24);
  }
  const std::vector layouts = conv.spatial_dim == 3 ? std::vector{Layout::ncdhw, Layout::ndhwc}
                                                    : std::vector{Layout::nchw, Layout::nhwc, Layout::chwn};
  for (ConvTensor* tensor : {&conv.x, &conv.w, &conv.y}) *tensor = {type, layouts[random.below(layouts.size())]};
  return conv;
}

std::uint64_t shapes_to_try(std::uint64_t usual) {
  return parse_number<std::uint64_t>(environment("TUNEFARM_TEST_SHAPES")).value_or(usual);
}

}  // namespace tunefarm::test
