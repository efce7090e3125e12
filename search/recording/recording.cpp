#include "search/recording/recording.h"

#include <zlib.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "common/base/text.h"
#include "search/recording/formats.h"

namespace tunefarm {
namespace recording {
namespace {

constexpr std::size_t most_bytes = std::size_t{1} << 30;
constexpr std::size_t most_configs = 2'000'000;
constexpr std::size_t most_parameters = 64;
constexpr std::size_t longest_value = 256;

std::string read_unzipped(const fs::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{gzopen(path.c_str(), "rbe"), gzclose};
  if (!file) throw InputError{"{}: cannot read it: {}", path.string(), errno_text()};
  std::string text;
  std::array<char, 1 << 16> buffer{};
  while (true) {
    const int size = gzread(file.get(), buffer.data(), buffer.size());
    // After each read: the next would make zlib 1.3.2 forget that the file is cut off.
    int code = Z_OK;
    const char* message = gzerror(file.get(), &code);  // It starts with the path.
    if (code != Z_OK) throw InputError{"{}", message};
    if (size <= 0) return text;
    const std::string_view chunk{buffer.data(), static_cast<std::size_t>(size)};
    if (chunk.find('\0') != std::string_view::npos) {
      throw InputError{"{}: it is not UTF-8 text; a recording is CSV or JSON, plain or gzipped", path.string()};
    }
    if (text.size() + chunk.size() > most_bytes) {
      throw InputError{"{}: it holds more than the limit of 1 GiB", path.string()};
    }
    text.append(chunk);
  }
}

std::string name_of_file(fs::path path) {
  for (const char* ending : {".gz", ".csv", ".json", ".cache", ".t4"}) {
    if (to_lower(path.extension().string()) == ending) path = path.stem();
  }
  return path.filename();
}

struct Ascending {
  bool operator()(const Value& one, const Value& other) const {
    if (one.is_string() != other.is_string()) return other.is_string();
    if (one.is_string()) return one.string() < other.string();
    return one.is_integer() && other.is_integer() ? one.integer() < other.integer() : one.real() < other.real();
  }
};

std::vector<Axis> axes_of(const Contents& contents) {
  std::vector<Axis> axes;
  for (const std::string& name : contents.parameters) {
    std::set<Value, Ascending> values;
    for (const Contents::Entry& entry : contents.entries) values.insert(entry.config[axes.size()]);
    axes.push_back({name, {values.begin(), values.end()}});
  }
  return axes;
}

}  // namespace

void Contents::set_parameters(std::vector<std::string> names) {
  if (names.size() > most_parameters) {
    throw InputError{"it has {} parameters, and the limit is {}", names.size(), most_parameters};
  }
  for (const std::string& name : names) {
    if (!is_identifier(name)) {
      throw InputError{"'{}' is taken for a parameter, but is not named like a macro; rename or remove it",
                       shorten(name, 80)};
    }
    if (std::ranges::count(names, name) > 1) throw InputError{"the parameter {} is named twice", name};
  }
  parameters = std::move(names);
}

void Contents::add(Entry entry) {
  check_room_for_another(entries.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!entry.config[i].is_string()) continue;
    const std::string& text = entry.config[i].string();
    if (text.size() > longest_value || text.find_first_of(",\r\n") != std::string::npos) {
      throw InputError{"{} is '{}'; a parameter's value has no comma or line break, and at most {} bytes",
                       parameters[i], shorten(text, 80), longest_value};
    }
  }
  if (entry.row.status == Recording::Status::ok && entry.row.time == Millis{}) {
    throw InputError{"the time is 0; it must be positive"};
  }
  entries.push_back(std::move(entry));
}

void check_room_for_another(std::size_t configs) {
  if (configs >= most_configs) throw InputError{"it has more than the limit of {} configs", most_configs};
}

Millis checked_time(double milliseconds, std::string_view what) {
  const Millis time{milliseconds};
  if (milliseconds >= 0 && time <= std::chrono::hours{24}) return time;
  throw InputError{"{} is {} ms; it must lie between 0 and a day", what, milliseconds};
}

}  // namespace recording

Recording::Recording(const fs::path& path) : name_{recording::name_of_file(path)} {
  const std::string text = recording::read_unzipped(path);
  content_hash_ = hash_of(text);
  try {
    read(std::string_view{text}.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  } catch (const recording::LineError& error) {
    throw InputError{"{}:{}", path.string(), error.what()};
  } catch (const InputError& error) {
    throw InputError{"{}: {}", path.string(), error.what()};
  }
}

void Recording::read(std::string_view text) {
  const bool is_json = trim(text).starts_with('{') || trim(text).starts_with('[');
  recording::Contents contents = is_json ? recording::read_json(text) : recording::read_csv(text);
  if (contents.entries.empty()) throw InputError{"it has no configs"};
  space_.emplace(recording::axes_of(contents), std::vector<Expression>{}, Scope{});
  std::map<Space::Index, std::size_t> places;
  for (recording::Contents::Entry& entry : contents.entries) {
    const Space::Index index = index_of(entry.config).value();
    entry.row.config = serialize(space_->at(index));
    const auto [place, is_new] = places.emplace(index, rows_.size());
    if (is_new) {
      rows_.push_back(std::move(entry.row));
    } else if (entry.line == 0) {
      // A tuner that measures a config again appends the new result.
      rows_[place->second] = std::move(entry.row);
    } else {
      throw recording::LineError{
          entry.line, fmt::format("line {} has the same config; keep one", contents.entries[place->second].line)};
    }
  }
  std::vector<Space::Index> points;
  for (const auto& [index, row] : places) {
    points.push_back(index);
    row_of_point_.push_back(row);
  }
  space_ = space_->only(std::move(points));
}

std::optional<Space::Index> Recording::index_of(const Config& config) const {
  if (config.size() != axes().size()) return std::nullopt;
  Space::Index index = 0;
  for (std::size_t axis = 0; axis < config.size(); ++axis) {
    const std::vector<Value>& values = axes()[axis].values;
    const auto found = std::ranges::lower_bound(values, config[axis], recording::Ascending{});
    if (found == values.end() || *found != config[axis]) return std::nullopt;
    index = index * values.size() + static_cast<Space::Index>(found - values.begin());
  }
  return index;
}

const Recording::Row* Recording::find(std::string_view perf_config) const {
  Config config;
  if (!axes().empty() || !perf_config.empty()) {
    for (const std::string_view field : split(perf_config, ',')) config.push_back(Value::parse(field));
  }
  const std::optional<Space::Index> index = index_of(config);
  if (!index) return nullptr;
  const std::span<const Space::Index> points = space_->listed();
  const auto found = std::ranges::lower_bound(points, *index);
  return found != points.end() && *found == *index ? &rows_[row_of_point_[found - points.begin()]] : nullptr;
}

const Recording::Row* Recording::optimum() const {
  const Row* best = nullptr;
  for (const Row& row : rows_) {
    if (row.status == Status::ok && (best == nullptr || row.time < best->time)) best = &row;
  }
  return best;
}

}  // namespace tunefarm
