#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm {
namespace {

// clang-format off
constexpr auto flag_table = std::to_array<Flag>({
    {'n', "batchsize", "100"},        {'c', "in_channels", "3"},        {'k', "out_channels", "32"},
    {'_', "spatial_dim", "2"},        {'g', "group_count", "1"},        {'F', "forw", "0"},
    {'!', "in_d", "32"},              {'H', "in_h", "32"},              {'W', "in_w", "32"},
    {'@', "fil_d", "3"},              {'y', "fil_h", "3"},              {'x', "fil_w", "3"},
    {'$', "pad_d", "0"},              {'p', "pad_h", "0"},              {'q', "pad_w", "0"},
    {'#', "conv_stride_d", "1"},      {'u', "conv_stride_h", "1"},      {'v', "conv_stride_w", "1"},
    {'^', "dilation_d", "1"},         {'l', "dilation_h", "1"},         {'j', "dilation_w", "1"},
    {'%', "trans_output_pad_d", "0"}, {'Y', "trans_output_pad_h", "0"}, {'X', "trans_output_pad_w", "0"},
    {'I', "in_layout", ""},           {'f', "fil_layout", ""},          {'O', "out_layout", ""},
    {'U', "in_cast_type", "-1"},      {'R', "wei_cast_type", "-1"},     {'T', "out_cast_type", "-1"},
    {'m', "mode", "conv"},            {'z', "pad_mode", "default"},
    {'Z', "tensor_vect", "0"},        {'L', "vector_length", "1"},
    // These leave the key as it is.
    {'i', "iter"},     {'V', "verify"},      {'t', "time"},      {'w', "wall"},      {'s', "search"},
    {'S', "solution"}, {'P', "printconv"},   {'b', "bias"},      {'r', "pad_val"},   {'G', "gpualloc"},
    {'d', "in_data"},  {'e', "weights"},     {'a', "in_bias"},   {'D', "dout_data"}, {'M', "math_type"},
    {'o', "dump_output"}, {'C', "verification_cache"},
});
// clang-format on

struct Operation {
  std::string_view name;
  ConvType inputs;
  ConvType output;
};

constexpr auto operations = std::to_array<Operation>({{"conv", ConvType::fp32, ConvType::fp32},
                                                      {"convfp16", ConvType::fp16, ConvType::fp16},
                                                      {"convbfp16", ConvType::bf16, ConvType::bf16},
                                                      {"convint8", ConvType::i8, ConvType::i32},
                                                      {"convfp8", ConvType::fp8, ConvType::fp8},
                                                      {"convbfp8", ConvType::bf8, ConvType::bf8}});

enum class PadMode { given, same, valid };
constexpr auto pad_modes = names("default", "same", "valid");

const Operation& find_operation(std::string_view name) {
  const auto* const found = std::ranges::find(operations, name, &Operation::name);
  if (found != operations.end()) return *found;
  throw InputError{"'{}' is not an operation of MIOpenDriver; {}", shorten(name, 80),
                   suggest(name, strings_of(operations, &Operation::name))};
}

std::int64_t read_size(const FlagValues& flags, std::string_view name, std::int64_t least = 1) {
  return flags.integer(name, least, largest_conv_number);
}

std::string axis_flag(std::string_view start, std::size_t axis) { return fmt::format("{}_{}", start, "dhw"[axis]); }

void read_axes(const FlagValues& flags, ConvProblem& conv) {
  for (std::size_t i = conv.first_axis(); i < 3; ++i) {
    conv.axes.at(i) = {.in = read_size(flags, axis_flag("in", i)),
                       .filter = read_size(flags, axis_flag("fil", i)),
                       .pad = read_size(flags, axis_flag("pad", i), 0),
                       .stride = read_size(flags, axis_flag("conv_stride", i)),
                       .dilation = read_size(flags, axis_flag("dilation", i))};
  }
}

void apply_pad_mode(PadMode mode, ConvProblem& conv) {
  const bool undilated = std::ranges::all_of(conv.axes, [](const ConvAxis& axis) { return axis.dilation == 1; });
  const bool pointwise = std::ranges::all_of(conv.axes, [](const ConvAxis& axis) { return axis.filter == 1; });
  if (mode == PadMode::given || !(undilated || pointwise)) return;
  for (ConvAxis& axis : conv.axes) {
    const std::int64_t remainder = (axis.in - 1) % axis.stride + 1;
    axis.pad = mode == PadMode::valid ? 0 : std::max<std::int64_t>(axis.filter - remainder, 0) / 2;
  }
}

bool is_vectorised(const FlagValues& flags) {
  const bool vectorised = flags.integer("tensor_vect", 0, 1) == 1;
  const std::int64_t length = read_size(flags, "vector_length");
  if (vectorised ? length != 4 && length != 8 : length != 1) {
    flags.refuse("vector_length", "write 4 or 8 with -Z 1, and 1 otherwise");
  }
  return vectorised;
}

Layout read_layout(const FlagValues& flags, std::string_view name, std::int64_t spatial_dim) {
  std::string text = to_upper(flags.text(name));
  if (text.empty()) text = spatial_dim == 2 ? "NCHW" : "NCDHW";
  const bool vectorised = is_vectorised(flags);
  if (const auto layout = find_enum<Layout>(vectorised ? text + 'c' : text)) return *layout;
  flags.refuse(name, vectorised ? "with -Z 1, write NCHW or CHWN" : "write NCHW, NHWC, CHWN, NCDHW or NDHWC");
}

std::string cast_suffix(const FlagValues& flags, std::string_view name, std::string_view label) {
  static constexpr auto casts = names("-1", "fp32", "fp16", "bf16", "fp8", "bf8");
  const std::size_t cast = flags.choice(name, casts);
  return cast == 0 ? "" : fmt::format("{}{}", label, name_in_keys(parse_enum<ConvType>(casts.at(cast))));
}

// Turns a transposed convolution from x to y into the ordinary one from y to x.
void mirror(const FlagValues& flags, ConvProblem& conv) {
  std::swap(conv.c, conv.k);
  std::swap(conv.x, conv.y);
  for (std::size_t i = conv.first_axis(); i < 3; ++i) {
    ConvAxis& axis = conv.axes.at(i);
    const std::int64_t output_pad = flags.integer(axis_flag("trans_output_pad", i), 0, axis.stride - 1);
    const std::int64_t length = axis.in;
    axis.in = std::max<std::int64_t>(1, axis.shortest_in_for(length) + output_pad);
    if (axis.out() != length) flags.refuse(axis_flag("pad", i), "it leaves no output, so make it smaller");
  }
}

// The flags for the casts in a key's suffix, which name the key's tensors.
void write_casts(const ConvProblem& conv, std::vector<std::string>& command) {
  const bool input_is_in = conv.direction == Direction::forward;
  for (const std::string_view part : split(conv.suffix, '_')) {
    if (part.size() < 3 || part[0] != 'c') continue;
    const char* tensor = (part[1] == 'i') == input_is_in ? "in" : "out";
    command.push_back(fmt::format("--{}_cast_type", part[1] == 'w' ? "wei" : tensor));
    command.push_back(to_lower(part.substr(2)));
  }
}

}  // namespace

FlagTable conv_flags() { return flag_table; }

std::vector<ConvProblem> read_conv_command(std::span<const std::string> command, std::optional<std::int64_t> batch) {
  const Operation& operation = find_operation(command.front());
  const FlagValues flags{flag_table, command.subspan(1)};
  ConvProblem conv{.n = batch.value_or(read_size(flags, "batchsize")),
                   .c = read_size(flags, "in_channels"),
                   .k = read_size(flags, "out_channels"),
                   .groups = std::max<std::int64_t>(1, read_size(flags, "group_count", -largest_conv_number)),
                   .spatial_dim = flags.integer("spatial_dim", 2, 3)};
  conv.x = {operation.inputs, read_layout(flags, "in_layout", conv.spatial_dim)};
  conv.w = {operation.inputs, read_layout(flags, "fil_layout", conv.spatial_dim)};
  conv.y = {operation.output, read_layout(flags, "out_layout", conv.spatial_dim)};
  read_axes(flags, conv);

  const bool transposed = flags.choice("mode", names("conv", "trans")) == 1;
  const auto pad_mode = static_cast<PadMode>(flags.choice("pad_mode", pad_modes));
  if (transposed) {
    mirror(flags, conv);
  } else {
    apply_pad_mode(pad_mode, conv);
  }
  check_conv(conv);
  infer_layouts(conv);

  std::array directions{Direction::forward, Direction::backward_data, Direction::backward_weights};
  if (transposed) std::swap(directions[0], directions[1]);
  const std::int64_t wanted = flags.integer("forw", 0, 7);
  std::vector<ConvProblem> problems;
  for (std::size_t bit = 0; bit < directions.size(); ++bit) {
    if (wanted != 0 && (wanted >> bit & 1) == 0) continue;
    conv.direction = directions.at(bit);
    const bool input_is_in = (conv.direction == Direction::forward) != transposed;
    conv.suffix = cast_suffix(flags, input_is_in ? "in_cast_type" : "out_cast_type", "_ci") +
                  cast_suffix(flags, "wei_cast_type", "_cw") +
                  cast_suffix(flags, input_is_in ? "out_cast_type" : "in_cast_type", "_co");
    problems.push_back(conv);
  }
  return problems;
}

std::vector<std::string> write_conv_command(const ConvProblem& conv) {
  const auto* const operation = std::ranges::find(operations, conv.x.type, &Operation::inputs);
  std::vector<std::string> command{std::string{(operation == operations.end() ? operations[0] : *operation).name}};
  const auto add = [&](std::string_view name, const auto& value) {
    command.insert(command.end(), {fmt::format("--{}", name), fmt::format("{}", value)});
  };
  add("batchsize", conv.n);
  add("in_channels", conv.c);
  add("out_channels", conv.k);
  add("group_count", conv.groups);
  add("spatial_dim", conv.spatial_dim);
  for (std::size_t i = conv.first_axis(); i < 3; ++i) {
    const ConvAxis& axis = conv.axes.at(i);
    add(axis_flag("in", i), axis.in);
    add(axis_flag("fil", i), axis.filter);
    add(axis_flag("pad", i), axis.pad);
    add(axis_flag("conv_stride", i), axis.stride);
    add(axis_flag("dilation", i), axis.dilation);
  }
  for (const auto& [name, tensor] : {std::pair{"in_layout", conv.x}, {"fil_layout", conv.w}, {"out_layout", conv.y}}) {
    if (tensor.layout != Layout::nchw && tensor.layout != Layout::ncdhw) add(name, name_of(tensor.layout));
  }
  write_casts(conv, command);
  add("forw", 1 << static_cast<int>(conv.direction));
  const auto says_the_same = [&] {
    try {
      return read_conv_command(command, std::nullopt) == std::vector{conv};
    } catch (const InputError&) {
      return false;
    }
  };
  if (!says_the_same()) throw InputError{"no command of MIOpenDriver has these types, layouts and suffixes"};
  return command;
}

}  // namespace tunefarm
