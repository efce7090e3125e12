#include "worker/replay/recording.h"

#include <zlib.h>

#include <cmath>
#include <memory>

#include "common/text.h"

namespace tunefarm::replay {
namespace {

constexpr std::size_t largest_recording = std::size_t{256} << 20;

std::string read_unzipped(const fs::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{gzopen(path.c_str(), "rbe"), gzclose};
  if (!file) throw InputError{"{}: cannot read it: {}", path.string(), std::generic_category().message(errno)};
  std::string text;
  std::array<char, 1 << 16> buffer{};
  for (int size = 0; (size = gzread(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(size));
    if (text.size() > largest_recording) throw InputError{"{}: it holds more than the limit of 256 MiB", path.string()};
  }
  int code = Z_OK;
  const char* message = gzerror(file.get(), &code);  // It starts with the path.
  if (code != Z_OK) throw InputError{"{}", message};
  return text;
}

Millis parse_time(std::string_view field, std::string_view column) {
  constexpr Millis longest = std::chrono::hours{24};
  const Millis time{parse_number<double>(field).value_or(-1)};
  if (std::isnan(time.count()) || time < Millis{} || time > longest) {
    throw InputError{"{} is '{}'; it must be a number of milliseconds, at most a day", column, field};
  }
  return time;
}

const std::string* value_of(std::span<const Macro> macros, const std::string& name) {
  const auto found = std::ranges::find(macros, name, &Macro::name);
  return found == macros.end() ? nullptr : &found->value;
}

}  // namespace

Recording::Recording(const fs::path& path) : name_{(path.extension() == ".gz" ? path.stem() : path).stem()} {
  const std::string text = read_unzipped(path);
  content_hash_ = hash_of(text);
  long number = 0;
  for (const std::string_view line : split(text, '\n')) {
    try {
      if (++number == 1) {
        read_header(trim(line));
      } else if (!trim(line).empty()) {
        read_row(trim(line));
      }
    } catch (const InputError& error) {
      throw InputError{"{}:{}: {}", path.string(), number, error.what()};
    }
  }
  if (rows_.empty()) throw InputError{"{}: it has a header but no configs", path.string()};
}

void Recording::read_header(std::string_view line) {
  const std::vector<std::string_view> columns = split(line, ',');
  const auto status = std::ranges::find(columns, "status");
  const auto time = std::find(status, columns.end(), "time_ms");
  const auto compile_time = std::find(status, columns.end(), "compile_ms");
  if (status == columns.begin() || time == columns.end() || compile_time == columns.end()) {
    throw InputError{"the header must name the parameters, then status, time_ms and compile_ms"};
  }
  parameters_.assign(columns.begin(), status);
  for (const std::string& parameter : parameters_) {
    if (!is_identifier(parameter)) throw InputError{"the column '{}' must be named like a macro", parameter};
  }
  columns_ = columns.size();
  time_column_ = static_cast<std::size_t>(time - columns.begin());
  compile_column_ = static_cast<std::size_t>(compile_time - columns.begin());
}

void Recording::read_row(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, ',');
  if (fields.size() != columns_) throw InputError{"it has {} fields, and the header has {}", fields.size(), columns_};
  Row row{.status = parse_enum<Status>(fields[parameters_.size()]),
          .compile_time = parse_time(fields[compile_column_], "compile_ms")};
  if (row.status == Status::ok) row.time = parse_time(fields[time_column_], "time_ms");
  if (row.status == Status::ok && row.time == Millis{}) throw InputError{"time_ms is 0; it must be positive"};
  std::string key;
  for (std::size_t i = 0; i < parameters_.size(); ++i) key.append(trim(fields[i])).push_back(',');
  if (!positions_.emplace(std::move(key), rows_.size()).second)
    throw InputError{"an earlier line has the same config; keep one"};
  rows_.push_back(row);
}

const Row* Recording::find(std::span<const Macro> macros) const {
  std::string key;
  for (const std::string& parameter : parameters_) {
    const std::string* value = value_of(macros, parameter);
    if (value == nullptr) return nullptr;
    key.append(*value).push_back(',');
  }
  const auto found = positions_.find(key);
  return found == positions_.end() ? nullptr : &rows_[found->second];
}

std::string Recording::describe_config(std::span<const Macro> macros) const {
  std::vector<std::string> parts;
  for (const std::string& parameter : parameters_) {
    const std::string* value = value_of(macros, parameter);
    parts.push_back(fmt::format("{}={}", parameter, value ? *value : "(not defined)"));
  }
  return join(parts, " ");
}

}  // namespace tunefarm::replay
