// Kernel Tuner's cache files and T4 files.

#include "common/base/json.h"

#include <algorithm>
#include <map>

#include "common/base/log.h"
#include "common/base/text.h"
#include "search/recording/formats.h"
#include "search/recording/recording.h"

namespace tunefarm {
namespace recording {
namespace {

// The order of a config's members is the order of the parameters.
using Ordered = nlohmann::ordered_json;

std::string spell(const Ordered& json) { return json.dump(-1, ' ', false, Ordered::error_handler_t::replace); }

// Null if there is none.
const Ordered& member(const Ordered& object, std::string_view name) {
  static const Ordered none;
  const auto found = object.find(name);
  return found == object.end() ? none : *found;
}

// Python writes NaN, Infinity and -Infinity, which are not JSON. They become null. If the file ends within one,
// that one is dropped.
std::string with_nulls(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  bool in_string = false;
  while (!text.empty()) {
    const std::size_t plain = std::min(text.find_first_of(in_string ? "\"\\" : "\"NI-"), text.size());
    result.append(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) break;
    const auto bare = std::to_array<std::string_view>({"NaN", "Infinity", "-Infinity"});
    const auto word = std::ranges::find_if(bare, [&](auto w) { return text.starts_with(w) || w.starts_with(text); });
    if (word != bare.end() && text.size() < word->size()) break;
    const std::size_t length = word != bare.end() ? word->size() : text.front() == '\\' ? 2 : 1;
    result.append(word != bare.end() ? "null" : text.substr(0, length));
    if (text.front() == '"') in_string = !in_string;
    text.remove_prefix(std::min(length, text.size()));
  }
  return result;
}

// A parsed file. Entries of "cache" or "results" are collected as each ends, so a truncated file keeps its whole ones.
struct Document {
  std::string list;  // "cache", "results" or nothing.
  Ordered parameters;
  Ordered metadata;
  std::vector<std::pair<std::string, Ordered>> entries;  // Each with its name for messages.

  explicit Document(const std::string& text) {
    try {
      const Ordered rest =
          Ordered::parse(text, [this](int depth, Event event, Ordered& json) { return see(depth, event, json); });
    } catch (const Ordered::parse_error& error) {
      const bool is_cut_short = error.byte > text.size();
      if (is_cut_short && list == "cache") {
        log::warn("a cache file is cut short; its {} complete entries are read", entries.size());
        return;
      }
      const auto end = text.begin() + static_cast<std::ptrdiff_t>(std::min(error.byte - 1, text.size()));
      throw LineError{1 + std::count(text.begin(), end, '\n'),
                      is_cut_short ? "the file ends before its JSON does" : explain(error)};
    } catch (const Ordered::exception& error) {
      throw InputError{"{}", explain(error)};
    }
  }

 private:
  using Event = Ordered::parse_event_t;

  static std::string explain(const Ordered::exception& error) {
    const std::string_view what = error.what();
    return "it is not JSON:" + shorten(what.substr(what.find(']') + 1), 240);
  }

  bool see(int depth, Event event, Ordered& json) {
    constexpr int deepest = 32;
    if (depth > deepest) throw InputError{"it is nested more than {} deep", deepest};
    if (depth == 1 && event == Event::key) {
      section_ = json.get<std::string>();
      if (section_ == "cache" || section_ == "results") list = section_;
    }
    if (depth == 1 && event == Event::array_end && section_ == "tune_params_keys") parameters = json;
    if (depth == 1 && event == Event::object_end && section_ == "metadata") metadata = json;
    // An unclosed entry would swallow the later ones, and the file would look merely interrupted.
    if (depth == 4 && event == Event::key && section_ == "cache" && (json == "time" || json == "__error__")) {
      throw InputError{"the entry {} has another inside it; add its closing brace", key_};
    }
    if (depth != 2 || list.empty() || section_ != list || event == Event::object_start) return true;
    if (event == Event::key) {
      key_ = shorten(spell(json), 120);
      return true;
    }
    std::string name = key_.empty() ? fmt::format("result {}", entries.size() + 1) : "the entry " + key_;
    if (event != Event::object_end) throw InputError{"{}: it must be an object", name};
    check_room_for_another(entries.size());
    entries.emplace_back(std::move(name), std::move(json));
    return false;
  }

  std::string section_;
  std::string key_;
};

Config config_of(const Ordered& object, const std::vector<std::string>& parameters) {
  Config config;
  for (const std::string& name : parameters) {
    const Ordered& json = member(object, name);
    if (json.is_null()) throw InputError{"it has no value for {}", name};
    if (json.is_structured())
      throw InputError{"{} is {}; it must be a number or a string", name, shorten(spell(json), 80)};
    config.push_back(json.is_boolean() ? Value{json.get<bool>()}
                                       : Value::parse(json.is_string() ? json.get<std::string>() : json.dump()));
  }
  return config;
}

// `unit` is in milliseconds. No number means no time.
Millis time_in(const Ordered& json, double unit, std::string_view what) {
  return json.is_number() ? checked_time(json.get<double>() * unit, what) : Millis{};
}

// What Kernel Tuner writes for a time: a number, or the name of an error. Nothing for a config outside the space.
std::optional<Recording::Row> row_from(const Ordered& time, double unit) {
  if (time.is_number()) return Recording::Row{.time = time_in(time, unit, "the time")};
  if (time == "InvalidConfig") return std::nullopt;
  if (time == "CompilationFailedConfig") return Recording::Row{.status = Status::compile_failed};
  if (time.is_null() || time == "RuntimeFailedConfig" || time == "ErrorConfig") {
    return Recording::Row{.status = Status::runtime_failed};
  }
  throw InputError{"{} is neither a time nor one of Kernel Tuner's errors", shorten(spell(time), 80)};
}

void add_cache_entry(const Ordered& entry, Contents& contents) {
  const Ordered& error = member(entry, "__error__");
  if (error.is_null() && !entry.contains("time")) throw InputError{"it has neither time nor __error__"};
  std::optional<Recording::Row> row = row_from(error.is_null() ? member(entry, "time") : error, 1);
  if (!row) return;
  row->compile_time = time_in(member(entry, "compile_time"), 1, "compile_time");
  contents.add({config_of(entry, contents.parameters), *row});
}

// In milliseconds.
double unit_of(const Ordered& name, double otherwise) {
  static const std::map<std::string, double> units{
      {"seconds", 1e3},       {"s", 1e3},   {"milliseconds", 1},   {"miliseconds", 1}, {"ms", 1},
      {"microseconds", 1e-3}, {"us", 1e-3}, {"nanoseconds", 1e-6}, {"ns", 1e-6}};
  if (name.is_null() || (name.is_string() && name.get<std::string>().empty())) return otherwise;
  if (const auto unit = units.find(name.is_string() ? to_lower(name.get<std::string>()) : ""); unit != units.end()) {
    return unit->second;
  }
  throw InputError{"the time unit is {}; it must be seconds, milliseconds, microseconds or nanoseconds",
                   shorten(spell(name), 80)};
}

// The measurement called time, or else the mean of the samples.
std::optional<Recording::Row> measured_row(const Ordered& result, double unit) {
  for (const Ordered& measurement : member(result, "measurements")) {
    const Ordered& name = member(measurement, "name");
    if (name == "__error__") return Recording::Row{.status = Status::runtime_failed};
    if (name == "time") return row_from(member(measurement, "value"), unit_of(member(measurement, "unit"), unit));
  }
  const Ordered& samples = member(member(result, "times"), "runtimes");
  if (samples.empty()) throw InputError{"it is correct, but has neither a measurement called time nor runtimes"};
  double sum = 0;
  for (const Ordered& sample : samples) {
    if (!sample.is_number()) return Recording::Row{.status = Status::runtime_failed};
    sum += sample.get<double>();
  }
  return row_from(sum / static_cast<double>(samples.size()), unit);
}

std::optional<Recording::Row> t4_row(const Ordered& result, double unit) {
  const Ordered& invalidity = member(result, "invalidity");
  if (invalidity == "correct") return measured_row(result, unit);
  if (invalidity == "constraints") return std::nullopt;
  if (invalidity == "compile") return Recording::Row{.status = Status::compile_failed};
  if (invalidity == "runtime" || invalidity == "timeout" || invalidity == "correctness") {
    return Recording::Row{.status = Status::runtime_failed};
  }
  throw InputError{"invalidity is {}; it must be correct, compile, runtime, timeout, correctness or constraints",
                   shorten(spell(invalidity), 80)};
}

void add_t4_result(const Ordered& result, double unit, Contents& contents) {
  const Ordered& config = member(result, "configuration");
  if (!config.is_object()) throw InputError{"it has no configuration"};
  std::optional<Recording::Row> row = t4_row(result, unit);
  if (!row) return;
  if (contents.entries.empty()) {
    std::vector<std::string> names;
    for (const auto& each : config.items()) names.push_back(each.key());
    contents.set_parameters(std::move(names));
  }
  if (config.size() != contents.parameters.size()) {
    throw InputError{"it has {} parameters, and the first has {}", config.size(), contents.parameters.size()};
  }
  const Ordered& times = member(result, "times");
  row->compile_time = time_in(member(times, times.contains("compilation") ? "compilation" : "compilation_time"), unit,
                              "the compile time");
  contents.add({config_of(config, contents.parameters), *row});
}

std::string_view invalidity_of(Fault fault) {
  switch (fault) {
    case Fault::compile_failed: return "compile";
    case Fault::compile_timed_out:
    case Fault::timed_out: return "timeout";
    case Fault::out_of_bounds:
    case Fault::input_changed:
    case Fault::wrong_output: return "correctness";
    default: return "runtime";
  }
}

Ordered t4_json(const T4Document::Result& result, const std::vector<std::string>& parameters) {
  Ordered config = Ordered::object();
  for (std::size_t i = 0; const Value& value : result.config) {
    config[parameters.at(i++)] = value.is_string()    ? Ordered(value.string())
                                 : value.is_integer() ? Ordered(value.integer())
                                                      : Ordered(value.real());
  }
  Ordered samples = Ordered::array();
  for (const Millis sample : result.samples) samples.push_back(sample.count());
  const Ordered measurement = result.fault
                                  ? Ordered{{"name", "__error__"}, {"value", name_of(*result.fault)}, {"unit", ""}}
                                  : Ordered{{"name", "time"}, {"value", result.time.count()}, {"unit", "ms"}};
  return {
      {"timestamp", result.timestamp},         {"configuration", config},
      {"times", {{"runtimes", samples}}},      {"invalidity", result.fault ? invalidity_of(*result.fault) : "correct"},
      {"correctness", result.fault ? 0 : 1},   {"measurements", Ordered::array({measurement})},
      {"objectives", Ordered::array({"time"})}};
}

}  // namespace

Contents read_json(std::string_view text) {
  const Document document{with_nulls(text.substr(0, text.find_last_not_of(" \t\r\n") + 1))};
  if (document.list.empty()) {
    throw InputError{R"(it has neither "cache", as a Kernel Tuner cache file has, nor "results", as a T4 file has)"};
  }
  Contents contents;
  const bool is_cache = document.list == "cache";
  if (is_cache) {
    if (!document.parameters.is_array() || !std::ranges::all_of(document.parameters, &Ordered::is_string)) {
      throw InputError{"tune_params_keys must list the parameters' names"};
    }
    contents.set_parameters(document.parameters.get<std::vector<std::string>>());
  }
  const double unit = is_cache ? 1 : unit_of(member(document.metadata, "timeunit"), 1);
  for (const auto& [name, entry] : document.entries) {
    try {
      is_cache ? add_cache_entry(entry, contents) : add_t4_result(entry, unit, contents);
    } catch (const InputError& error) {
      throw InputError{"{}: {}", name, error.what()};
    }
  }
  return contents;
}

}  // namespace recording

std::string t4_text(const T4Document& document) {
  const recording::Ordered metadata{{"timeunit", "milliseconds"},
                                    {"problem", document.problem},
                                    {"solver", document.solver},
                                    {"target", document.target}};
  std::vector<std::string> lines;
  for (const T4Document::Result& result : document.results) {
    lines.push_back(recording::spell(recording::t4_json(result, document.parameters)));
  }
  return fmt::format("{{\"schema_version\":\"1.0.0\",\"metadata\":{},\"results\":[\n{}\n]}}\n",
                     recording::spell(metadata), join(lines, ",\n"));
}

}  // namespace tunefarm
