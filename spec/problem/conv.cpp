#include "spec/problem/conv.h"

#include <algorithm>

#include "spec/problem/conv_keys.h"

namespace tunefarm {
namespace {

constexpr std::array<std::string_view, 3> axis_names{"depth", "height", "width"};

constexpr std::array plain_layouts{Layout::nchw, Layout::nhwc, Layout::chwn, Layout::ncdhw, Layout::ndhwc};

// A tensor's lengths along N, C, D, H and W.
using Lengths = std::array<std::int64_t, 5>;

// Of x, w and y.
std::array<Lengths, 3> lengths_of(const ConvProblem& conv) {
  const auto& [depth, height, width] = conv.axes;
  return {{{conv.n, conv.c, depth.in, height.in, width.in},
           {conv.k, conv.c / conv.groups, depth.filter, height.filter, width.filter},
           {conv.n, conv.k, depth.out(), height.out(), width.out()}}};
}

auto tensors_of(auto& conv) { return std::array{&conv.x, &conv.w, &conv.y}; }

bool has_vectors(const ConvTensor* tensor) { return name_of(tensor->layout).ends_with('c'); }

std::int64_t spatial_dim_of(Layout layout) { return layout == Layout::ncdhw || layout == Layout::ndhwc ? 3 : 2; }

std::size_t dimension_of(char letter) { return std::string_view{"NCDHW"}.find(letter); }

// The dimensions that are longer than 1, outermost first.
std::string memory_order(std::string_view layout, const Lengths& lengths) {
  std::string order{layout};
  std::erase_if(order, [&](char letter) { return lengths.at(dimension_of(letter)) == 1; });
  return order;
}

// A dimension of length 1 has the same stride as the one outside it, which is why a tensor can fit several layouts.
Lengths packed_strides(std::string_view layout, const Lengths& lengths) {
  Lengths strides{};
  std::int64_t stride = 1;
  for (std::size_t i = layout.size(); i-- > 0;) {
    strides.at(dimension_of(layout[i])) = stride;
    stride *= lengths.at(dimension_of(layout[i]));
  }
  return strides;
}

bool fall_in_order(const Lengths& strides, Layout layout) {
  return std::ranges::is_sorted(name_of(layout), std::greater{},
                                [&](char letter) { return strides.at(dimension_of(letter)); });
}

// The dimensions by falling stride, then by falling length, then as in NCDHW.
std::string name_by_strides(Layout layout, const Lengths& lengths) {
  const Lengths strides = packed_strides(name_of(layout), lengths);
  std::string name{name_of(layout)};
  std::ranges::sort(name, {}, [&](char letter) {
    const std::size_t dimension = dimension_of(letter);
    return std::tuple{-strides.at(dimension), -lengths.at(dimension), dimension};
  });
  return name;
}

Layout layout_with_alias(std::string_view alias, const Lengths& lengths) {
  std::optional<Layout> found;
  for (const Layout layout : plain_layouts) {
    if (!std::ranges::is_permutation(alias, name_of(layout))) continue;
    if (name_by_strides(layout, lengths) == alias) return layout;
    if (!found && memory_order(name_of(layout), lengths) == memory_order(alias, lengths)) found = layout;
  }
  if (!found) throw InputError{"'{}' is not NCHW, NHWC, CHWN, NCDHW or NDHWC, nor the same memory as one", alias};
  return *found;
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

void check_layout(Layout layout, std::int64_t spatial_dim) {
  if (spatial_dim_of(layout) == spatial_dim) return;
  throw InputError{"{} is not a layout for a {}-D convolution; use {}", name_of(layout), spatial_dim,
                   spatial_dim == 2 ? "NCHW, NHWC or CHWN" : "NCDHW or NDHWC"};
}

void check_size(const Lengths& lengths) {
  double elements = 1;
  for (const std::int64_t length : lengths) elements *= static_cast<double>(length);
  if (elements > 0x1p48) throw InputError{"a tensor has {:.3g} elements; the limit is 2^48", elements};
}

void check_lengths(const ConvProblem& conv) {
  check_number(conv.n, 1, "batch size");
  check_number(conv.c, 1, "number of input channels");
  check_number(conv.k, 1, "number of output channels");
  check_number(conv.groups, 1, "group count");
  if (conv.c % conv.groups != 0 || conv.k % conv.groups != 0) {
    throw InputError{"the group count {} must divide both channel counts, {} and {}, which are totals over all groups",
                     conv.groups, conv.c, conv.k};
  }
  for (std::size_t i = 0; i < conv.axes.size(); ++i) check_axis(conv.axes.at(i), axis_names.at(i));
  for (const Lengths& lengths : lengths_of(conv)) check_size(lengths);
}

}  // namespace

std::int64_t ConvAxis::out() const {
  return std::max<std::int64_t>(1, (in + 2 * pad - dilation * (filter - 1) - 1) / stride + 1);
}

std::int64_t ConvAxis::shortest_in_for(std::int64_t length) const {
  return stride * (length - 1) + dilation * (filter - 1) + 1 - 2 * pad;
}

void check_conv(const ConvProblem& conv) {
  check_lengths(conv);
  for (const ConvTensor* tensor : tensors_of(conv)) check_layout(tensor->layout, conv.spatial_dim);
}

void set_layouts(ConvProblem& conv, const std::array<std::string_view, 3>& names) {
  check_lengths(conv);
  for (std::size_t i = 0; i < names.size(); ++i) {
    ConvTensor& tensor = *tensors_of(conv).at(i);
    const std::optional<Layout> named = find_enum<Layout>(names.at(i));
    tensor.layout = named ? *named : layout_with_alias(names.at(i), lengths_of(conv).at(i));
    tensor.alias = named ? "" : names.at(i);
    check_layout(tensor.layout, conv.spatial_dim);
  }
}

void name_layouts_by_strides(ConvProblem& conv) {
  if (std::ranges::any_of(tensors_of(conv), has_vectors)) return;
  const auto [x, w, y] = lengths_of(conv);
  set_layouts(
      conv, {name_by_strides(conv.x.layout, x), name_by_strides(conv.w.layout, w), name_by_strides(conv.y.layout, y)});
}

void infer_layouts(ConvProblem& conv) {
  const auto tensors = tensors_of(conv);
  if (std::ranges::any_of(tensors, has_vectors)) return;
  const std::array<Lengths, 3> lengths = lengths_of(conv);
  std::array<Lengths, 3> strides{};
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    ConvTensor& tensor = *tensors.at(i);
    if (memory_order(tensor.layout_in_keys(), lengths.at(i)) != memory_order(name_of(tensor.layout), lengths.at(i)))
      tensor.alias.clear();
    strides.at(i) = packed_strides(tensor.layout_in_keys(), lengths.at(i));
  }
  // MIOpen does not try NDHWC.
  for (const Layout layout : {Layout::nchw, Layout::nhwc, Layout::chwn, Layout::ncdhw}) {
    const std::string_view name = name_of(layout);
    const auto fall = [&](const Lengths& each) { return fall_in_order(each, layout); };
    if (spatial_dim_of(layout) == conv.spatial_dim && std::ranges::all_of(strides, fall))
      return set_layouts(conv, {name, name, name});
  }
}

bool miopen_can_shape_output(const ConvProblem& conv) {
  if (has_vectors(&conv.x)) return true;
  const auto [x, w, y] = lengths_of(conv);
  const std::string name = name_by_strides(conv.x.layout, x);
  for (const Layout layout : plain_layouts) {
    if (spatial_dim_of(layout) == conv.spatial_dim && fall_in_order(packed_strides(name, x), layout))
      return fall_in_order(packed_strides(name, y), layout);
  }
  return false;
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
