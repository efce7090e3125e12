#include "spec/problem/builtin.h"

#include <fmt/ranges.h>

#include <cmath>
#include <limits>

#include "common/base/enums.h"
#include "common/base/text.h"
#include "spec/problem/problem.h"

namespace tunefarm {
namespace {

constexpr auto dtypes = names("fp32", "fp16", "bf16");
constexpr auto image_layouts = names("NCHW", "NHWC");
constexpr auto both_ways = names("forward", "backward");
constexpr auto bnorm_modes = names("spatial", "per_activation");
constexpr auto bnorm_directions = names("training", "inference", "backward");
constexpr auto pool_modes = names("max", "avg", "avg_in");
constexpr auto activations = names("passthru", "logistic", "tanh", "relu", "softplus", "abs", "power", "clipped_relu",
                                   "leaky_relu", "elu", "clamp");

enum class Kind { length, count, truth, real, word };

struct Field {
  std::string_view name;
  Kind kind = Kind::length;
  std::string_view fallback;  // Empty if the field is required.
  std::span<const std::string_view> choices;
};

constexpr Field batch_field{"batch", Kind::length, "1"};
constexpr Field depth_field{"d", Kind::length, "1"};
constexpr Field dtype_field{"dtype", Kind::word, "fp32", dtypes};
constexpr Field layout_field{"layout", Kind::word, "NCHW", image_layouts};
constexpr Field direction_field{"direction", Kind::word, "forward", both_ways};

// clang-format off
constexpr auto gemm_fields = std::to_array<Field>({
    batch_field, {"m"}, {"n"}, {"k"}, {"trans_a", Kind::truth, "0"}, {"trans_b", Kind::truth, "0"},
    {"alpha", Kind::real, "1"}, {"beta", Kind::real, "0"}, dtype_field});
constexpr auto bnorm_fields = std::to_array<Field>({
    batch_field, {"c"}, depth_field, {"h"}, {"w"}, layout_field, {"mode", Kind::word, "spatial", bnorm_modes},
    {"direction", Kind::word, "training", bnorm_directions}, dtype_field});
constexpr auto pool_fields = std::to_array<Field>({
    batch_field, {"c"}, depth_field, {"h"}, {"w"}, {"win_d", Kind::length, "1"}, {"win_h"}, {"win_w"},
    {"pad_d", Kind::count, "0"},     {"pad_h", Kind::count, "0"},     {"pad_w", Kind::count, "0"},
    {"stride_d", Kind::length, "1"}, {"stride_h", Kind::length, "1"}, {"stride_w", Kind::length, "1"},
    layout_field, {"mode", Kind::word, "max", pool_modes}, direction_field, dtype_field});
constexpr auto activ_fields = std::to_array<Field>({
    batch_field, {"c"}, {"h"}, {"w"}, {"mode", Kind::word, "relu", activations},
    {"alpha", Kind::real, "1"}, {"beta", Kind::real, "1"}, {"gamma", Kind::real, "1"}, direction_field, dtype_field});
// clang-format on

Value checked(const Field& field, const Value& value) {
  const auto refuse = [&](const std::string& fix) {
    return InputError{"{} is '{}'; write {}", field.name, value.text(), fix};
  };
  if (field.kind == Kind::word) {
    for (const std::string_view choice : field.choices) {
      if (to_lower(choice) == to_lower(value.text())) return choice;
    }
    throw refuse(fmt::format("one of {}", fmt::join(field.choices, ", ")));
  }
  const double number = value.is_string() ? std::nan("") : value.real();
  const bool is_whole = number == std::floor(number) && std::abs(number) <= largest_length;
  if (field.kind == Kind::real) {
    if (is_whole) return value.integer();
    if (std::abs(number) <= std::numeric_limits<float>::max() && static_cast<float>(number) != 0) return number;
    throw refuse("a number that FP32 can hold");
  }
  const std::int64_t least = field.kind == Kind::length ? 1 : 0;
  const std::int64_t most = field.kind == Kind::truth ? 1 : largest_length;
  if (is_whole && value.integer() >= least && value.integer() <= most) return value.integer();
  throw refuse(fmt::format("a whole number from {} to {}", least, most));
}

void check_elements(const Scope& fields, std::initializer_list<std::string_view> lengths) {
  double elements = 1;
  for (const std::string_view name : lengths) elements *= fields.find(name)->second.real();
  if (elements > 0x1p48)
    throw InputError{"{} is over 2^48 elements; make the tensor smaller", fmt::join(lengths, " * ")};
}

void check_gemm(Scope& fields) {
  check_elements(fields, {"batch", "m", "k"});
  check_elements(fields, {"batch", "k", "n"});
  check_elements(fields, {"batch", "m", "n"});
}

void normalize_images(Scope& fields) {
  check_elements(fields, {"batch", "c", "d", "h", "w"});
  const auto is_one = [&](const char* name) { return fields.at(name) == Value{1}; };
  // Both layouts are then the same memory.
  if (is_one("c") || (is_one("d") && is_one("h") && is_one("w"))) fields["layout"] = "NCHW";
}

void normalize_pool(Scope& fields) {
  normalize_images(fields);
  for (const std::string axis : {"d", "h", "w"}) {
    const std::int64_t window = fields.at("win_" + axis).integer();
    const std::int64_t pad = fields.at("pad_" + axis).integer();
    const std::int64_t padded = fields.at(axis).integer() + 2 * pad;
    if (pad >= window) {
      throw InputError{"pad_{0} is {1}, so a window would hold only padding; keep it below win_{0}", axis, pad};
    }
    if (window > padded) {
      throw InputError{"win_{0} is {1}, but {0} with its padding is {2}; make the window smaller", axis, window,
                       padded};
    }
  }
}

// A coefficient that the mode does not use must not make a second key for the same problem.
void normalize_activ(Scope& fields) {
  static const std::map<std::string_view, std::size_t> coefficients_used{
      {"tanh", 2}, {"power", 3}, {"clipped_relu", 1}, {"leaky_relu", 1}, {"elu", 1}, {"clamp", 2}};
  constexpr std::array coefficients{"alpha", "beta", "gamma"};
  check_elements(fields, {"batch", "c", "h", "w"});
  const auto used = coefficients_used.find(fields.at("mode").string());
  for (const char* name : std::span{coefficients}.subspan(used == coefficients_used.end() ? 0 : used->second)) {
    fields[name] = 1;
  }
}

struct Builtin {
  std::string_view name;
  std::span<const Field> fields;
  void (*normalize)(Scope&);  // What concerns several fields.
};

constexpr auto builtins = std::to_array<Builtin>({{"gemm", gemm_fields, check_gemm},
                                                  {"bnorm", bnorm_fields, normalize_images},
                                                  {"pool", pool_fields, normalize_pool},
                                                  {"activ", activ_fields, normalize_activ}});

}  // namespace

const FieldsByPrimitive& builtin_fields() {
  static const FieldsByPrimitive all = [] {
    FieldsByPrimitive found;
    for (const Builtin& builtin : builtins) {
      for (const Field& field : builtin.fields) found[std::string{builtin.name}].emplace_back(field.name);
    }
    return found;
  }();
  return all;
}

bool is_builtin(std::string_view name, const FieldsByPrimitive& primitives) {
  const auto found = builtin_fields().find(std::string{name});
  return found != builtin_fields().end() && std::ranges::count(primitives, *found) > 0;
}

std::span<const std::string_view> activ_modes() { return activations; }

Problem make_builtin_problem(std::string_view primitive, Scope fields) {
  const std::vector<std::string>& order = builtin_fields().at(std::string{primitive});
  const Builtin& builtin = *std::ranges::find(builtins, primitive, &Builtin::name);
  for (const Field& field : builtin.fields) {
    if (!field.fallback.empty() && !fields.contains(field.name))
      fields.emplace(field.name, Value::parse(field.fallback));
  }
  check_fields(primitive, order, fields);
  for (const Field& field : builtin.fields) {
    Value& value = fields.find(field.name)->second;
    value = checked(field, value);
  }
  builtin.normalize(fields);
  return make_problem(primitive, order, std::move(fields));
}

}  // namespace tunefarm
