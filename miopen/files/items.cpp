#include "miopen/files/items.h"

#include <cmath>

#include "common/base/text.h"
#include "miopen/files/files.h"

namespace tunefarm::miopen {
namespace {

constexpr std::string_view algorithm_prefix = "miopenConvolution";
constexpr auto algorithm_infixes = names("FwdAlgo", "BwdDataAlgo", "BwdWeightsAlgo");

std::optional<Algorithm> algorithm_named(std::string_view name, Direction direction) {
  for (const std::string_view part : {algorithm_prefix, algorithm_infixes.at(static_cast<std::size_t>(direction))}) {
    if (!name.starts_with(part)) return std::nullopt;
    name.remove_prefix(part.size());
  }
  return find_enum<Algorithm>(name);
}

}  // namespace

void ReadPosition::flaw(Flaw::Kind kind, std::string message, std::optional<Unread> unread) const {
  report({kind, file, line, shorten(key, 400), std::move(message), std::move(unread)});
}

void ReadPosition::skip_line(Flaw::Kind kind, std::string message) const {
  flaw(kind, std::move(message), Unread{.text = std::string{text}});
}

void ReadPosition::skip_item(Flaw::Kind kind, std::string message, std::string item) const {
  if (item.empty()) return flaw(kind, std::move(message));
  flaw(kind, std::move(message), Unread{Unread::Form::item, std::string{key}, std::move(item)});
}

std::string algorithm_name(Direction direction, Algorithm algorithm) {
  return fmt::format("{}{}{}", algorithm_prefix, algorithm_infixes.at(static_cast<std::size_t>(direction)),
                     name_of(algorithm));
}

bool is_possible_time(Millis time) { return time.count() > 0 && time <= std::chrono::hours{1}; }

std::size_t count_fields(std::string_view text, char separator) {
  std::size_t count = 1;
  for (std::size_t at = 0; (at = text.find(separator, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

bool is_plain_word(std::string_view text) {
  static constexpr auto plain = [] {
    std::array<bool, 256> table{};
    for (int c = '!'; c <= '~'; ++c) table.at(c) = c != '=' && c != ':' && c != ';';
    return table;
  }();
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) { return plain[c]; });
}

bool is_plain_config(std::string_view text) {
  return !text.empty() && trim(text) == text && std::ranges::none_of(text, [](unsigned char c) { return c < ' '; });
}

bool looks_like_algorithm(std::string_view id) { return id.starts_with(algorithm_prefix); }

std::optional<FindItem> read_find_item(std::string_view id, std::string_view values, Direction direction,
                                       const ReadPosition& place) {
  const auto skip = [&, all = values](Flaw::Kind kind, std::string_view cause) {
    place.skip_item(kind, fmt::format("the item '{}' of {} {}", shorten(id, 120), place.key, cause),
                    fmt::format("{}:{}", id, all));
    return std::nullopt;
  };
  const bool old = looks_like_algorithm(id);
  const auto count = static_cast<std::int64_t>(count_fields(values, ','));
  // The old layout's last two fields are junk, and may hold commas.
  if (old ? count < 5 : count != 3) {
    return skip(Flaw::Kind::malformed, fmt::format("has {}, not {}", counted(count, "value"), old ? 5 : 3));
  }
  const std::string_view solver = old ? take_field(values, ',') : id;
  const std::string_view time_text = take_field(values, ',');
  const std::string_view workspace_text = take_field(values, ',');
  const std::string_view algorithm_text = old ? id : values;

  const auto time = parse_number<double>(time_text);
  const auto workspace = parse_number<std::int64_t>(workspace_text);
  const auto algorithm = algorithm_named(algorithm_text, direction);
  if (!is_plain_word(solver) || looks_like_algorithm(solver)) return skip(Flaw::Kind::malformed, "names no solver");
  if (!time || !std::isfinite(*time)) {
    return skip(time ? Flaw::Kind::impossible_time : Flaw::Kind::malformed,
                fmt::format("has '{}' for a time", shorten(time_text, 40)));
  }
  if (!workspace || *workspace < 0) {
    return skip(Flaw::Kind::malformed, fmt::format("has '{}' for a workspace size", shorten(workspace_text, 40)));
  }
  if (!algorithm) {
    return skip(Flaw::Kind::bad_algorithm,
                fmt::format("has the algorithm '{}', which MIOpen fails on for the direction {}",
                            shorten(algorithm_text, 80), name_of(direction)));
  }
  if (!is_possible_time(Millis{*time})) {
    place.flaw(Flaw::Kind::impossible_time,
               fmt::format("{} has a time of {} ms for {}, which is no measurement", solver, *time, place.key));
  }
  return FindItem{std::string{solver}, Millis{*time}, *workspace, *algorithm};
}

std::optional<PerfItem> read_perf_item(std::string_view solver, std::string_view config, const ReadPosition& place) {
  if (is_plain_word(solver) && is_plain_config(config)) return PerfItem{std::string{solver}, std::string{config}};
  place.skip_item(Flaw::Kind::malformed,
                  fmt::format("the item '{}' of {} {}", shorten(solver, 120), place.key,
                              !is_plain_word(solver) ? "names no solver"
                              : config.empty()       ? "has no perf config"
                                               : "has stray white space or control characters in its perf config"),
                  fmt::format("{}:{}", solver, config));
  return std::nullopt;
}

}  // namespace tunefarm::miopen
