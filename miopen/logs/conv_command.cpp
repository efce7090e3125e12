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
  ConvType type;
};

constexpr auto operations = std::to_array<Operation>({{"conv", ConvType::fp32},
                                                      {"convfp16", ConvType::fp16},
                                                      {"convbfp16", ConvType::bf16},
                                                      {"convint8", ConvType::i8},
                                                      {"convfp8", ConvType::fp8},
                                                      {"convbfp8", ConvType::bf8}});

// MIOpenDriver 3.4 refuses its own names for FP8, and runs INT8 only forward.
bool driver_runs(ConvType type, Direction direction) {
  if (type == ConvType::i8) return direction == Direction::forward;
  return type == ConvType::fp32 || type == ConvType::fp16 || type == ConvType::bf16;
}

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
    conv.axes.at(i) = {.in = flags.length(axis_flag("in", i), largest_conv_number),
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

// 1 for tensors that are not vectorised.
std::int64_t read_vector_length(const FlagValues& flags) {
  const bool vectorised = flags.integer("tensor_vect", 0, 1) == 1;
  const std::int64_t length = read_size(flags, "vector_length");
  if (vectorised ? length != 4 && length != 8 : length != 1) {
    flags.refuse("vector_length", "write 4 or 8 with -Z 1, and 1 otherwise");
  }
  return length;
}

// A key counts the channels of a vectorised tensor in vectors.
std::int64_t read_channels(const FlagValues& flags, std::string_view name) {
  const std::int64_t channels = flags.length(name, largest_conv_number);
  const std::int64_t vector_length = read_vector_length(flags);
  if (channels % vector_length != 0) flags.refuse(name, "write a multiple of the vector length");
  return channels / vector_length;
}

Layout default_layout(const ConvProblem& conv) { return conv.spatial_dim == 2 ? Layout::nchw : Layout::ncdhw; }

std::string read_layout(const FlagValues& flags, std::string_view name, const ConvProblem& conv) {
  const std::string_view text = flags.text(name);
  const std::string_view plain = name_of(default_layout(conv));
  if (text.size() == plain.size() + 1 && find_enum<Layout>(text) && text.ends_with('c')) {
    throw Untunable{"with vectors of unknown length",
                    "a log does not give the length of a vectorised layout; write -Z 1 and -L"};
  }
  std::string layout = to_upper(text.empty() ? plain : text);
  if (read_vector_length(flags) > 1) {
    if (!find_enum<Layout>(layout + 'c')) flags.refuse(name, "with -Z 1, write NCHW or CHWN");
    return layout + 'c';
  }
  if (find_enum<Layout>(layout) || std::ranges::is_permutation(layout, plain)) return layout;
  flags.refuse(name, "write NCHW, NHWC, CHWN, NCDHW or NDHWC");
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

bool is_transposed_mode(const FlagValues& flags) { return flags.choice("mode", names("conv", "trans")) == 1; }

// All but the direction and the casts, with the layouts as they are written.
ConvProblem read_shape(const Operation& operation, const FlagValues& flags, Author author) {
  ConvProblem conv{.n = flags.length("batchsize", largest_conv_number),
                   .c = read_channels(flags, "in_channels"),
                   .k = read_channels(flags, "out_channels"),
                   .groups = std::max<std::int64_t>(1, read_size(flags, "group_count", -largest_conv_number)),
                   .spatial_dim = flags.integer("spatial_dim", 2, 3),
                   .x = {operation.type},
                   .w = {operation.type},
                   .y = {operation.type}};
  // A log names only the input's type. Applications sum INT8 into INT32, which the driver cannot.
  if (author == Author::library && operation.type == ConvType::i8) conv.y.type = ConvType::i32;
  std::string x_layout = read_layout(flags, "in_layout", conv);
  const std::string w_layout = read_layout(flags, "fil_layout", conv);
  std::string y_layout = read_layout(flags, "out_layout", conv);
  read_axes(flags, conv);
  const auto pad_mode = static_cast<PadMode>(flags.choice("pad_mode", pad_modes));
  if (is_transposed_mode(flags)) {
    if (author == Author::library) conv.k *= conv.groups;
    mirror(flags, conv);
    std::swap(x_layout, y_layout);
  } else {
    apply_pad_mode(pad_mode, conv);
  }
  set_layouts(conv, {x_layout, w_layout, y_layout});
  return conv;
}

std::vector<ConvProblem> in_each_direction(ConvProblem conv, const FlagValues& flags) {
  const bool transposed = is_transposed_mode(flags);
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

// `layouts` are those of x, w and y.
std::vector<std::string> command_with(const ConvProblem& conv, const std::array<Layout, 3>& layouts) {
  std::vector<std::string> command{std::string{std::ranges::find(operations, conv.x.type, &Operation::type)->name}};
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
  constexpr auto layout_flags = names("in_layout", "fil_layout", "out_layout");
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    if (layouts.at(i) != default_layout(conv)) add(layout_flags.at(i), name_of(layouts.at(i)));
  }
  write_casts(conv, command);
  add("forw", 1 << static_cast<int>(conv.direction));
  return command;
}

bool runs_exactly(std::span<const std::string> command, const std::string& key) {
  try {
    return find_key(read_conv_command(command, std::nullopt).at(0)) == key;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

FlagTable conv_flags() { return flag_table; }

bool is_conv_operation(std::string_view operation) {
  return to_lower(operation.substr(0, conv_name.size())) == conv_name;
}

std::vector<ConvProblem> read_conv_command(std::span<const std::string> command, std::optional<std::int64_t> batch) {
  const Operation& operation = find_operation(command.front());
  const FlagValues flags{flag_table, command.subspan(1)};
  ConvProblem conv = read_shape(operation, flags, Author::person);
  conv.n = batch.value_or(conv.n);
  check_conv(conv);
  name_layouts_by_strides(conv);
  infer_layouts(conv);
  return in_each_direction(std::move(conv), flags);
}

std::vector<LoggedConv> read_logged_conv(std::span<const std::string> command) {
  const Operation& operation = find_operation(command.front());
  const FlagValues flags{flag_table, command.subspan(1)};
  const ConvProblem shape = read_shape(operation, flags, Author::library);
  // The library never logs these flags, so whoever added one knows the padding.
  const bool is_told = std::ranges::any_of(command, [](const std::string& word) {
    const Flag* flag = find_flag(flag_table, word);
    return flag != nullptr && flag->name.starts_with("trans_output_pad");
  });
  const bool has_room = std::ranges::any_of(shape.axes, [](const ConvAxis& axis) { return axis.stride > 1; });
  std::vector<LoggedConv> calls;
  for (ConvProblem& conv : in_each_direction(shape, flags))
    calls.push_back({std::move(conv), is_transposed_mode(flags) && has_room && !is_told});
  return calls;
}

std::string key_for_call(ConvProblem conv, std::optional<std::int64_t> batch) {
  conv.n = batch.value_or(conv.n);
  check_conv(conv);
  infer_layouts(conv);
  return find_key(conv);
}

std::vector<std::string> write_conv_command(const ConvProblem& conv) {
  constexpr std::string_view refusal = "no command of MIOpenDriver has these types, layouts and suffixes";
  if (!driver_runs(conv.x.type, conv.direction)) throw InputError{"{}", refusal};
  const std::string key = find_key(conv);
  // The layouts in a key need not be those that make the driver look it up, so others are tried after them.
  const auto choices = [&](const ConvTensor& tensor) {
    return conv.spatial_dim == 2 ? std::vector{tensor.layout, Layout::nchw, Layout::nhwc, Layout::chwn}
                                 : std::vector{tensor.layout, Layout::ncdhw, Layout::ndhwc};
  };
  for (const Layout x : choices(conv.x)) {
    ConvProblem given = conv;
    given.x.layout = x;
    if (!miopen_can_shape_output(given)) continue;
    for (const Layout w : choices(conv.w)) {
      for (const Layout y : choices(conv.y)) {
        if (std::vector<std::string> command = command_with(conv, {x, w, y}); runs_exactly(command, key))
          return command;
      }
    }
  }
  throw InputError{"{}", refusal};
}

}  // namespace tunefarm
