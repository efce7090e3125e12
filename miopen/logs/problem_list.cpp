#include "miopen/logs/problem_list.h"

#include <algorithm>
#include <set>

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

constexpr std::string_view cut_or_mixed = "a logged call is cut short, or mixed with other output";
constexpr std::string_view piece_or_typed =
    "it may be a piece of a damaged call above; keep typed commands in a file of their own";

constexpr auto command_separators = names(";", "&&");

// Like for_each_line, but joins lines that end in a backslash, under the number of the first. Where the break falls
// between two commands, the lines stay apart.
void for_each_joined_line(const fs::path& path, std::string_view name,
                          const std::function<void(std::string_view, long)>& visit) {
  std::string joined;
  long first = 0;
  for_each_line(path, [&](std::string_view line, long number) {
    const std::optional<std::string> plain = in_plain_ascii(line);
    if (plain) line = *plain;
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

// A crash, or several writers on a network file system, leave runs of NUL bytes in a log.
void check_is_text(std::string_view line, const LogScreen& screen) {
  if (screen.is_log() || line.find('\0') == std::string_view::npos ||
      line.find(driver_program) != std::string_view::npos)
    return;
  throw InputError{
      "it holds NUL bytes, so it is not plain text; decompress it, or if it is UTF-16 (as from PowerShell) convert it "
      "with: iconv -f UTF-16 -t UTF-8"};
}

void check_not_empty_tensor(const Scope& fields) {
  for (const std::string_view name : names("batch", "m", "n", "k", "c", "d", "h", "w")) {
    if (const auto field = fields.find(name); field != fields.end() && field->second == 0)
      throw Untunable{std::string{of_empty_tensor}, fmt::format("{} is 0, so there is nothing to tune", name)};
  }
}

WeightedProblem outline_of(std::string key, std::int64_t weight, std::vector<std::string> tags) {
  std::string primitive{is_identifier(first_word(key)) ? first_word(key) : conv_name};
  return {{std::move(primitive), std::move(key)}, weight, std::move(tags)};
}

// The entries of `seen`, in order of first appearance.
auto in_order(auto& seen) {
  std::vector<decltype(seen.begin())> entries;
  entries.reserve(seen.size());
  for (auto entry = seen.begin(); entry != seen.end(); ++entry) entries.push_back(entry);
  std::ranges::sort(entries, {}, [](const auto& entry) { return std::tie(entry->second.first, entry->first); });
  return entries;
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
  LogScreen screen;
  std::string operation_above;  // Empty unless the last line was a command.
  for_each_joined_line(path, name, [&](std::string_view text, long number) {
    const auto place = [&] { return fmt::format("{}:{}", name, number); };
    const Line line = classify(text, fields_by_primitive_);
    try {
      check_is_text(text, screen);
      if (const auto listed = tags_listed_in(text)) tags_ = checked_tags(tags, *listed);
      if (const std::optional<LoggedCalls> calls = screen.screen(text, line, ++line_)) {
        const bool looks_typed = line.kind != LineKind::other_text && text.find("MIOpen(") == std::string_view::npos;
        if (calls->is_damaged) skip_damage(place(), looks_typed ? piece_or_typed : cut_or_mixed);
        for (const std::string_view command : calls->whole) read_command(command, Author::library);
      } else if (line.kind != LineKind::other_text) {
        read(line);
      } else if (find_flag(flags_of(operation_above), first_word(line.text)) != nullptr) {
        // Skipping it would leave the command above with defaults in place of these flags.
        throw InputError{"these flags belong to no command; end the line above with a backslash"};
      } else {
        skip(line.text, name, number);
        paddings_.see(text);
        if (see_other_text) see_other_text(text);
      }
    } catch (const Untunable& error) {
      skip_operation(fmt::format("{} {}", first_word(line.text), error.obstacle()));
    } catch (const InputError& error) {
      if (!screen.is_log()) throw InputError{"{}: {}", place(), error.what()};
      screen.note_damage();
      skip_damage(place(), error.what());
    }
    if (line.kind != LineKind::blank) operation_above = line.kind == LineKind::command ? first_word(line.text) : "";
  });
  drop_doubted(screen);
  settle();
}

void ProblemList::add_line(std::string_view line, std::string_view origin, std::span<const std::string> tags) {
  in_context(origin, [&] {
    tags_ = checked_tags(tags);
    if (trim(line).find_first_of("\r\n") != std::string_view::npos) {
      throw InputError{"the text has several lines; give one problem, on one line"};
    }
    const std::string plain = in_plain_ascii(line).value_or(std::string{line});
    const Line found = classify(plain, fields_by_primitive_);
    if (const std::optional<LoggedCalls> calls = LogScreen{}.screen(plain, found, ++line_)) {
      if (calls->is_damaged) throw InputError{"{}", cut_or_mixed};
      for (const std::string_view command : calls->whole) read_command(command, Author::library);
      return settle();
    }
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
    case LineKind::command: read_command(line.text, Author::person); break;
    case LineKind::blas_call: read_blas(line.text); break;
    case LineKind::find_key: add({{read_find_key(line.text)}}); break;
    case LineKind::assignments: add({{read_assignments(line.text)}}); break;
    case LineKind::commented_out: ++tally_.commented_out; break;
    case LineKind::blank:
    case LineKind::other_text: break;
  }
}

void ProblemList::read_command(std::string_view command, Author author) {
  const std::string_view operation = first_word(command);
  if (flags_of(operation).empty()) return skip_operation(shorten(operation, 40));
  auto& recent = recent_commands_.at(static_cast<std::size_t>(author));
  if (const auto known = recent.find(command); known != recent.end()) {
    for (Seen* seen : known->second) seen->add(1, tags_);
    ++tally_.repeated;
    return;
  }
  const std::vector<std::string> parts = shell_words(command);
  std::vector<Found> found;
  if (!is_conv_operation(operation)) {
    CommandProblems builtin = read_builtin_command(parts, batch_);
    if (builtin.problems.empty()) return skip_operation(fmt::format("{} {}", operation, builtin.obstacle));
    for (Problem& problem : builtin.problems) found.push_back({std::move(problem.key)});
  } else if (author == Author::library) {
    for (const auto& [conv, is_unsettled] : read_logged_conv(parts)) {
      const Found settled{key_for_call(conv, batch_)};
      if (is_unsettled) paddings_.expect(conv);
      found.push_back(is_unsettled ? Found{find_key(conv), false} : settled);
    }
  } else {
    for (const ConvProblem& conv : read_conv_command(parts, batch_)) found.push_back({find_key(conv)});
  }
  std::vector<Seen*> entries = add(std::move(found));
  if (recent.size() == most_recent_commands) recent.clear();
  if (command.size() <= longest_recent_command) recent.emplace(command, std::move(entries));
}

void ProblemList::read_blas(std::string_view text) {
  CommandProblems found = read_blas_call(text, batch_);
  if (found.problems.empty()) return skip_operation(fmt::format("BLAS call {}", found.obstacle));
  add({{std::move(found.problems.front().key)}});
}

std::string ProblemList::read_find_key(std::string_view text) const {
  // A find-db's record is its key, '=' and the solvers.
  const std::vector<std::string> parts = shell_words(text.substr(0, text.find('=')));
  if (parts.size() > 1) throw InputError{"'{}' follows the find key; put a # before it", shorten(parts[1], 80)};
  const ConvProblem conv = from_find_key(parts.empty() ? text : parts[0]);
  return batch_ && *batch_ != conv.n ? key_for_call(conv, batch_) : find_key(conv);
}

std::string ProblemList::read_assignments(std::string_view text) const {
  const std::vector<std::string> parts = shell_words(text);
  const std::vector<std::string_view> assignments{parts.begin() + 1, parts.end()};
  Scope fields = read_fields(assignments);
  const bool builtin = is_builtin(parts[0], fields_by_primitive_);
  if (builtin) check_not_empty_tensor(fields);
  if (batch_ && (builtin || fields.contains("batch"))) fields["batch"] = *batch_;
  if (builtin) return make_builtin_problem(parts[0], std::move(fields)).key;
  if (make_) return make_(parts[0], std::move(fields)).key;
  return make_problem(parts[0], fields_by_primitive_.at(parts[0]), std::move(fields)).key;
}

std::vector<ProblemList::Seen*> ProblemList::add(std::vector<Found> found) {
  std::vector<Seen*> entries;
  bool is_new = false;
  for (Found& each : found) {
    each.key.shrink_to_fit();
    Seen& seen = (each.is_settled ? seen_ : unsettled_)[std::move(each.key)];
    if (seen.weight == 0) seen.first = {line_, problems_found_++};
    is_new = is_new || seen.weight == 0;
    seen.add(1, tags_);
    entries.push_back(&seen);
  }
  ++(is_new ? tally_.used : tally_.repeated);
  return entries;
}

void ProblemList::Seen::add(std::int64_t calls, std::span<const std::string> more_tags) {
  weight += calls;
  for (const std::string& tag : more_tags) {
    const auto place = std::ranges::lower_bound(tags, tag);
    if (place == tags.end() || *place != tag) tags.insert(place, tag);
  }
}

// An application repeats its calls, and chance does not repeat a splice.
void ProblemList::drop_doubted(const LogScreen& screen) {
  std::set<std::int64_t> lines;
  const auto drop = [&](const auto& entry) {
    const Seen& seen = entry.second;
    const bool is_dropped = seen.weight == 1 && screen.doubts(seen.first.line);
    if (is_dropped) lines.insert(seen.first.line);
    return is_dropped;
  };
  std::erase_if(seen_, drop);
  std::erase_if(unsettled_, drop);
  if (lines.empty()) return;
  tally_.used -= std::ssize(lines);
  tally_.damaged += std::ssize(lines);
  log::warn("{}: skipped {} that came only once, amid damage; give each process its own log", files_.back(),
            counted(std::ssize(lines), "call"));
}

void ProblemList::settle() {
  for (auto& recent : recent_commands_) recent.clear();
  std::int64_t guessed = 0;
  while (!unsettled_.empty()) {
    const auto node = unsettled_.extract(unsettled_.begin());
    const Seen& logged = node.mapped();
    const ConvProblem call = from_find_key(node.key());
    const std::vector<ConvProblem> known = paddings_.looked_up(call);
    guessed += known.empty() ? 1 : 0;
    for (const ConvProblem& padded : known.empty() ? OutputPaddings::likely(call) : known) {
      Seen& seen = seen_[key_for_call(padded, batch_)];
      seen.first = seen.weight == 0 ? logged.first : std::min(seen.first, logged.first);
      seen.add(logged.weight, logged.tags);
    }
  }
  if (guessed == 0) return;
  log::warn(
      "the output padding of {} is a guess, since MIOpen does not log it; to be sure, log with MIOPEN_LOG_LEVEL=6, or "
      "add -Y and -X to the line",
      counted(guessed, "transposed convolution"));
}

void ProblemList::skip_operation(std::string operation) {
  auto& counts = tally_.other_operations;
  if (counts.size() >= most_operations_named && !counts.contains(operation)) operation = "others";
  ++counts[operation];
}

void ProblemList::skip_damage(std::string_view place, std::string_view reason) {
  if (++tally_.damaged <= most_warnings) log::warn("{}: skipped: {}", place, reason);
}

void ProblemList::skip(std::string_view text, std::string_view file, long number) {
  const std::optional<std::string> reason = near_miss(text, fields_by_primitive_);
  ++(reason ? tally_.near_misses : tally_.other_text);
  if (reason && tally_.near_misses <= most_warnings) log::warn("{}:{}: skipped: {}", file, number, *reason);
}

std::vector<WeightedProblem> ProblemList::problems() const {
  check_not_empty();
  std::vector<WeightedProblem> problems;
  for (const auto& entry : in_order(seen_))
    problems.push_back({Problem::from_key(entry->first), entry->second.weight, entry->second.tags});
  return problems;
}

std::vector<WeightedProblem> ProblemList::take_outlines() {
  check_not_empty();
  std::vector<WeightedProblem> outlines;
  outlines.reserve(seen_.size());
  for (const auto& entry : in_order(seen_)) {
    auto node = seen_.extract(entry);
    outlines.push_back(outline_of(std::move(node.key()), node.mapped().weight, std::move(node.mapped().tags)));
  }
  return outlines;
}

void ProblemList::check_not_empty() const {
  if (!empty()) return;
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
  note(tally_.damaged, "damaged");
  note(tally_.near_misses, "resembling a problem");
  note(tally_.commented_out, "commented out");
  note(tally_.other_text, "of other text");
  return fmt::format("{} from {}: {} used, {} repeated, {} skipped{}",
                     empty() ? "no problem" : counted(std::ssize(seen_), "problem"),
                     counted(tally_.used + tally_.repeated + skipped, "line"), tally_.used, tally_.repeated, skipped,
                     reasons.empty() ? "" : fmt::format(" ({})", join(reasons, "; ")));
}

}  // namespace tunefarm
