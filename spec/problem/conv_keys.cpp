#include "spec/problem/conv_keys.h"

#include <fmt/ranges.h>

#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "common/base/text.h"

// Both keys speak of an "in" and an "out" tensor: x and y going forward, but y and x in both backward directions.
namespace tunefarm {
namespace {

constexpr auto type_names = names("FP32", "FP16", "BF16", "FP64", "INT8", "INT32", "FP8", "BF8");
constexpr std::string_view tf32_suffix = "_cxTF32";
constexpr std::string_view tf32_field = "xTF32";
constexpr std::size_t usual_key_size = 71;

using Parts = std::span<const std::string_view>;

// A tensor as a key spells it.
struct Spelling {
  ConvType type = ConvType::fp32;
  std::string_view layout;
};

Spelling spelling_of(const ConvTensor& tensor) { return {tensor.type, tensor.layout_in_keys()}; }

struct Side {
  std::int64_t channels = 1;
  std::array<std::int64_t, 3> lengths{1, 1, 1};
  Spelling tensor;
};

// (x, y) as (in, out), and the other way round.
std::pair<Side, Side> in_key_order(Direction direction, const Side& first, const Side& second) {
  return direction == Direction::forward ? std::pair{first, second} : std::pair{second, first};
}

std::pair<Side, Side> in_and_out(const ConvProblem& conv) {
  const auto& [depth, height, width] = conv.axes;
  return in_key_order(conv.direction, {conv.c, {depth.in, height.in, width.in}, spelling_of(conv.x)},
                      {conv.k, {depth.out(), height.out(), width.out()}, spelling_of(conv.y)});
}

// Completes `conv`, which has the numbers that do not swap with the direction.
void set_tensors(ConvProblem& conv, const Side& in, const Spelling& weights, const Side& out) {
  const auto [x, y] = in_key_order(conv.direction, in, out);
  conv.c = x.channels;
  conv.k = y.channels;
  conv.x.type = x.tensor.type;
  conv.w.type = weights.type;
  conv.y.type = y.tensor.type;
  for (std::size_t i = 0; i < 3; ++i) conv.axes.at(i).in = x.lengths.at(i);
  set_layouts(conv, {x.tensor.layout, weights.layout, y.tensor.layout});
  for (std::size_t i = 0; i < 3; ++i) {
    if (conv.axes.at(i).out() == y.lengths.at(i)) continue;
    throw InputError{"an input length of {} gives an output length of {}, not {}", x.lengths.at(i),
                     conv.axes.at(i).out(), y.lengths.at(i)};
  }
}

// Keys are built by appending, each field with the separator that follows it: reading a database writes every key
// again.
void append_number(std::string& key, std::int64_t number, char separator) {
  const fmt::format_int digits{number};
  key.append(digits.data(), digits.size()).push_back(separator);
}

void append_side(std::string& key, const ConvProblem& conv, const Side& side) {
  append_number(key, side.channels, '-');
  for (std::size_t i = conv.first_axis(); i < 3; ++i) append_number(key, side.lengths.at(i), '-');
}

void append_axes(std::string& key, const ConvProblem& conv, std::int64_t ConvAxis::* member) {
  for (std::size_t i = conv.first_axis(); i < 3; ++i) append_number(key, conv.axes.at(i).*member, i < 2 ? 'x' : '-');
}

void append_layouts(std::string& key, std::string_view in, std::string_view weights, std::string_view out) {
  key.append(in).push_back('-');
  if (in == weights && in == out && (in == name_of(Layout::nchw) || in == name_of(Layout::ncdhw))) return;
  for (const std::string_view layout : {weights, out}) key.append(layout).push_back('-');
}

void append_types(std::string& key, ConvType in, ConvType weights, ConvType out, char separator) {
  key += name_in_keys(in);
  if (in != weights || in != out) key.append(name_in_keys(weights)).append(name_in_keys(out));
  key += separator;
}

std::int64_t read_number(std::string_view text) {
  const auto value = parse_number<std::int64_t>(text);
  if (!value || *value < 0 || *value > largest_conv_number) {
    throw InputError{"'{}' is not a whole number from 0 to {}", text, largest_conv_number};
  }
  return *value;
}

Side read_side(const ConvProblem& conv, Parts parts) {
  Side side{.channels = read_number(parts[0])};
  for (std::size_t i = conv.first_axis(), part = 1; i < 3; ++i) side.lengths.at(i) = read_number(parts[part++]);
  return side;
}

void read_axes(ConvProblem& conv, std::int64_t ConvAxis::* member, std::string_view text) {
  if (std::ranges::count(text, 'x') + 1 != conv.spatial_dim) {
    throw InputError{"'{}' should be {} numbers joined by x", text, conv.spatial_dim};
  }
  for (std::size_t i = conv.first_axis(); i < 3; ++i) conv.axes.at(i).*member = read_number(take_field(text, 'x'));
}

// Of in, weights and out.
std::array<Spelling, 3> read_tensors(Parts layouts, std::string_view types_field) {
  std::vector<ConvType> types;
  for (std::string_view rest = types_field; !rest.empty();) {
    const auto found = std::ranges::find_if(type_names, [&](std::string_view name) { return rest.starts_with(name); });
    if (found == type_names.end()) throw InputError{"'{}' is not one of {}", rest, fmt::join(type_names, ", ")};
    types.push_back(static_cast<ConvType>(found - type_names.begin()));
    rest.remove_prefix(found->size());
  }
  if (types.size() != 1 && types.size() != 3) throw InputError{"'{}' should name one type or three", types_field};
  std::array<Spelling, 3> tensors;
  for (std::size_t i = 0; i < 3; ++i) {
    tensors.at(i) = {types[i % types.size()], layouts[i % layouts.size()]};
  }
  return tensors;
}

void read_suffixes(ConvProblem& conv, std::string_view text) {
  if (!std::ranges::all_of(text, is_identifier_char)) {
    throw InputError{"the ending '{}' may hold only letters, digits and underscores", text};
  }
  if (text.starts_with("_g")) {
    const std::string_view groups = text.substr(0, text.find('_', 1));
    conv.groups = read_number(groups.substr(2));
    text.remove_prefix(groups.size());
  }
  conv.suffix = text;
}

ConvProblem read_find_key(std::string_view key) {
  const std::size_t suffixes = std::min(key.find('_'), key.size());
  const std::vector<std::string_view> all = split(key.substr(0, suffixes), '-');
  ConvProblem conv;
  conv.spatial_dim = all.size() > 3 && all[3].find('x') == std::string_view::npos ? 3 : 2;
  const std::size_t side_size = conv.spatial_dim + 1;
  const std::size_t fewest = 2 * side_size + 9;
  if (all.size() != fewest && all.size() != fewest + 2) {
    throw InputError{"it has {}, but a {}-D key has {}, or {} with three layouts", counted(std::ssize(all), "field"),
                     conv.spatial_dim, fewest, fewest + 2};
  }
  Parts rest = all;
  const auto take = [&](std::size_t count) { return std::exchange(rest, rest.subspan(count)).first(count); };

  Side in = read_side(conv, take(side_size));
  read_axes(conv, &ConvAxis::filter, take(1)[0]);
  Side out = read_side(conv, take(side_size));
  conv.n = read_number(take(1)[0]);
  for (const auto member : {&ConvAxis::pad, &ConvAxis::stride, &ConvAxis::dilation}) {
    read_axes(conv, member, take(1)[0]);
  }
  if (take(1)[0] != "0") throw InputError{"the bias field, which stands before the layout, must be 0"};
  const Parts layouts = take(rest.size() - 2);
  Spelling weights;
  std::tie(in.tensor, weights, out.tensor) = std::tuple_cat(read_tensors(layouts, take(1)[0]));
  conv.direction = parse_enum<Direction>(take(1)[0]);
  read_suffixes(conv, key.substr(suffixes));
  set_tensors(conv, in, weights, out);
  return conv;
}

ConvProblem read_perf_key(std::string_view key) {
  ConvProblem conv;
  if (key.ends_with(tf32_field)) {
    conv.suffix = tf32_suffix;
    key.remove_suffix(tf32_field.size());
  }
  const std::vector<std::string_view> parts = split(key, 'x');
  if (parts.size() != 24) throw InputError{"it has {}, not 24", counted(std::ssize(parts), "field")};
  const auto number = [&](std::size_t position) { return read_number(parts[position]); };
  conv.spatial_dim = number(0);
  if (conv.spatial_dim != 2 && conv.spatial_dim != 3) throw InputError{"its first field must be 2 or 3"};
  conv.n = number(9);
  conv.groups = number(20);
  conv.direction = parse_enum<Direction>(parts[23]);
  Side in{.channels = number(1)};
  Side out{.channels = number(8)};
  // An alias holds only for the lengths of its own tensor.
  const std::string_view channels_last = name_of(conv.spatial_dim == 2 ? Layout::nhwc : Layout::ndhwc);
  const std::string_view others = find_enum<Layout>(parts[21]) ? parts[21] : channels_last;
  Spelling weights;
  std::tie(in.tensor, weights, out.tensor) =
      std::tuple_cat(read_tensors(std::array{parts[21], others, others}, parts[22]));
  for (std::size_t i = conv.first_axis(); i < 3; ++i) {
    const std::size_t at = (i + 2) % 3;  // Depth comes last here.
    ConvAxis& axis = conv.axes.at(i);
    axis = {number(2 + at), number(5 + at), number(10 + at), number(13 + at), number(16 + at)};
    if (axis.stride == 0) throw InputError{"a stride is 0"};
    in.lengths.at(i) = axis.in;
    const std::int64_t shortest_x = axis.in == 1 ? 1 : std::max<std::int64_t>(1, axis.shortest_in_for(axis.in));
    out.lengths.at(i) = conv.direction == Direction::forward ? axis.out() : shortest_x;
  }
  set_tensors(conv, in, weights, out);
  return conv;
}

// Only the spelling that `write` gives is a key: a database would never be asked for another.
ConvProblem read_exactly(std::string_view key, std::string_view kind, ConvProblem (*read)(std::string_view),
                         std::string (*write)(const ConvProblem&)) {
  constexpr std::size_t longest = 400;
  try {
    if (key.size() > longest) throw InputError{"it is longer than {} characters", longest};
    ConvProblem conv = read(key);
    if (const std::string exact = write(conv); exact != key) throw InputError{"MIOpen writes it as {}", exact};
    return conv;
  } catch (const InputError& error) {
    throw InputError{"'{}' is not a {}: {}", shorten(key, 160), kind, error.what()};
  }
}

}  // namespace

std::string_view name_in_keys(ConvType type) { return type_names.at(static_cast<std::size_t>(type)); }

std::string find_key(const ConvProblem& conv) {
  const auto [in, out] = in_and_out(conv);
  std::string key;
  key.reserve(usual_key_size);
  append_side(key, conv, in);
  append_axes(key, conv, &ConvAxis::filter);
  append_side(key, conv, out);
  append_number(key, conv.n, '-');
  for (const auto member : {&ConvAxis::pad, &ConvAxis::stride, &ConvAxis::dilation}) append_axes(key, conv, member);
  key += "0-";  // The bias.
  append_layouts(key, in.tensor.layout, conv.w.layout_in_keys(), out.tensor.layout);
  append_types(key, in.tensor.type, conv.w.type, out.tensor.type, '-');
  key += name_of(conv.direction);
  if (conv.groups != 1) key += fmt::format("_g{}", conv.groups);
  key += conv.suffix;
  return key;
}

std::string perf_key(const ConvProblem& conv) {
  const auto [in, out] = in_and_out(conv);
  auto [depth, height, width] = conv.axes;
  if (conv.spatial_dim == 2) depth.stride = depth.dilation = 0;
  const std::array<std::int64_t, 21> numbers{
      conv.spatial_dim, in.channels,  in.lengths[1],   in.lengths[2],  in.lengths[0],  height.filter, width.filter,
      depth.filter,     out.channels, conv.n,          height.pad,     width.pad,      depth.pad,     height.stride,
      width.stride,     depth.stride, height.dilation, width.dilation, depth.dilation, /*bias=*/0,    conv.groups};
  std::string key;
  key.reserve(usual_key_size);
  for (const std::int64_t number : numbers) append_number(key, number, 'x');
  key.append(in.tensor.layout).push_back('x');
  append_types(key, in.tensor.type, conv.w.type, out.tensor.type, 'x');
  key += name_of(conv.direction);
  if (conv.suffix.find(tf32_suffix) != std::string::npos) key += tf32_field;
  return key;
}

ConvProblem from_find_key(std::string_view key) { return read_exactly(key, "find key", read_find_key, find_key); }

ConvProblem from_perf_key(std::string_view key) { return read_exactly(key, "perf key", read_perf_key, perf_key); }

std::optional<std::string> perf_key_for(std::string_view find_key) {
  try {
    return perf_key(from_find_key(find_key));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<std::string> find_key_for(std::string_view perf_key) {
  try {
    return find_key(from_perf_key(perf_key));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Direction> direction_of(std::string_view find_key) {
  const std::string_view fields = find_key.substr(0, find_key.find('_'));
  return find_enum<Direction>(fields.substr(fields.rfind('-') + 1));
}

}  // namespace tunefarm
