#include "spec/problem/conv.h"

#include "spec/problem/conv_keys.h"

namespace tunefarm {
namespace {

constexpr std::array<std::string_view, 3> axis_names{"depth", "height", "width"};

// A tensor's lengths along N, C, D, H and W.
using Lengths = std::array<std::int64_t, 5>;

struct Shape {
  ConvTensor tensor;
  Lengths lengths;
};

std::array<Shape, 3> shapes_of(const ConvProblem& conv) {
  const auto& [depth, height, width] = conv.axes;
  return {{{conv.x, {conv.n, conv.c, depth.in, height.in, width.in}},
           {conv.w, {conv.k, conv.c / conv.groups, depth.filter, height.filter, width.filter}},
           {conv.y, {conv.n, conv.k, depth.out(), height.out(), width.out()}}}};
}

std::int64_t spatial_dim_of(Layout layout) { return layout == Layout::ncdhw || layout == Layout::ndhwc ? 3 : 2; }

// The dimensions that are longer than 1, outermost first. A vectorised layout keeps its 'c', and so fits no other.
std::string memory_order(Layout layout, const Lengths& lengths) {
  constexpr std::string_view dimensions = "NCDHW";
  std::string order{name_of(layout)};
  std::erase_if(order, [&](char letter) { return letter != 'c' && lengths.at(dimensions.find(letter)) == 1; });
  return order;
}

void check_number(std::int64_t value, std::int64_t least, std::string_view what, std::string_view axis = {}) {
  if (value >= least && value <= largest_conv_number) return;
  throw InputError{"the {}{} is {}; it must be from {} to {}", what, axis, value, least, largest_conv_number};
}

void check_axis(const ConvAxis& axis, std::string_view name) {
  check_number(axis.filter, 1, "filter's ", name);
  check_number(axis.pad, 0, "pad in ", name);
  check_number(axis.stride, 1, "stride in ", name);
  check_number(axis.dilation, 1, "dilation in ", name);
  check_number(axis.in, 1, "input's ", name);
  check_number(axis.out(), 1, "output's ", name);
}

void check_shape(const Shape& shape, std::int64_t spatial_dim) {
  if (spatial_dim_of(shape.tensor.layout) != spatial_dim) {
    throw InputError{"{} is not a layout for a {}-D convolution; use {}", name_of(shape.tensor.layout), spatial_dim,
                     spatial_dim == 2 ? "NCHW, NHWC or CHWN" : "NCDHW or NDHWC"};
  }
  double elements = 1;
  for (const std::int64_t length : shape.lengths) elements *= static_cast<double>(length);
  if (elements > 0x1p48) throw InputError{"a tensor has {:.3g} elements; the limit is 2^48", elements};
}

}  // namespace

std::int64_t ConvAxis::out() const {
  return std::max<std::int64_t>(1, (in + 2 * pad - dilation * (filter - 1) - 1) / stride + 1);
}

std::int64_t ConvAxis::shortest_in_for(std::int64_t length) const {
  return stride * (length - 1) + dilation * (filter - 1) + 1 - 2 * pad;
}

void check_conv(const ConvProblem& conv) {
  check_number(conv.n, 1, "batch size");
  check_number(conv.c, 1, "number of input channels");
  check_number(conv.k, 1, "number of output channels");
  check_number(conv.groups, 1, "group count");
  if (conv.c % conv.groups != 0 || conv.k % conv.groups != 0) {
    throw InputError{"the group count {} must divide both channel counts, {} and {}, which are totals over all groups",
                     conv.groups, conv.c, conv.k};
  }
  for (std::size_t i = 0; i < conv.axes.size(); ++i) check_axis(conv.axes.at(i), axis_names.at(i));
  for (const Shape& shape : shapes_of(conv)) check_shape(shape, conv.spatial_dim);
}

void infer_layouts(ConvProblem& conv) {
  const std::array<Shape, 3> shapes = shapes_of(conv);
  for (const Layout layout : {Layout::nchw, Layout::nhwc, Layout::chwn, Layout::ncdhw}) {
    const auto fits = [&](const Shape& shape) {
      return memory_order(layout, shape.lengths) == memory_order(shape.tensor.layout, shape.lengths);
    };
    if (spatial_dim_of(layout) == conv.spatial_dim && std::ranges::all_of(shapes, fits)) {
      conv.x.layout = conv.w.layout = conv.y.layout = layout;
      return;
    }
  }
}

Problem to_problem(const ConvProblem& conv) {
  Scope fields{{"n", conv.n},
               {"c", conv.c},
               {"k", conv.k},
               {"groups", conv.groups},
               {"spatial_dim", conv.spatial_dim},
               {"direction", name_of(conv.direction)},
               {"suffix", conv.suffix}};
  for (std::size_t i = 0; i < conv.axes.size(); ++i) {
    const ConvAxis& axis = conv.axes.at(i);
    const std::string letter{axis_names.at(i).front()};
    fields.insert({{"in_" + letter, axis.in},
                   {"fil_" + letter, axis.filter},
                   {"out_" + letter, axis.out()},
                   {"pad_" + letter, axis.pad},
                   {"stride_" + letter, axis.stride},
                   {"dilation_" + letter, axis.dilation}});
  }
  for (const auto& [name, tensor] : {std::pair{'x', conv.x}, {'w', conv.w}, {'y', conv.y}}) {
    fields.insert({{fmt::format("{}_type", name), name_of(tensor.type)},
                   {fmt::format("{}_layout", name), name_of(tensor.layout)}});
  }
  return {.primitive = std::string{conv_name}, .key = find_key(conv), .fields = std::move(fields)};
}

}  // namespace tunefarm
