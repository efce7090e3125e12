#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <utility>
#include <variant>

#include "common/miopen.h"
#include "common/plan.h"
#include "common/racing.h"
#include "common/trial.h"

// JSON for the shared types. This header is heavy: include it only in the source files that encode and decode.
namespace tunefarm {

using Json = nlohmann::json;

// Logs may hold any bytes; those that are not UTF-8 are replaced.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Throws InputError for text that is not JSON or is nested more than 32 deep.
Json parse_json(std::string_view text);

struct JsonShape {
  int depth = 0;
  std::size_t values = 0;  // An empty array or object counts twice.
};
// Without parsing, and in constant memory.
JsonShape shape_of_json(std::string_view text);

// An alternative of a variant is named on the wire by its `tag`.
template <class T>
constexpr std::string_view tag_of = T::tag;
template <>
inline constexpr std::string_view tag_of<Timing> = "timing";
template <>
inline constexpr std::string_view tag_of<Rejection> = "rejection";

[[noreturn]] void refuse_as_integer(const Json& json);

// Like `json.get<T>()`, which would cut a number down to fit an integer. This throws InputError for one that does not.
template <class T>
T get_exactly(const Json& json) {
  if constexpr (std::is_enum_v<T> && !NamedEnum<T>) {
    return T{get_exactly<std::underlying_type_t<T>>(json)};
  } else {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      const bool fits = json.is_number_unsigned()
                            ? std::in_range<T>(json.get<std::uint64_t>())
                            : json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>());
      if (!fits) refuse_as_integer(json);
    }
    return json.get<T>();
  }
}

// Every field is required when reading.
#define TUNEFARM_JSON(Type, ...) TUNEFARM_JSON_FUNCTIONS(inline, Type, __VA_ARGS__)
#define TUNEFARM_JSON_FUNCTIONS(linkage, Type, ...)                                                                  \
  linkage void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t){NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE( \
      NLOHMANN_JSON_TO, __VA_ARGS__))} linkage void from_json(const Json& nlohmann_json_j,                           \
                                                              std::type_identity_t<Type>& nlohmann_json_t) {         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(TUNEFARM_JSON_FIELD, __VA_ARGS__))                                      \
  }
#define TUNEFARM_JSON_FIELD(field) \
  nlohmann_json_t.field = tunefarm::get_exactly<decltype(nlohmann_json_t.field)>(nlohmann_json_j.at(#field));

inline void to_json(Json& json, const Bytes& bytes) { json = to_base64(bytes); }
inline void from_json(const Json& json, Bytes& bytes) { bytes = from_base64(json.get_ref<const std::string&>()); }
inline void to_json(Json& json, const Hash& hash) { json = hash.hex; }
inline void from_json(const Json& json, Hash& hash) { json.get_to(hash.hex); }

// Compiled once, in json.cpp.
#define TUNEFARM_DECLARE_JSON(Type)            \
  void to_json(Json& json, const Type& value); \
  void from_json(const Json& json, std::type_identity_t<Type>& value)

TUNEFARM_DECLARE_JSON(Target);
TUNEFARM_DECLARE_JSON(Toolchain);
TUNEFARM_DECLARE_JSON(DeviceInfo);
TUNEFARM_DECLARE_JSON(Source);
TUNEFARM_DECLARE_JSON(Macro);
TUNEFARM_DECLARE_JSON(Variant);
TUNEFARM_DECLARE_JSON(Launch);
TUNEFARM_DECLARE_JSON(ConstantBinding);
TUNEFARM_DECLARE_JSON(CommandPlan);
TUNEFARM_DECLARE_JSON(Tensor);
TUNEFARM_DECLARE_JSON(Tolerance);
TUNEFARM_DECLARE_JSON(CompiledKernel);
TUNEFARM_DECLARE_JSON(Build);
TUNEFARM_DECLARE_JSON(Race);
TUNEFARM_DECLARE_JSON(Timing);
TUNEFARM_DECLARE_JSON(Rejection);
TUNEFARM_DECLARE_JSON(MiopenOffer);
TUNEFARM_DECLARE_JSON(MiopenLimits);

}  // namespace tunefarm

namespace nlohmann {

template <tunefarm::NamedEnum E>
struct adl_serializer<E> {
  static void to_json(json& out, E value) { out = tunefarm::name_of(value); }
  static void from_json(const json& in, E& value) { value = tunefarm::parse_enum<E>(in.get_ref<const std::string&>()); }
};

template <class T>
  requires std::is_empty_v<T> && requires { T::tag; }
struct adl_serializer<T> {
  static void to_json(json& out, const T& /*value*/) { out = json::object(); }
  static void from_json(const json& /*in*/, T& /*value*/) {}
};

template <>
struct adl_serializer<tunefarm::Millis> {
  static void to_json(json& out, tunefarm::Millis value) { out = value.count(); }
  static void from_json(const json& in, tunefarm::Millis& value) { value = tunefarm::Millis{in.get<double>()}; }
};

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(nullptr); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional<T>{tunefarm::get_exactly<T>(in)};
  }
};

template <class... Ts>
struct adl_serializer<std::variant<Ts...>> {
  static void to_json(json& out, const std::variant<Ts...>& value) {
    std::visit(
        [&]<class T>(const T& alternative) {
          out = alternative;
          out["type"] = tunefarm::tag_of<T>;
        },
        value);
  }

  static void from_json(const json& in, std::variant<Ts...>& value) {
    const auto& type = in.at("type").get_ref<const std::string&>();
    const bool known = ((type == tunefarm::tag_of<Ts> && (value = in.get<Ts>(), true)) || ...);
    if (!known) {
      throw tunefarm::InputError{"'{}' is not a known type", type};
    }
  }
};

}  // namespace nlohmann
