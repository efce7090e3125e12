#include "common/json.h"

namespace tunefarm {

JsonShape shape_of_json(std::string_view text) {
  JsonShape shape{.values = 1};
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      shape.depth = std::max(shape.depth, ++depth);
      ++shape.values;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (c == ',') {
      ++shape.values;
    }
  }
  return shape;
}

Json parse_json(std::string_view text) {
  constexpr int deepest = 32;
  // Not in a callback, with which the parser takes quadratic time over an array of objects.
  if (shape_of_json(text).depth > deepest) throw InputError{"the JSON is nested more than {} deep", deepest};
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw InputError{"{}", error.what()};
  }
}

void refuse_as_integer(const Json& json) {
  throw InputError{"{} is not an integer that its field can hold", json.is_number() ? json.dump() : json.type_name()};
}

#define TUNEFARM_DEFINE_JSON(Type, ...) TUNEFARM_JSON_FUNCTIONS(extern, Type, __VA_ARGS__)

TUNEFARM_JSON(DeviceLimits, warp_size, shared_bytes, max_threads)
TUNEFARM_JSON(Parameter, scalar, text)
TUNEFARM_JSON(EntryPoint, name, parameters)
TUNEFARM_JSON(Argument, buffer, scalar)
TUNEFARM_JSON(Resources, registers, shared_bytes, scratch_bytes, max_threads)

TUNEFARM_DEFINE_JSON(Target, backend, arch, compute_units, product, limits)
TUNEFARM_DEFINE_JSON(Toolchain, compiler, runtime)
TUNEFARM_DEFINE_JSON(DeviceInfo, target, uid)
TUNEFARM_DEFINE_JSON(Source, text, options)
TUNEFARM_DEFINE_JSON(Macro, name, value)
TUNEFARM_DEFINE_JSON(Variant, macros, entries, constants)
TUNEFARM_DEFINE_JSON(Launch, grid, block, shared_bytes, arguments)
TUNEFARM_DEFINE_JSON(ConstantBinding, symbol, tensor)
TUNEFARM_DEFINE_JSON(CommandPlan, arguments, files)
TUNEFARM_DEFINE_JSON(Tensor, name, type, size, role, low, high, partial, content, expected, any_value, any_order)
TUNEFARM_DEFINE_JSON(Tolerance, absolute, relative, reduction_length, exact)
TUNEFARM_DEFINE_JSON(CompiledKernel, symbol, resources)
TUNEFARM_DEFINE_JSON(Build, key, object, kernels)
TUNEFARM_DEFINE_JSON(Race, most_samples, best, rule, noise)
TUNEFARM_DEFINE_JSON(Timing, samples, verification, error, repeatable, rounds)
TUNEFARM_DEFINE_JSON(Rejection, fault, log)
TUNEFARM_DEFINE_JSON(MiopenOffer, solver, algorithm, default_config, time, workspace_bytes, may_be_tunable)
TUNEFARM_DEFINE_JSON(MiopenLimits, configs, time)

}  // namespace tunefarm
