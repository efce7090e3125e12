#include <algorithm>
#include <set>

#include "common/base/enums.h"
#include "common/base/text.h"
#include "search/recording/formats.h"

namespace tunefarm {

constexpr auto enum_names(Recording::Status /*tag*/) { return names("ok", "compile_failed", "runtime_failed"); }

namespace recording {
namespace {

using Fields = std::vector<std::string>;

// Takes one record of RFC 4180 off the front of `text`, and counts the lines that it ends.
Fields take_record(std::string_view& text, long& line) {
  constexpr std::size_t most_columns = 1000;
  Fields fields(1);
  bool quoted = false;
  while (!text.empty()) {
    if (text.starts_with("\r\n")) text.remove_prefix(1);
    const char c = text.front();
    text.remove_prefix(1);
    const bool ends_line = c == '\n' || c == '\r';
    if (ends_line) ++line;
    if (ends_line && !quoted) break;
    if (c == '"' && quoted && text.starts_with('"')) {
      fields.back().push_back(c);
      text.remove_prefix(1);
    } else if (c == '"' && (quoted || trim(fields.back()).empty())) {
      quoted = !quoted;
    } else if (c == ',' && !quoted) {
      if (fields.size() == most_columns) throw InputError{"it has more than the limit of {} columns", most_columns};
      fields.emplace_back();
    } else {
      fields.back().push_back(c);
    }
  }
  if (quoted) throw InputError{"a quote is never closed"};
  for (std::string& field : fields) field = std::string{trim(field)};
  return fields;
}

struct Columns {
  std::size_t count = 0;
  std::vector<std::size_t> parameters;
  std::vector<std::size_t> unnamed;  // Spreadsheets leave such columns behind.
  std::optional<std::size_t> status;
  std::optional<std::size_t> time;
  std::optional<std::size_t> compile_time;
};

Columns read_header(const Fields& header, Contents& contents) {
  Columns columns{.count = header.size()};
  std::vector<std::string> parameters;
  for (std::size_t i = 0; i < header.size(); ++i) {
    const std::string name = to_lower(header[i]);
    std::optional<std::size_t>* result = name == "status"       ? &columns.status
                                         : name == "time_ms"    ? &columns.time
                                         : name == "compile_ms" ? &columns.compile_time
                                                                : nullptr;
    if (result != nullptr) {
      if (std::exchange(*result, i)) throw InputError{"the column {} is named twice", name};
    } else if (name.empty()) {
      columns.unnamed.push_back(i);
    } else if (name != "samples_ms") {
      columns.parameters.push_back(i);
      parameters.push_back(header[i]);
    }
  }
  if (!columns.time || parameters.empty()) {
    throw InputError{"the first line must name the parameters and time_ms, with commas between them; it is '{}'",
                     shorten(join(header, ","), 120)};
  }
  contents.set_parameters(std::move(parameters));
  return columns;
}

Millis parse_time(const std::string& field, std::string_view column) {
  if (const auto number = parse_number<double>(field)) return checked_time(*number, column);
  throw InputError{"{} is '{}'; it must be a number of milliseconds, such as 1.25", column, shorten(field, 80)};
}

Recording::Row read_result(const Fields& fields, const Columns& columns) {
  const std::string& time = fields[*columns.time];
  Recording::Row row{.status = time.empty() ? Status::runtime_failed : Status::ok};
  if (columns.status) {
    const std::optional<Status> status = find_enum<Status>(to_lower(fields[*columns.status]));
    if (!status) {
      throw InputError{"status is '{}'; it must be ok, compile_failed or runtime_failed",
                       shorten(fields[*columns.status], 80)};
    }
    row.status = *status;
  }
  if (row.status == Status::ok) row.time = parse_time(time, "time_ms");
  if (columns.compile_time && !fields[*columns.compile_time].empty()) {
    row.compile_time = parse_time(fields[*columns.compile_time], "compile_ms");
  }
  return row;
}

void read_row(const Fields& fields, const Columns& columns, long line, Contents& contents) {
  if (fields.size() != columns.count) {
    throw InputError{"it has {} fields, and the header has {}", fields.size(), columns.count};
  }
  for (const std::size_t column : columns.unnamed) {
    if (!fields[column].empty()) throw InputError{"column {} has no name; name it or remove it", column + 1};
  }
  Config config;
  for (const std::size_t column : columns.parameters) {
    if (fields[column].empty()) {
      throw InputError{"{} is empty; give it a value, or remove the column if it is no parameter",
                       contents.parameters[config.size()]};
    }
    config.push_back(Value::parse(fields[column]));
  }
  contents.add({std::move(config), read_result(fields, columns), line});
}

bool others_tell_rows_apart(const Contents& contents, std::size_t parameter) {
  std::set<std::string> rests;
  for (const Contents::Entry& entry : contents.entries) {
    Config rest = entry.config;
    rest[parameter] = {};
    rests.insert(serialize(rest));
  }
  return rests.size() == contents.entries.size();
}

// Row numbers, notes and extra measurements would be taken for parameters, and could leak the times to a search. Such a
// column is not needed to tell rows apart, and either differs in most rows or holds non-integers after time_ms.
void refuse_other_columns(const Contents& contents, const Columns& columns) {
  constexpr std::size_t fewest_rows_to_tell = 20;
  const std::size_t rows = contents.entries.size();
  for (std::size_t i = 0; const std::string& name : contents.parameters) {
    std::set<std::string> values;
    for (const Contents::Entry& entry : contents.entries) values.insert(entry.config[i].text());
    if (rows >= fewest_rows_to_tell && 4 * values.size() > 3 * rows && others_tell_rows_apart(contents, i)) {
      throw InputError{"the column {} has {} values in {} rows, so it is no parameter; remove it", name, values.size(),
                       rows};
    }
    const bool was_added = columns.parameters[0] < columns.time && columns.parameters[i] > columns.time;
    if (was_added && rows > 0 && !contents.entries[0].config[i].is_integer() && others_tell_rows_apart(contents, i)) {
      throw InputError{
          "the column {} looks like a note or a measurement; remove it, or put it before time_ms if it is a parameter",
          name};
    }
    ++i;
  }
}

}  // namespace

Contents read_csv(std::string_view text) {
  Contents contents;
  std::optional<Columns> columns;
  for (long next_line = 1; !text.empty();) {
    const long line = next_line;
    try {
      const Fields fields = take_record(text, next_line);
      if (std::ranges::all_of(fields, &std::string::empty)) continue;
      if (columns) {
        read_row(fields, *columns, line, contents);
      } else {
        columns = read_header(fields, contents);
      }
    } catch (const InputError& error) {
      throw LineError{line, error.what()};
    }
  }
  if (columns) refuse_other_columns(contents, *columns);
  return contents;
}

}  // namespace recording
}  // namespace tunefarm
