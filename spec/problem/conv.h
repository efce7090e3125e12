#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/enums.h"
#include "spec/problem/problem.h"

namespace tunefarm {

inline constexpr std::string_view conv_name = "conv";

enum class Direction { forward, backward_data, backward_weights };
constexpr auto enum_names(Direction /*tag*/) { return names("F", "B", "W"); }

enum class Layout { nchw, nhwc, chwn, ncdhw, ndhwc, nchw_vectors, chwn_vectors };
constexpr auto enum_names(Layout /*tag*/) { return names("NCHW", "NHWC", "CHWN", "NCDHW", "NDHWC", "NCHWc", "CHWNc"); }

// The types that MIOpen's keys can name. All but the last two are spelled as the DataType that they are.
enum class ConvType { fp32, fp16, bf16, fp64, i8, i32, fp8, bf8 };
constexpr auto enum_names(ConvType /*tag*/) { return names("fp32", "fp16", "bf16", "fp64", "i8", "i32", "fp8", "bf8"); }

struct ConvTensor {
  ConvType type = ConvType::fp32;
  Layout layout = Layout::nchw;
  // Where lengths are 1, MIOpen may name the same memory otherwise, as "NDHCW". Empty if it uses the layout's name.
  std::string alias;
  bool operator==(const ConvTensor&) const = default;

  [[nodiscard]] std::string_view layout_in_keys() const { return alias.empty() ? name_of(layout) : alias; }
};

// Depth, height or width. The defaults are the depth of a 2-D problem.
struct ConvAxis {
  std::int64_t in = 1;
  std::int64_t filter = 1;
  std::int64_t pad = 0;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  bool operator==(const ConvAxis&) const = default;

  // At least 1, as in MIOpen, even where the filter is longer than the padded input.
  [[nodiscard]] std::int64_t out() const;
  // The least `in` that gives `length` outputs with no clamping. It is below 1 where the pads alone give as many.
  [[nodiscard]] std::int64_t shortest_in_for(std::int64_t length) const;
};

// A convolution in forward terms, y = x * w, whichever direction runs. A transposed one is the one that it mirrors.
struct ConvProblem {
  std::int64_t n = 1;
  std::int64_t c = 1;  // Channels of x and of y, over all groups.
  std::int64_t k = 1;
  std::int64_t groups = 1;
  std::int64_t spatial_dim = 2;
  std::array<ConvAxis, 3> axes;  // Depth, height, width.
  Direction direction = Direction::forward;
  ConvTensor x;
  ConvTensor w;
  ConvTensor y;
  std::string suffix;  // What follows the group count in the find key, unchanged: casts, and whatever MIOpen adds.
  bool operator==(const ConvProblem&) const = default;

  // The first of `axes` that the problem really has.
  [[nodiscard]] std::size_t first_axis() const { return spatial_dim == 2 ? 1 : 0; }
};

inline constexpr std::int64_t largest_conv_number = 0x7FFFFFFF;

// Throws InputError unless MIOpen could run the problem, and every tensor has at most 2^48 elements.
void check_conv(const ConvProblem& conv);

// The next three follow MIOpen 3.4 from the tensors to the layouts in its key. No element moves.

// Takes MIOpen's names for the layouts of x, w and y, which may be aliases. Throws what check_conv would, and
// InputError if a name describes the memory of no Layout.
void set_layouts(ConvProblem& conv, const std::array<std::string_view, 3>& names);

// Names each layout as MIOpen does when it is given strides, as by MIOpenDriver and PyTorch.
void name_layouts_by_strides(ConvProblem& conv);

// Where the strides of all three tensors fall in the order of one layout, the key names that one. An alias that no
// longer fits the lengths is dropped.
void infer_layouts(ConvProblem& conv);

// Whether MIOpen can work out the output's shape, as MIOpenDriver has it do. It lays the output out by the name of x,
// and fails unless the strides then suit the first layout that those of x suit.
bool miopen_can_shape_output(const ConvProblem& conv);

Problem to_problem(const ConvProblem& conv);

}  // namespace tunefarm
