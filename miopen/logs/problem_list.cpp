#include "miopen/logs/problem_list.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "spec/problem/builtin.h"
#include "spec/problem/conv_keys.h"
#include "spec/problem/problem.h"

namespace tunefarm {
namespace {

constexpr std::size_t longest_command = 65536;
constexpr std::size_t most_recent_commands = 16384;
constexpr std::size_t longest_recent_command = 1024;
constexpr std::size_t most_operations_named = 16;
constexpr std::int64_t most_warnings = 5;

constexpr std::string_view forms = "an MIOpenDriver command, a find key, a logged BLAS call, or name field=value ...";

constexpr auto command_separators = names(";", "&&");

// Like for_each_line, but joins lines that end in a backslash, under the number of the first. Where the break falls
// between two commands, the lines stay apart.
void for_each_joined_line(const fs::path& path, std::string_view name,
                          const std::function<void(std::string_view, long)>& visit) {
  std::string joined;
  long first = 0;
  for_each_line(path, [&](std::string_view line, long number) {
    if (line.find('\0') != std::string_view::npos) {
      throw InputError{
          "{}:{}: it holds NUL bytes, so it is not plain text; decompress it, or if it is UTF-16 (as from PowerShell) "
          "convert it with: iconv -f UTF-16 -t UTF-8",
          name, number};
    }
    line = trim(line);
    bool continues = line.ends_with('\\') && !line.starts_with('#');
    if (continues) line = trim(line.substr(0, line.size() - 1));
    for (const std::string_view separator : command_separators) {
      if (line.ends_with(separator)) continues = false;
      if (joined.empty() || !line.starts_with(separator)) continue;
      visit(std::exchange(joined, {}), first);
      line = trim(line.substr(separator.size()));
    }
    if (joined.empty() && !continues) return visit(line, number);
    if (joined.empty()) first = number;
    if (line.starts_with("> ") && trim(line.substr(1)).starts_with('-')) line.remove_prefix(1);  // The shell's prompt.
    joined.append(line).push_back(' ');
    if (joined.size() > longest_command) {
      throw InputError{"{}:{}: the line and its continuations are longer than 64 KiB", name, first};
    }
    if (!continues) visit(std::exchange(joined, {}), first);
  });
  if (!joined.empty()) visit(joined, first);
}

std::string_view first_word(std::string_view text) { return text.substr(0, text.find_first_of(" \t\"'`;")); }

bool is_conv(std::string_view operation) { return to_lower(operation.substr(0, conv_name.size())) == conv_name; }

bool starts_with_flag_of(std::string_view operation, std::string_view line) {
  return is_conv(operation) ? starts_with_conv_flag(line) : is_flag_of(operation, first_word(line));
}

std::vector<std::string> checked_tags(std::span<const std::string> given, std::span<const std::string_view> more = {}) {
  std::vector<std::string> tags{given.begin(), given.end()};
  tags.insert(tags.end(), more.begin(), more.end());
  for (const std::string& tag : tags) {
    if (is_plain_value(tag)) continue;
    throw InputError{"'{}' cannot be a tag; write 1 to 64 letters, digits and the signs _ . + -", shorten(tag, 80)};
  }
  return tags;
}

// What a line `# tag: a, b` lists, which may be nothing.
std::optional<std::vector<std::string_view>> tags_listed_in(std::string_view line) {
  const std::size_t colon = line.starts_with('#') ? line.find(':') : std::string_view::npos;
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string label = to_lower(trim(line.substr(1, colon - 1)));
  if (label != "tag" && label != "tags") return std::nullopt;
  const std::string_view listed = trim(line.substr(colon + 1, line.find('#', colon) - colon - 1));
  std::vector<std::string_view> tags;
  if (!listed.empty()) tags = split(listed, ',');
  std::ranges::transform(tags, tags.begin(), trim);
  return tags;
}

}  // namespace

ProblemList::ProblemList(FieldsByPrimitive fields_by_primitive, std::optional<std::int64_t> batch, MakeProblem make)
    : fields_by_primitive_{std::move(fields_by_primitive)}, batch_{batch}, make_{std::move(make)} {
  fields_by_primitive_.erase(std::string{conv_name});
  fields_by_primitive_.insert(builtin_fields().begin(), builtin_fields().end());
  if (batch && (*batch < 1 || *batch > largest_conv_number)) {
    throw InputError{"the batch size is {}; it must be from 1 to {}", *batch, largest_conv_number};
  }
}

void ProblemList::add_file(const fs::path& path, std::span<const std::string> tags,
                           const std::function<void(std::string_view)>& see_other_text) {
  tags_ = checked_tags(tags);
  const std::string name = path == "-" ? "standard input" : path.string();
  files_.push_back(name);
  std::string operation_above;  // Empty unless the last line was a command.
  for_each_joined_line(path, name, [&](std::string_view text, long number) {
    try {
      if (const auto listed = tags_listed_in(text)) tags_ = checked_tags(tags, *listed);
      const Line line = classify(text, fields_by_primitive_);
      if (line.kind != LineKind::other_text) {
        read(line);
      } else if (starts_with_flag_of(operation_above, line.text)) {
        // Skipping it would leave the command above with defaults in place of these flags.
        throw InputError{"these flags belong to no command; end the line above with a backslash"};
      } else {
        skip(line.text, name, number);
        if (see_other_text) see_other_text(text);
      }
      if (line.kind != LineKind::blank) operation_above = line.kind == LineKind::command ? first_word(line.text) : "";
    } catch (const InputError& error) {
      throw InputError{"{}:{}: {}", name, number, error.what()};
    }
  });
}

void ProblemList::add_line(std::string_view line, std::string_view origin, std::span<const std::string> tags) {
  in_context(origin, [&] {
    tags_ = checked_tags(tags);
    if (trim(line).find_first_of("\r\n") != std::string_view::npos) {
      throw InputError{"the text has several lines; give one problem, on one line"};
    }
    const Line found = classify(line, fields_by_primitive_);
    if (found.kind != LineKind::other_text) return read(found);
    if (const auto reason = near_miss(found.text, fields_by_primitive_)) throw InputError{"{}", *reason};
    if (found.text.find('=') == std::string_view::npos) {
      throw InputError{"'{}' is not a problem; write {}", shorten(found.text, 80), forms};
    }
    std::vector<std::string> known{std::string{conv_name}};
    for (const auto& [name, fields] : fields_by_primitive_) known.push_back(name);
    const std::string_view name = words(found.text).front();
    throw InputError{
        "no solver is for a primitive called '{}', so name its manifest under `solvers`, or correct it: {}",
        shorten(name, 80), suggest(name, known)};
  });
}

void ProblemList::read(const Line& line) {
  switch (line.kind) {
    case LineKind::command: read_command(line.text); break;
    case LineKind::blas_call: read_blas(line.text); break;
    case LineKind::find_key: add({read_find_key(line.text)}); break;
    case LineKind::assignments: add({read_assignments(line.text)}); break;
    case LineKind::commented_out: ++tally_.commented_out; break;
    case LineKind::blank:
    case LineKind::other_text: break;
  }
}

void ProblemList::read_command(std::string_view command) {
  const std::string_view operation = first_word(command);
  if (!is_conv(operation) && !is_builtin_operation(operation)) return skip_operation(shorten(operation, 40));
  if (const auto known = recent_commands_.find(command); known != recent_commands_.end()) {
    for (const std::size_t position : known->second) count(position);
    ++tally_.repeated;
    return;
  }
  const std::vector<std::string> parts = shell_words(command);
  CommandProblems found;
  if (is_conv(operation)) {
    for (const ConvProblem& conv : read_conv_command(parts, batch_)) found.problems.push_back(to_problem(conv));
  } else {
    found = read_builtin_command(parts, batch_);
  }
  if (found.problems.empty()) return skip_operation(fmt::format("{} {}", operation, found.obstacle));
  std::vector<std::size_t> positions = add(std::move(found.problems));
  if (recent_commands_.size() == most_recent_commands) recent_commands_.clear();
  if (command.size() <= longest_recent_command) recent_commands_.emplace(command, std::move(positions));
}

void ProblemList::read_blas(std::string_view text) {
  CommandProblems found = read_blas_call(text, batch_);
  if (found.problems.empty()) return skip_operation(fmt::format("BLAS call {}", found.obstacle));
  add(std::move(found.problems));
}

Problem ProblemList::read_find_key(std::string_view text) const {
  // A find-db's record is its key, '=' and the solvers.
  const std::vector<std::string> parts = shell_words(text.substr(0, text.find('=')));
  if (parts.size() > 1) throw InputError{"'{}' follows the find key; put a # before it", shorten(parts[1], 80)};
  ConvProblem conv = from_find_key(parts.empty() ? text : parts[0]);
  if (batch_ && *batch_ != conv.n) {
    conv.n = *batch_;
    check_conv(conv);
    infer_layouts(conv);
  }
  return to_problem(conv);
}

Problem ProblemList::read_assignments(std::string_view text) const {
  const std::vector<std::string> parts = shell_words(text);
  const std::vector<std::string_view> assignments{parts.begin() + 1, parts.end()};
  Scope fields = read_fields(assignments);
  const bool builtin = is_builtin(parts[0], fields_by_primitive_);
  if (batch_ && (builtin || fields.contains("batch"))) fields["batch"] = *batch_;
  if (builtin) return make_builtin_problem(parts[0], std::move(fields));
  if (make_) return make_(parts[0], std::move(fields));
  return make_problem(parts[0], fields_by_primitive_.at(parts[0]), std::move(fields));
}

std::vector<std::size_t> ProblemList::add(std::vector<Problem> found) {
  const std::size_t known = problems_.size();
  std::vector<std::size_t> positions;
  for (Problem& problem : found) {
    const auto [entry, is_new] = position_by_key_.emplace(problem.key, problems_.size());
    if (is_new) problems_.push_back({.problem = std::move(problem), .weight = 0});
    count(entry->second);
    positions.push_back(entry->second);
  }
  ++(problems_.size() > known ? tally_.used : tally_.repeated);
  return positions;
}

void ProblemList::count(std::size_t position) {
  WeightedProblem& entry = problems_[position];
  ++entry.weight;
  for (const std::string& tag : tags_) {
    const auto place = std::ranges::lower_bound(entry.tags, tag);
    if (place == entry.tags.end() || *place != tag) entry.tags.insert(place, tag);
  }
}

void ProblemList::skip_operation(std::string operation) {
  auto& counts = tally_.other_operations;
  if (counts.size() >= most_operations_named && !counts.contains(operation)) operation = "others";
  ++counts[operation];
}

void ProblemList::skip(std::string_view text, std::string_view file, long number) {
  const std::optional<std::string> reason = near_miss(text, fields_by_primitive_);
  ++(reason ? tally_.near_misses : tally_.other_text);
  if (reason && tally_.near_misses <= most_warnings) log::warn("{}:{}: skipped: {}", file, number, *reason);
}

const std::vector<WeightedProblem>& ProblemList::problems() const {
  if (!problems_.empty()) return problems_;
  throw InputError{
      "{}{}{}. A problem is {} with a campaign that names the primitive's solver. An application logs its commands "
      "under MIOPEN_ENABLE_LOGGING_CMD=1",
      join(files_, ", "), files_.empty() ? "" : ": ", summary(), forms};
}

std::string ProblemList::summary() const {
  std::vector<std::string> reasons;
  std::int64_t skipped = 0;
  const auto note = [&](std::int64_t count, std::string_view why) {
    if (count > 0) reasons.push_back(fmt::format("{} {}", count, why));
    skipped += count;
  };
  std::vector<std::string> operations;
  std::int64_t for_operations = 0;
  for (const auto& [operation, count] : tally_.other_operations) {
    operations.push_back(fmt::format("{} {}", count, operation));
    for_operations += count;
  }
  note(for_operations, fmt::format("for operations that are not tuned: {}", join(operations, ", ")));
  note(tally_.near_misses, "resembling a problem");
  note(tally_.commented_out, "commented out");
  note(tally_.other_text, "of other text");
  return fmt::format("{} from {}: {} used, {} repeated, {} skipped{}",
                     problems_.empty() ? "no problem" : counted(std::ssize(problems_), "problem"),
                     counted(tally_.used + tally_.repeated + skipped, "line"), tally_.used, tally_.repeated, skipped,
                     reasons.empty() ? "" : fmt::format(" ({})", join(reasons, "; ")));
}

}  // namespace tunefarm
