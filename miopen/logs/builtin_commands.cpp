#include "common/base/enums.h"
#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "miopen/logs/flags.h"
#include "spec/problem/builtin.h"

namespace tunefarm {
namespace {

// In each table, the flags after the blank line do not affect the key. That includes bnorm's -s and -r, which MIOpen's
// logs swap. Pool's -v and -u are the reverse of conv's.
// clang-format off
constexpr auto gemm_flags = std::to_array<Flag>({
    {'m', "a_h", "256"},  {'k', "a_w", "256"},  {'n', "b_w", "256"},      {'b', "batch_count", "1"},
    {'u', "transA", "0"}, {'v', "transB", "0"}, {'C', "isColMajor", "0"}, {'A', "alpha", "1"}, {'B', "beta", "0"},

    {'F', "forw"}, {'i', "iter"}, {'V', "verify"}, {'t', "time"},
});
constexpr auto bnorm_flags = std::to_array<Flag>({
    {'n', "batchsize", "32"}, {'c', "in_channels", "3"}, {'D', "in_d", "0"}, {'H', "in_h", "32"}, {'W', "in_w", "32"},
    {'L', "layout", "NCHW"},  {'m', "mode", "0"},        {'F', "forw", "0"}, {'b', "back", "0"},
    {'f', "activ_mode", "0"}, {'M', "logged_mode", ""},  // Some releases log -m so.

    {'s', "save"}, {'r', "run"}, {'A', "alpha"}, {'B', "beta"}, {'I', "inverse_variance"},
    {'x', "activ_alpha"}, {'y', "activ_beta"}, {'z', "activ_gamma"},
    {'i', "iter"}, {'V', "verify"}, {'t', "time"}, {'w', "wall"}, {'P', "printconv"},
});
// -W is the whole shape, or in old lists the width.
constexpr auto pool_flags = std::to_array<Flag>({
    {'W', "input", ""},          {'n', "batchsize", ""},      {'c', "in_channels", ""},
    {'D', "in_d", ""},           {'H', "in_h", ""},           {'W', "in_w", ""},
    {'Z', "win_d", "3"},         {'y', "win_h", "3"},         {'x', "win_w", "3"},
    {'o', "pad_d", "0"},         {'p', "pad_h", "0"},         {'q', "pad_w", "0"},
    {'s', "pool_stride_d", "1"}, {'v', "pool_stride_h", "1"}, {'u', "pool_stride_w", "1"},
    {'m', "mode", "max"},        {'F', "forw", "0"},          {'d', "spatial_dim", "2"}, {'z', "pad_mode", "default"},

    {'M', "index_position"}, {'I', "index_type"}, {'r', "pad_val"},
    {'i', "iter"}, {'V', "verify"}, {'t', "time"}, {'w', "wall"}, {'P', "print"},
});
constexpr auto activ_flags = std::to_array<Flag>({
    {'n', "batchsize", "100"}, {'c', "in_channels", "3"}, {'H', "in_h", "32"}, {'W', "in_w", "32"}, {'m', "mode", "3"},
    {'A', "alpha", "1"},       {'B', "beta", "1"},        {'G', "gamma", "1"}, {'F', "forw", "0"},

    {'i', "iter"}, {'V', "verify"}, {'t', "time"}, {'w', "wall"},
});
// clang-format on

// What a command says, but for its type.
struct ParsedCommand {
  Scope fields;
  std::vector<std::string_view> directions;  // None for a primitive that has no such field.
  std::string_view obstacle;
};

std::int64_t read_length(const FlagValues& flags, std::string_view name, std::int64_t least = 1) {
  return flags.integer(name, least, largest_length);
}

std::int64_t read_extent(const FlagValues& flags, std::string_view name) { return flags.length(name, largest_length); }

Value read_real(const FlagValues& flags, std::string_view name) {
  const Value value = Value::parse(flags.text(name));
  if (value.is_string()) flags.refuse(name, "write a number");
  return value;
}

std::vector<std::string_view> read_directions(const FlagValues& flags) {
  const std::int64_t wanted = flags.integer("forw", 0, 2);
  std::vector<std::string_view> directions;
  if (wanted != 2) directions.emplace_back("forward");
  if (wanted != 1) directions.emplace_back("backward");
  return directions;
}

// A key has the 2-D names in 3-D too.
std::optional<std::string_view> find_layout(std::string_view text) {
  const std::string name = to_upper(text);
  if (name == "NCHW" || name == "NCDHW") return "NCHW";
  if (name == "NHWC" || name == "NDHWC") return "NHWC";
  return std::nullopt;
}

ParsedCommand read_gemm(const FlagValues& flags) {
  Scope fields{{"batch", read_extent(flags, "batch_count")},
               {"m", read_extent(flags, "a_h")},
               {"n", read_extent(flags, "b_w")},
               {"k", read_extent(flags, "a_w")},
               {"trans_a", flags.integer("transA", 0, 1)},
               {"trans_b", flags.integer("transB", 0, 1)},
               {"alpha", read_real(flags, "alpha")},
               {"beta", read_real(flags, "beta")}};
  if (flags.integer("isColMajor", 0, 1) == 1) {
    // Read as row-major, each matrix is its transpose, and (A B)' = B' A'.
    std::swap(fields["m"], fields["n"]);
    std::swap(fields["trans_a"], fields["trans_b"]);
  }
  return {.fields = std::move(fields)};
}

ParsedCommand read_bnorm(const FlagValues& flags) {
  if (read_length(flags, "activ_mode", 0) != 0) return {.obstacle = "with a fused activation"};
  const std::optional<std::string_view> layout = find_layout(flags.text("layout"));
  if (!layout) flags.refuse("layout", "write NCHW, NHWC, NCDHW or NDHWC");
  const std::string_view mode = flags.text("logged_mode").empty() ? "mode" : "logged_mode";
  ParsedCommand reading{.fields = {{"batch", read_extent(flags, "batchsize")},
                                   {"c", read_extent(flags, "in_channels")},
                                   {"d", std::max<std::int64_t>(1, read_length(flags, "in_d", 0))},
                                   {"h", read_extent(flags, "in_h")},
                                   {"w", read_extent(flags, "in_w")},
                                   {"layout", *layout},
                                   {"mode", flags.integer(mode, 0, 1) == 1 ? "spatial" : "per_activation"}}};
  const std::int64_t forward = flags.integer("forw", 0, 2);
  const bool backward = flags.integer("back", 0, 1) == 1;
  if (forward != 0 || !backward) reading.directions.emplace_back(forward == 2 ? "inference" : "training");
  if (backward) reading.directions.emplace_back("backward");
  return reading;
}

using PerAxis = std::vector<std::int64_t>;  // n, c, perhaps d, h, w.

PerAxis read_input_numbers(const FlagValues& flags, std::string_view text, std::int64_t most) {
  PerAxis numbers;
  for (const std::string_view part : split(text, 'x')) numbers.push_back(parse_number<std::int64_t>(part).value_or(0));
  if (numbers.size() < 4 || numbers.size() > 5 || std::ranges::min(numbers) < 1 || std::ranges::max(numbers) > most) {
    flags.refuse("input", "write NxCxHxW or NxCxDxHxW, then perhaps a comma and the layout or the strides");
  }
  return numbers;
}

// The layout that has these strides, lengths of 1 aside.
std::optional<std::string_view> layout_with(const PerAxis& lengths, const PerAxis& strides) {
  for (const std::string_view layout : {"NCHW", "NHWC"}) {
    std::vector<std::size_t> fastest_first;
    for (std::size_t axis = lengths.size(); axis-- > 2;) fastest_first.push_back(axis);
    fastest_first.insert(layout == "NHWC" ? fastest_first.begin() : fastest_first.end(), 1);
    fastest_first.push_back(0);
    double packed = 1;
    bool fits = true;
    for (const std::size_t axis : fastest_first) {
      fits = fits && (lengths[axis] == 1 || static_cast<double>(strides[axis]) == packed);
      packed *= static_cast<double>(lengths[axis]);
    }
    if (fits) return layout;
  }
  return std::nullopt;
}

struct PoolInput {
  PerAxis lengths;
  std::optional<std::string_view> layout = "NCHW";  // Nothing if the strides are not those of a layout.
};

PoolInput read_old_pool_input(const FlagValues& flags) {
  const auto length = [&](std::string_view name, std::int64_t fallback) {
    return flags.text(name).empty() ? fallback : read_extent(flags, name);
  };
  PerAxis lengths{length("batchsize", 100), length("in_channels", 3), length("in_h", 32),
                  length("in_w", length("input", 32))};
  if (flags.integer("spatial_dim", 2, 3) == 3) lengths.insert(lengths.begin() + 2, length("in_d", 32));
  if (lengths.size() == 4 && !flags.text("in_d").empty() && read_length(flags, "in_d", 0) > 1)
    flags.refuse("in_d", "a depth needs --spatial_dim 3");
  return {lengths};
}

PoolInput read_pool_input(const FlagValues& flags) {
  const std::string_view text = flags.text("input");
  if (text.find('x') == std::string_view::npos) return read_old_pool_input(flags);
  for (const std::string_view name : {"batchsize", "in_channels", "in_d", "in_h", "in_w"}) {
    if (!flags.text(name).empty()) flags.refuse(name, "--input already gives the whole shape, so remove it");
  }
  const std::size_t comma = text.find(',');
  const PerAxis lengths = read_input_numbers(flags, text.substr(0, comma), largest_length);
  if (lengths.size() == 4 && flags.integer("spatial_dim", 2, 3) == 3)
    flags.refuse("input", "--spatial_dim 3 needs five lengths");
  if (comma == std::string_view::npos) return {lengths};
  if (const auto layout = find_layout(text.substr(comma + 1))) return {lengths, layout};
  const PerAxis strides = read_input_numbers(flags, text.substr(comma + 1), INT64_MAX);
  if (strides.size() != lengths.size()) flags.refuse("input", "give one stride for each length");
  return {lengths, layout_with(lengths, strides)};
}

ParsedCommand read_pool(const FlagValues& flags) {
  static constexpr auto modes = names("max", "avg", "avg_in");
  const auto [lengths, layout] = read_pool_input(flags);
  if (!layout) return {.obstacle = "on a tensor that is not packed NCHW or NHWC"};
  if (flags.text("pad_mode") != "default") flags.refuse("pad_mode", "give the padding with -p and -q instead");
  Scope fields{
      {"batch", lengths[0]}, {"c", lengths[1]}, {"layout", *layout}, {"mode", modes.at(flags.choice("mode", modes))}};
  for (std::size_t i = 2; i < lengths.size(); ++i) {
    const std::string axis{"dhw"[i + 3 - lengths.size()]};
    fields[axis] = lengths[i];
    fields["win_" + axis] = read_length(flags, "win_" + axis);
    fields["pad_" + axis] = read_length(flags, "pad_" + axis, 0);
    fields["stride_" + axis] = read_length(flags, "pool_stride_" + axis);
  }
  return {.fields = std::move(fields), .directions = read_directions(flags)};
}

ParsedCommand read_activ(const FlagValues& flags) {
  return {.fields = {{"batch", read_extent(flags, "batchsize")},
                     {"c", read_extent(flags, "in_channels")},
                     {"h", read_extent(flags, "in_h")},
                     {"w", read_extent(flags, "in_w")},
                     {"mode", activ_modes()[flags.integer("mode", 0, std::ssize(activ_modes()) - 1)]},
                     {"alpha", read_real(flags, "alpha")},
                     {"beta", read_real(flags, "beta")},
                     {"gamma", read_real(flags, "gamma")}},
          .directions = read_directions(flags)};
}

struct Family {
  std::string_view primitive;
  FlagTable flags;
  ParsedCommand (*read)(const FlagValues&);
};

constexpr auto families = std::to_array<Family>({{"gemm", gemm_flags, read_gemm},
                                                 {"bnorm", bnorm_flags, read_bnorm},
                                                 {"pool", pool_flags, read_pool},
                                                 {"activ", activ_flags, read_activ}});

struct TypedFamily {
  const Family& family;
  std::string_view dtype;
};

std::optional<TypedFamily> find_family(std::string_view name) {
  for (const Family& family : families) {
    if (!name.starts_with(family.primitive)) continue;
    std::string_view type = name.substr(family.primitive.size());
    // In "bnormfp16fp32", the last type is that of bnorm's parameters, which are always FP32 here.
    if (family.primitive == "bnorm" && type.ends_with("16fp32")) type.remove_suffix(4);
    if (type.empty()) return TypedFamily{family, "fp32"};
    if (type == "fp16") return TypedFamily{family, "fp16"};
    if (type == "bfp16") return TypedFamily{family, "bf16"};
  }
  return std::nullopt;
}

}  // namespace

bool is_builtin_operation(std::string_view operation) { return find_family(operation).has_value(); }

FlagTable flags_of(std::string_view operation) {
  if (is_conv_operation(operation)) return conv_flags();
  const std::optional<TypedFamily> found = find_family(operation);
  return found ? found->family.flags : FlagTable{};
}

CommandProblems read_builtin_command(std::span<const std::string> command, std::optional<std::int64_t> batch) {
  const auto [family, dtype] = find_family(command.front()).value();
  ParsedCommand reading = family.read(FlagValues{family.flags, command.subspan(1)});
  if (!reading.obstacle.empty()) return {.obstacle = reading.obstacle};
  reading.fields["dtype"] = dtype;
  if (batch) reading.fields["batch"] = *batch;
  if (reading.directions.empty()) return {{make_builtin_problem(family.primitive, reading.fields)}};
  CommandProblems found;
  for (const std::string_view direction : reading.directions) {
    reading.fields["direction"] = direction;
    found.problems.push_back(make_builtin_problem(family.primitive, reading.fields));
  }
  return found;
}

}  // namespace tunefarm
