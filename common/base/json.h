#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <utility>
#include <variant>

#include "common/base/bytes.h"
#include "common/base/enums.h"
#include "common/base/time.h"

// JSON for the types that every folder uses. This header is heavy: include it only in the source files that encode and
// decode.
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

[[noreturn]] void refuse_as_integer(std::string_view given);

inline void to_json(Json& json, const Bytes& bytes) { json = to_base64(bytes); }
inline void from_json(const Json& json, Bytes& bytes) { bytes = from_base64(json.get_ref<const std::string&>()); }
inline void to_json(Json& json, const Hash& hash) { json = hash.hex; }
inline void from_json(const Json& json, Hash& hash) { json.get_to(hash.hex); }

}  // namespace tunefarm

namespace nlohmann {

// Refuses an integer that does not fit, which nlohmann would truncate. `adl_serializer<T, T>` is nlohmann's own
// serializer, since this specialization matches only a second argument of void.
template <std::integral T>
  requires(!std::is_same_v<T, bool> && !std::is_same_v<T, char>)
struct adl_serializer<T> : adl_serializer<T, T> {
  template <class AnyJson>
  static void from_json(const AnyJson& in, T& value) {
    if (!in.is_number_integer()) tunefarm::refuse_as_integer(in.is_number() ? in.dump() : in.type_name());
    const bool fits = in.is_number_unsigned() ? std::in_range<T>(in.template get_ref<const std::uint64_t&>())
                                              : std::in_range<T>(in.template get_ref<const std::int64_t&>());
    if (!fits) tunefarm::refuse_as_integer(in.dump());
    adl_serializer<T, T>::from_json(in, value);
  }
};

// Ids.
template <class E>
  requires(std::is_enum_v<E> && !tunefarm::NamedEnum<E>)
struct adl_serializer<E> {
  static void to_json(json& out, E value) { out = static_cast<std::underlying_type_t<E>>(value); }
  static void from_json(const json& in, E& value) { value = E{in.get<std::underlying_type_t<E>>()}; }
};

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
    value = in.is_null() ? std::nullopt : std::optional<T>{in.get<T>()};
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
